import numpy as np
import pytest

from napari_facealign.engine.pixels import texture
from napari_facealign.engine.pixels.channels import AXES, BASIC, CHANNELS, fill_channels

SIDE = 40
MIDDLE = (..., slice(12, 28), slice(12, 28))


def planes(grey, count=CHANNELS):
    out = np.empty((count, SIDE, SIDE), np.uint8)
    fill_channels(np.array([grey], np.float32), 0.0, out)
    return out


def textures(grey):
    return planes(grey)[BASIC + AXES :].astype(float)


def test_an_edge_lies_on_one_axis_whichever_side_is_the_brighter():
    step = np.tile(np.where(np.arange(SIDE) < 20, 50, 200), (SIDE, 1))
    rising, falling = (planes(grey)[BASIC : BASIC + AXES][MIDDLE] for grey in (step, 250 - step))
    assert (rising == falling).all()
    assert rising[0].max() > 100
    assert rising[1:].max() == 0


def test_roughness_is_the_logarithm_of_the_finest_detail():
    squares = np.indices((SIDE, SIDE)).sum(0) % 2 * 2 - 1
    for depth in (0, 2, 20):
        found = textures(128 + depth * squares)[texture.ROUGHNESS][MIDDLE]
        assert found == pytest.approx(42 * np.log2(1 + 2.4 * depth), abs=5)


def test_relative_roughness_stays_the_same_in_shade():
    grain = np.random.default_rng(0).normal(200, 8, (SIDE, SIDE))
    change = (textures(grain) - textures(grain / 2))[MIDDLE].mean((1, 2))
    assert change[texture.ROUGHNESS] > 30
    assert abs(change[texture.RELATIVE_ROUGHNESS]) < 5


def test_a_corner_answers_and_a_straight_edge_does_not():
    grey = np.zeros((SIDE, SIDE))
    grey[20:, 20:] = 200
    corners = textures(grey)[texture.CORNERS]
    assert corners[20, 20] > 200
    assert corners[20, 30] == corners[30, 20] == 0


def test_fewer_planes_are_the_first_of_all():
    grey = np.random.default_rng(1).uniform(0, 255, (SIDE, SIDE))
    assert (planes(grey, BASIC) == planes(grey)[:BASIC]).all()
