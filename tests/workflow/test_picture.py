import numpy as np
import pytest

from napari_facealign.workflow.picture import Picture


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4", "f8", "i4"])
def test_deep_images_are_stretched_to_sixteen_bits(dtype):
    (level,) = Picture(np.array([[100, 150, 300]], dtype)).levels
    assert level.dtype == np.uint16
    assert level[0].tolist() == [[0] * 3, [16384] * 3, [65535] * 3]


def test_a_constant_image_shows():
    assert not Picture(np.full((1, 1), 7.5)).levels[0].any()


def test_a_large_image_gets_averaged_copies_of_half_its_width():
    pixels = np.zeros((3001, 3001), np.uint8)
    pixels[400:404, 800:802] = 200
    levels = Picture(pixels).levels
    assert [level.shape for level in levels] == [(n, n, 3) for n in (3001, 1500, 750)]
    assert levels[2][100, 200, 0] == 100
