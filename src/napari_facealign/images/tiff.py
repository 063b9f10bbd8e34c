"""TIFF, through tifffile: single images, stacks, and ImageJ and OME hyperstacks.

Frames count through every plane of every series in the file's order. The channels of a plane
make one frame, and thumbnails and pyramid levels make none. Projects store these numbers.
"""

import re
import threading
from functools import lru_cache
from math import prod
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from .info import MAX_BYTES, ImageInfo, Pixels, check_frame, check_size
from .pixels import ORIENTATION_TAG, displayed_size, flatten_alpha, upright
from .tiff_scale import read_scale

_MAX_TRAILING_CHANNELS = 16


def info(path: Path, frame: int) -> ImageInfo:
    stack = _stack(path)
    series, _ = stack.locate(frame)
    size = displayed_size(series.width, series.height, series.orientation)
    return ImageInfo(*size, stack.frames, series.scale)


def read(path: Path, frame: int) -> Pixels:
    stack = _stack(path)
    series, index = stack.locate(frame)
    with stack.lock:
        stack.tiff.filehandle.open()
        try:
            return upright(series.read(index), series.orientation)
        finally:
            stack.tiff.filehandle.close()


def _stack(path: Path) -> _Stack:
    status = path.stat()
    return _cached_stack(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _cached_stack(path: Path, version: object) -> _Stack:
    """Parsing a stack takes time in proportion to its length, so it is done once."""
    # A file stands for its own planes, even where its metadata joins it to others.
    with TiffFile(path, is_mmstack=False, is_ndtiff=False) as tiff:
        if len(set(re.findall(r"""FileName=("[^"]*"|'[^']*')""", tiff.ome_metadata or ""))) < 2:
            return _Stack(tiff)
    with TiffFile(path, is_mmstack=False, is_ndtiff=False, is_ome=False) as tiff:
        return _Stack(tiff)


class _Stack:
    """A parsed file. It stays closed between reads, so that Windows lets the user rename it."""

    def __init__(self, tiff: TiffFile) -> None:
        self.tiff = tiff
        self.lock = threading.Lock()
        full_size = [s for s in tiff.series if not s.keyframe.is_reduced] or tiff.series
        self.series = [_Series(tiff, series) for series in full_size]
        self.frames = sum(series.frames for series in self.series)
        if not self.frames:
            raise ValueError("it holds no image")

    def locate(self, frame: int) -> tuple[_Series, int]:
        check_frame(frame, self.frames)
        for series in self.series:
            if frame < series.frames:
                break
            frame -= series.frames
        return series, frame


class _Series:
    """Planes of one size and type."""

    def __init__(self, tiff: TiffFile, series: TiffPageSeries) -> None:
        self._tiff, self._series, self._page = tiff, series, series.keyframe
        separate, self._depth, self.height, self.width, together = self._page.shaped
        check_size(self.width, self.height)
        if prod(self._page.chunks) * series.dtype.itemsize > MAX_BYTES:
            raise ValueError(f"one tile is past the limit of {MAX_BYTES:,} bytes")
        self.orientation = self._page.tags.valueof(ORIENTATION_TAG)
        self.scale = read_scale(tiff, series)

        # The leading axes of the series run over its pages.
        shape, pages = series.shape, series.size // self._page.size
        self._outer = next(shape[:n] for n in range(len(shape) + 1) if prod(shape[:n]) >= pages)
        self._channel_axis = series.axes.find("C", 0, len(self._outer))
        if separate * together > 1:
            self._channel_axis = -1
        self._channels = self._outer[self._channel_axis] if self._channel_axis >= 0 else 1
        self.frames = pages // self._channels * self._depth
        channels = separate * together * self._channels * self._depth

        # tifffile saves an (H, W, C) array of neither 3 nor 4 channels as H narrow pages.
        self._whole = (
            series.kind == "shaped"
            and series.axes == "QYX"
            and shape[2] <= _MAX_TRAILING_CHANNELS < min(shape[:2])
        )
        if self._whole:
            self.frames, (self.height, self.width, channels) = 1, shape
        check_size(self.width, self.height, channels * series.dtype.itemsize)

    def read(self, frame: int) -> Pixels:
        if self._whole:
            return self._series.asarray()
        plane, depth = divmod(frame, self._depth)
        step = prod(self._outer[self._channel_axis + 1 :]) if self._channel_axis >= 0 else 1
        first = plane // step * step * self._channels + plane % step
        if self._channels == 1:
            return _as_displayed(self._read_page(first, depth), self._page)
        channels = [self._read_page(first + c * step, depth) for c in range(self._channels)]
        return np.concatenate(channels, axis=2)

    def _read_page(self, index: int, depth: int) -> Pixels:
        """(H, W, samples)."""
        if self._series.is_truncated:  # as ImageJ saves past 4 GB: one header, then every plane
            self._tiff.filehandle.seek((self._series.dataoffset or 0) + index * self._page.nbytes)
            dtype = self._tiff.byteorder + self._series.dtype.char
            pixels = self._tiff.filehandle.read_array(dtype, self._page.size)
        elif (page := self._series[index]) is None:
            raise ValueError(f"its plane {index} is absent")
        else:
            ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
            if max(ends, default=0) > self._tiff.filehandle.size:  # some codecs would not notice
                raise ValueError("the file is truncated")
            pixels = page.asarray()
        planes = pixels.reshape(self._page.shaped)[:, depth]
        return np.moveaxis(planes, 0, 2).reshape(self.height, self.width, -1)


def _as_displayed(pixels: Pixels, page: TiffPage) -> Pixels:
    """Apply the colour model, which tifffile leaves to its caller."""
    model, alpha = page.photometric, None
    has_alpha = page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    if has_alpha and pixels.shape[2] > 1:
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
    white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else 1
    if model == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        pixels = palette.astype(np.uint8)[pixels[..., 0].astype(np.uint16)]
    elif model == PHOTOMETRIC.MINISWHITE:
        pixels = ~pixels if pixels.dtype.kind == "b" else white - pixels
    elif model == PHOTOMETRIC.SEPARATED and pixels.shape[2] == 4:
        light = (white - pixels).astype(np.float32)
        pixels = (light[..., :3] * light[..., 3:] / white).astype(pixels.dtype)
    elif model == PHOTOMETRIC.CIELAB or (
        model == PHOTOMETRIC.YCBCR and page.compression not in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    ):
        pixels = pixels[..., :1]  # the brightness
    return pixels if alpha is None else flatten_alpha(pixels, alpha)
