"""Landmarks on a small mark that the picture has several of, only one of them beside the object."""

import numpy as np
import pytest
from scipy import ndimage

import napari_facealign as fa

MARK = np.array([[-7, -3], [6, -5], [1, 7]])
SIZE = (260, 340)


def stamp(image, points):
    y, x = np.indices(image.shape)
    for (across, down), shade in zip(points, (250, 10, 250), strict=True):
        image[np.hypot(x - across, y - down) < 2.6] = shade


@pytest.fixture(scope="module")
def marked(specimen):
    def draw(seed, *, at=None, twins=4, beside_object=True):
        rng = np.random.default_rng(seed)
        cells = np.stack(np.meshgrid([70, 170, 270], [50, 170]), -1).reshape(-1, 2)
        places = rng.permutation(cells) + rng.uniform(-15, 15, (6, 2))
        if at is not None:
            places[0] = at
        whole = specimen(seed, centre=tuple(places[0] + (0, 34)), radius=24, size=SIZE)
        image = whole.image
        if not beside_object:
            scenery = ndimage.gaussian_filter(rng.normal(size=SIZE), 6)
            image = (120 + 700 * scenery).clip(0, 255).astype(np.uint8)
        for place in places[: 1 + twins]:
            stamp(image, place + MARK)
        return whole._replace(image=image, points=places[0] + MARK)

    return draw


@pytest.fixture(scope="module")
def part_model(learn, marked):
    return learn(map(marked, range(6)))


@pytest.mark.parametrize("labels", [2, 6])
def test_the_surroundings_tell_a_part_from_its_twins(learn, marked, labels):
    model = learn(map(marked, range(labels)))
    assert max(new.error(model.align(new.image)) for new in map(marked, range(20, 28))) < 0.2


@pytest.mark.parametrize("at", [(170, 11), (12, 120), (326, 14)], ids=str)
def test_a_part_is_found_at_the_edge_of_the_picture(part_model, marked, at):
    new = marked(30, at=at, twins=0)
    assert new.error(part_model.align(new.image)) < 0.2


def test_a_part_is_still_found_when_its_usual_surroundings_are_gone(part_model, marked):
    news = [marked(seed, twins=0, beside_object=False) for seed in range(40, 44)]
    assert max(new.error(part_model.align(new.image)) for new in news) < 0.2


def test_scenery_that_keeps_changing_is_not_learned(learn, marked):
    model = learn(marked(seed, twins=0, beside_object=False) for seed in range(6))
    assert model.knowledge.locator.surroundings is None


def test_a_click_or_a_drag_overrules_the_surroundings(part_model, marked):
    new, twin = marked(50, at=(70, 50), twins=0), MARK + np.array([250, 200])
    stamp(new.image, twin)
    assert abs(part_model.align(new.image, near=(250, 200)).points - twin).max() < 2
    assert abs(part_model.align(new.image).pin(0, twin[0]).points - twin).max() < 2


def test_the_surroundings_are_saved_and_outlast_an_update(part_model, marked, tmp_path):
    part_model.save(tmp_path / "part.npz")
    loaded, new = fa.load_model(tmp_path / "part.npz"), marked(60)
    assert (loaded.align(new.image).points == part_model.align(new.image).points).all()
    updated = loaded.update(*zip(marked(61)))
    assert max(new.error(updated.align(new.image)) for new in map(marked, range(62, 66))) < 0.2
