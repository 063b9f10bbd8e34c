"""Video, through PyAV. Frame n is the nth that playing the file from its start would show."""

import os
import threading
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from .info import ImageInfo, Pixels, check_frame, check_size

try:
    import av
except ImportError:
    raise ValueError("video needs the `video` extra, which is PyAV (pip install av)") from None

# FFmpeg goes by content, and some of its other formats are playlists that open further files.
_OPTIONS = {"format_whitelist": "mov,avi,matroska,mpegts", "protocol_whitelist": "file"}
_RECENT = 8  # decoded frames kept, so that a step back or a prefetch costs no seek


def info(path: Path, frame: int) -> ImageInfo:
    video = _video(path)
    check_frame(frame, len(video.times))
    return ImageInfo(video.width, video.height, len(video.times))


def read(path: Path, frame: int) -> Pixels:
    video = _video(path)
    check_frame(frame, len(video.times))
    try:
        with video.lock:
            return _pixels(video.frame(frame))
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def _video(path: Path) -> _Video:
    status = path.stat()
    # A forked process must open its own copy, or it would share this one's place in the file.
    version = (os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns)
    try:
        return _cached_video(path.absolute(), version)
    except av.FFmpegError as error:
        raise ValueError(f"it is damaged, or not a video ({error.strerror})") from error


@lru_cache(maxsize=2)
def _cached_video(path: Path, version: object) -> _Video:
    return _Video(path)


class _Video:
    """An open file, with an index made from its packets and a decoder that stays where it was."""

    def __init__(self, path: Path) -> None:
        self.lock = threading.Lock()
        self._container = av.open(path, container_options=_OPTIONS)
        if not self._container.streams.video:
            raise ValueError("it has no video stream")
        self._stream = self._container.streams.video[0]
        if self._stream.codec_context is None:
            raise ValueError("PyAV has no decoder for it")
        check_size(self._stream.codec_context.width, self._stream.codec_context.height)
        # AVI has no display times, only the order of decoding, so its frames must be counted.
        self._counted = self._container.format.name == "avi"

        # The header's frame count and rate are often wrong, so neither is used.
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in self._packets() if p.size]
        self.times = sorted({t for t, _, discard in packets if t is not None and not discard})
        self._keys = sorted(t for t, is_key, _ in packets if t is not None and is_key)
        if not self.times or not self._keys:
            raise ValueError("it has no frames")
        self._decoder: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._recent: deque[tuple[int, av.VideoFrame]] = deque(maxlen=_RECENT)
        # Only a decoded frame knows its rotation.
        self.height, self.width = _pixels(self.frame(0)).shape[:2]

    def frame(self, wanted: int) -> av.VideoFrame:
        for number, frame in self._recent:
            if number == wanted:
                return frame
        key = max(bisect_right(self._keys, self.times[wanted]) - 1, 0)
        start = bisect_left(self.times, self._keys[key])
        playing = self._recent and start - _RECENT <= self._recent[-1][0] < wanted
        if playing and (found := self._play_to(wanted)) is not None:
            return found
        for earlier in (key, key - 1):  # a seek can land late
            self._recent.clear()
            self._decoder = self._decode_from(max(earlier, 0))
            if (found := self._play_to(wanted)) is not None:
                return found
        raise ValueError(f"its frame {wanted} is damaged")

    def _play_to(self, wanted: int) -> av.VideoFrame | None:
        for number, frame in self._decoder:
            self._recent.append((number, frame))
            if number >= wanted:
                return frame if number == wanted else None
        return None

    def _decode_from(self, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames, from a key frame to the end."""
        start = self._keys[key]
        count = bisect_left(self.times, start)
        # Frames stored after a key frame may be shown before it, and need the group before.
        warm_up = self._counted and self._stream.codec_context.has_b_frames
        self._container.seek(self._keys[max(key - warm_up, 0)], stream=self._stream)
        for packet in self._packets():
            for frame in packet.decode():
                if frame.pts is None or frame.pts < start:
                    continue
                number = bisect_left(self.times, frame.pts)
                if warm_up:
                    yield count, frame
                    count += 1
                elif self.times[number : number + 1] == [frame.pts]:
                    yield number, frame

    def _packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        for packet in self._container.demux(self._stream):
            if self._counted:
                packet.pts = packet.dts
            yield packet


def _pixels(frame: av.VideoFrame) -> Pixels:
    deep = frame.format.components[0].bits > 8
    if frame.format.name.startswith("gray"):
        layout = "gray16le" if deep else "gray"
    else:
        layout = "rgb48le" if deep else "rgb24"
    # A copy, because the array may share memory with a frame that the decoder still needs.
    return np.rot90(frame.to_ndarray(format=layout), round(frame.rotation / 90)).copy()
