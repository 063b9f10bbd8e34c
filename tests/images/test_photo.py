import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from napari_facealign.images import ImageError, image_info, read_image

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


@pytest.mark.parametrize("suffix", ["png", "bmp", "ppm", "webp", "tif", "PNG"])
def test_lossless_formats_keep_every_pixel(tmp_path, suffix):
    path = tmp_path / f"Ünï 图.v1.2.{suffix}"
    Image.fromarray(NOISE).save(path, lossless=True)
    np.testing.assert_array_equal(read_image(path), NOISE)
    assert (image_info(path).width, image_info(path).height) == (40, 24)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_shows_as_pillow_shows_it(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(NOISE).save(path, exif=exif)
    with path.open("rb") as file, Image.open(file) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert expected.shape[:2] == ((40, 24) if orientation > 4 else (24, 40))
    np.testing.assert_array_equal(read_image(path), expected)
    assert (image_info(path).height, image_info(path).width) == expected.shape[:2]


@pytest.mark.parametrize("suffix", ["png", "pgm", "tif"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    pixels = np.arange(0, 60000, 100, np.uint16).reshape(20, 30)
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    read = read_image(tmp_path / f"a.{suffix}")
    assert read.dtype == np.uint16
    np.testing.assert_array_equal(read, pixels)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *[(mode, "tif") for mode in ("P", "CMYK", "1", "RGBA", "LA")],
        *[(mode, "png") for mode in ("P", "1", "RGBA", "LA")],
        ("P", "bmp"),
        ("CMYK", "jpg"),
    ],
)
def test_colour_models_show_as_they_look(tmp_path, mode, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(NOISE).convert(mode).save(path)
    with Image.open(path) as image:
        expected = np.asarray(image.convert("L" if mode in ("1", "LA") else "RGB"))
    np.testing.assert_allclose(read_image(path).astype(int), expected, atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_drawing_held_only_in_alpha_shows(tmp_path, suffix):
    pixels = np.zeros((4, 4, 4), np.uint8)
    pixels[1, 2, 3] = 255
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    read = read_image(tmp_path / f"a.{suffix}")
    assert (read[1, 2].tolist(), read[0, 0].tolist()) == ([0, 0, 0], [128, 128, 128])


def test_one_pixel(tmp_path):
    Image.new("L", (1, 1), 7).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[7]]


@pytest.mark.parametrize(("kind", "name"), [("PNG", "a.jpg"), ("TIFF", "a.png"), ("PNG", "a.tif")])
def test_a_wrong_suffix_does_not_matter(tmp_path, kind, name):
    Image.fromarray(NOISE).save(tmp_path / name, kind)
    np.testing.assert_array_equal(read_image(tmp_path / name), NOISE)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "ppm", "webp", "tif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5])
def test_a_truncated_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ImageError, match=f"cut.{suffix}"):
        read_image(path)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(ImageError, match=r"gone\.png: No such file"):
        read_image(tmp_path / "gone.png")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_100, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(ImageError, match="limit of 170,000,000 pixels"):
        read_image(path)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    suffix=st.sampled_from(["jpg", "png", "bmp", "ppm", "webp", "tif"]),
    damage=st.dictionaries(st.integers(0, 250), st.integers(0, 255), min_size=1, max_size=3),
)
def test_a_damaged_header_gives_pixels_or_an_image_error(tmp_path_factory, suffix, damage):
    path = tmp_path_factory.mktemp("fuzz") / f"a.{suffix}"
    Image.fromarray(NOISE).save(path)
    data = bytearray(path.read_bytes())
    for place, value in damage.items():
        data[place] = value
    path.write_bytes(data)
    try:
        pixels = read_image(path)
    except ImageError as error:
        assert path.name in str(error)
    else:
        assert pixels.shape[2:] in ((), (3,))
