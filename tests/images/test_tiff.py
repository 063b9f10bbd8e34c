import numpy as np
import pytest
import tifffile

from napari_facealign.images import ImageError, image_info, read_image


def noise(*shape, dtype=np.uint16):
    return np.random.default_rng(0).integers(0, 250, shape).astype(dtype)


def frames(path):
    return np.array([read_image(path, frame) for frame in range(image_info(path).frames)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metadata": None},
        {"compression": "lzw"},
        {"compression": "zlib", "tile": (16, 16)},
        {"bigtiff": True, "byteorder": ">"},
        {"imagej": True, "metadata": {"axes": "TYX"}},
        {"imagej": True, "truncate": True, "byteorder": ">", "metadata": {"axes": "ZYX"}},
        {"ome": True, "metadata": {"axes": "TYX"}},
        {"volumetric": True, "tile": (2, 16, 16)},
    ],
    ids=str,
)
def test_each_plane_of_a_stack_is_a_frame(tmp_path, options):
    stack = noise(5, 20, 30)
    tifffile.imwrite(tmp_path / "a.tif", stack, **options)
    np.testing.assert_array_equal(frames(tmp_path / "a.tif"), stack)
    with pytest.raises(ImageError, match="no frame 5"):
        read_image(tmp_path / "a.tif", 5)


@pytest.mark.parametrize(
    ("kind", "axes"), [("imagej", "TZCYX"), ("ome", "TCZYX"), ("ome", "CTZYX")]
)
def test_the_channels_of_a_hyperstack_make_one_frame(tmp_path, kind, axes):
    stack = noise(2, 5, 20, 30, 3)
    stored = stack.transpose(["TZYXC".index(axis) for axis in axes])
    options = {kind: True, "metadata": {"axes": axes}, "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    np.testing.assert_array_equal(frames(tmp_path / "a.tif"), stack.reshape(10, 20, 30, 3))


def test_pages_of_other_sizes_are_frames_and_thumbnails_are_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(noise(20, 30), metadata=None)
        tiff.write(noise(5, 6), subfiletype=1, metadata=None)
        tiff.write(noise(33, 21, 3), metadata=None)
    assert image_info(tmp_path / "a.tif").frames == 2
    assert image_info(tmp_path / "a.tif", 1).width == 21
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif", 1), noise(33, 21, 3))


def test_each_file_of_an_ome_set_stands_for_its_own_plane(tmp_path):
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(2)
    )
    for t in range(2):
        xml = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{t}"><Image><Pixels DimensionOrder="XYCZT" '
            f'Type="uint16" SizeX="30" SizeY="20" SizeC="1" SizeZ="1" SizeT="2">{planes}'
            "</Pixels></Image></OME>"
        )
        options = {"description": xml, "metadata": None}
        tifffile.imwrite(tmp_path / f"{t}.ome.tif", noise(20, 30) + t, **options)
    np.testing.assert_array_equal(frames(tmp_path / "1.ome.tif"), [noise(20, 30) + 1])


@pytest.mark.parametrize("options", [{}, {"planarconfig": "contig"}])
@pytest.mark.parametrize("channels", [2, 7])
def test_every_channel_of_many_shows(tmp_path, channels, options):
    pixels = np.zeros((20, 30, channels), np.uint16)
    pixels[0, range(channels), range(channels)] = 999
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="minisblack", **options)
    (read,) = frames(tmp_path / "a.tif")
    assert read.shape == (20, 30, 3)
    np.testing.assert_array_equal(read.max(axis=2), pixels.max(axis=2))


def test_planar_colour(tmp_path):
    options = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite(tmp_path / "a.tif", noise(3, 20, 30), **options)
    np.testing.assert_array_equal(
        read_image(tmp_path / "a.tif"), noise(3, 20, 30).transpose(1, 2, 0)
    )


def test_white_is_zero(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 55]], np.uint8), photometric="miniswhite")
    assert read_image(tmp_path / "a.tif").tolist() == [[255, 200]]


def test_nan_and_infinity_become_the_darkest_value(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[np.nan, -2], [np.inf, 5]], np.float16))
    assert read_image(tmp_path / "a.tif").tolist() == [[-2, -2], [-2, 5]]
    tifffile.imwrite(tmp_path / "b.tif", np.full((2, 2), np.nan))
    assert not read_image(tmp_path / "b.tif").any()


def test_a_rewritten_stack_is_read_afresh(tmp_path):
    for count in (2, 5):
        tifffile.imwrite(tmp_path / "a.tif", noise(count, 20, 30))
        assert len(frames(tmp_path / "a.tif")) == count


def test_a_frame_past_the_memory_limit_is_refused(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", noise(2, 2, 3, dtype=float), photometric="rgb", metadata=None
    )
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages.first.tags[tag].overwrite(12_000)
    with pytest.raises(ImageError, match="limit"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("options", "millimetres"),
    [
        ({}, None),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"resolution": (254, 254), "resolutionunit": "inch"}, 0.1),
        ({"resolution": (500, 500), "resolutionunit": "centimeter"}, 0.02),
        ({"resolution": (500, 250), "resolutionunit": "centimeter"}, None),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "um"}}, 0.00025),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}}, 0.0005),
        ({"ome": True}, None),
    ],
    ids=str,
)
def test_scale(tmp_path, options, millimetres):
    tifffile.imwrite(tmp_path / "a.tif", noise(20, 30), **options)
    assert image_info(tmp_path / "a.tif").scale == pytest.approx(millimetres)
