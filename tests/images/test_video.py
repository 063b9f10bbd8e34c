import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from napari_facealign.images import ImageError, image_info, read_image
from napari_facealign.images.read import _module

COUNT = 60


def picture(number):
    """Shows its number as eight black or white bars."""
    bits = np.unpackbits(np.uint8(number)) * np.uint8(255)
    return np.tile(np.repeat(bits, 8)[None, :, None], (32, 1, 3))


def number_in(pixels):
    return int(np.packbits(pixels[16, 4::8, 1] > 127)[0])


def write_video(path, codec, options=None, times=range(COUNT), rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.codec_context.width, stream.codec_context.height = 64, 32
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(picture(number), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


CLOSED = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN = {"x264-params": CLOSED["x264-params"] + ":open-gop=1"}
UNEVEN = np.cumsum(np.random.default_rng(0).integers(1, 5, COUNT)).tolist()


@pytest.mark.parametrize(
    ("name", "codec", "options", "times"),
    [
        ("b-frames.mp4", "libx264", CLOSED, range(COUNT)),
        ("open-groups.mp4", "libx264", OPEN, range(COUNT)),
        ("uneven-rate.mov", "libx264", CLOSED, UNEVEN),
        ("uneven-rate.mkv", "libx264", OPEN, UNEVEN),
        ("b-frames.avi", "libx264", CLOSED, range(COUNT)),
        ("open-groups.avi", "libx264", OPEN, range(COUNT)),
        ("mpeg4.avi", "mpeg4", {"g": "12", "bf": "2"}, range(COUNT)),
        ("dropped-frames.avi", "mjpeg", None, UNEVEN),
        ("vp9.webm", "libvpx-vp9", {"g": "12"}, range(COUNT)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_frame_in_any_order_is_the_right_one(tmp_path, name, codec, options, times):
    path = write_video(tmp_path / name, codec, options, times)
    info = image_info(path)
    assert (info.width, info.height, info.frames) == (64, 32, COUNT)
    order = [*np.random.default_rng(0).permutation(COUNT), *range(COUNT), *range(COUNT)[::-1]]
    assert [number_in(read_image(path, frame)) for frame in order] == order


def test_frames_cut_off_by_an_edit_list_do_not_count(tmp_path):
    path = write_video(tmp_path / "trimmed.mp4", "libx264", CLOSED, range(-5, COUNT - 5))
    with av.open(str(path)) as container:
        played = [number_in(f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
    assert played[0] == 5
    frames = range(image_info(path).frames)[::-1]
    assert [number_in(read_image(path, frame)) for frame in frames] == played[::-1]


def test_a_phone_video_is_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", "libx264", rotation=-90)
    assert (image_info(path).width, image_info(path).height) == (32, 64)
    assert number_in(np.rot90(read_image(path, 11))) == 11


@pytest.mark.parametrize(
    "content", [b"", b"not a video" * 99, b"ffconcat version 1.0\nfile b.avi\n"]
)
def test_what_is_not_a_video_is_named(tmp_path, content):
    write_video(tmp_path / "b.avi", "mjpeg")
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(ImageError, match=r"a\.mp4: it is damaged"):
        read_image(tmp_path / "a.mp4")


def test_without_pyav_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.delitem(sys.modules, "napari_facealign.images.video", raising=False)
    _module.cache_clear()
    with pytest.raises(ImageError, match="pip install av"):
        read_image(tmp_path / "a.mp4")


def test_a_title_in_an_old_encoding_does_not_matter(tmp_path):
    path = write_video(tmp_path / "100%d.avi", "mpeg4", times=range(3))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert number_in(read_image(path, 2)) == 2
