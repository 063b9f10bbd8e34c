import numpy as np
import pytest
from scipy import ndimage

import napari_facealign as fa
from napari_facealign.engine.centring import off_centre
from napari_facealign.engine.pixels.pyramid import Pyramid
from napari_facealign.engine.shape import to_xy

LAYOUT = np.array([-0.9 - 0.6j, 0.9 - 0.6j, 0.1j, -0.6 + 0.8j, 0.6 + 0.8j])
SCHEMA = fa.Schema(list("abcde"), mirror=[(0, 1), (3, 4)])
RADIUS = 50


def symmetric(seed, degrees=0):
    """An image with a spot at each landmark, and the (K,) complex centres of the spots."""
    rng = np.random.default_rng(seed)
    layout = LAYOUT + rng.normal(0, 0.03, (5, 2)) @ [1, 1j]
    spots = complex(*rng.uniform(95, 105, 2)) + RADIUS * np.exp(1j * np.radians(degrees)) * layout
    y, x = np.indices((200, 200))
    image = 80 + 30 * ndimage.gaussian_filter(rng.normal(size=x.shape), 3)
    image += 130 * np.exp(-(abs((x + 1j * y)[..., None] - spots) ** 2) / 32).sum(-1)
    return image.astype(np.uint8), spots


@pytest.mark.parametrize("degrees", [0, 35, 90, 180, 260])
@pytest.mark.parametrize("across", [-1.0, 0.0, 0.8])
def test_the_offset_across_the_axis_is_measured(degrees, across):
    image, spots = symmetric(0, degrees)
    turn = np.exp(1j * np.radians(degrees))
    label = spots + (across + 1j) * turn
    found = off_centre(Pyramid.of(image), label, SCHEMA.mirror_order(), RADIUS)
    assert abs(found - across * turn) < 0.3  # patches are cut at whole pixels


def test_no_offset_is_made_up_without_evidence():
    image, spots = symmetric(0)
    order = SCHEMA.mirror_order()
    assert off_centre(Pyramid.of(0 * image), spots + 1, order, RADIUS) == 0
    one_side = np.where([True, False, False, True, False], spots + 1, np.nan)
    assert off_centre(Pyramid.of(image), one_side, order, RADIUS) == 0


def test_proposals_keep_a_labellers_offset_though_mirror_images_reverse_it():
    images, spots = zip(*map(symmetric, range(20)), strict=True)
    labels = to_xy(np.array(spots) + 1)  # as from a tool that counts pixels from 1
    model = fa.train(images[:10], labels[:10], SCHEMA, method="asm")
    proposals = [model.align(image).points for image in images[10:]]
    assert abs((proposals - labels[10:]).mean((0, 1))).max() < 0.3
