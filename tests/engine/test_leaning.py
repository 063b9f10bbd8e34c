import numpy as np
import pytest

import napari_facealign as fa
from napari_facealign.engine.leaning import Correction, Leaning

DRAG = np.array([2.5, 0.0])  # pixels


@pytest.fixture(scope="module")
def dragged(model, specimen):
    """The model after four proposals whose first point was dragged the same way."""
    images = [specimen(seed).image for seed in range(10, 14)]
    shapes = np.array([model.align(image).points for image in images])
    shapes[:, 0] += DRAG
    return model.update(images, shapes, placed=np.tile(np.arange(6) == 0, (4, 1)), ids=list("abcd"))


def shifts(model):
    return model.knowledge.calibration.leaning.shifts


def test_four_drags_shift_that_landmark_alone_by_their_share(dragged):
    rate = (4 + 4 / 6) / 8
    worth = 4 * rate * (1 - np.log(rate))
    assert abs(shifts(dragged)[0]) == pytest.approx(0.42 * 4 / (worth + 2.8) * 2.5 / 30, abs=0.003)
    assert abs(shifts(dragged)[1:]).max() < 0.003


def test_a_proposal_leans_and_a_pin_on_it_moves_nothing(dragged, specimen):
    image = specimen(40).image
    fit = dragged.align(image)
    plain = fit._guide.estimate.shape[0]
    assert fit.points[0, 0] - plain.real == pytest.approx(0.66, abs=0.15)
    np.testing.assert_allclose(fit.pin(0, fit.points[0]).points, fit.points, atol=0.1)


def test_the_leaning_is_saved(dragged, specimen, tmp_path):
    dragged.save(tmp_path / "model.npz")
    loaded, image = fa.load_model(tmp_path / "model.npz"), specimen(40).image
    assert (loaded.align(image).points == dragged.align(image).points).all()


def test_labels_made_without_a_proposal_teach_no_leaning(model, specimen):
    image, points = specimen(10)
    assert not shifts(model.update([image], [points + DRAG])).any()


def test_a_grossly_wrong_label_teaches_no_leaning(model, specimen):
    image, points = specimen(10)
    estimate = model.align(image)._guide.estimate
    correction = model.knowledge.calibration.leaning.correction(estimate, points[::-1] @ [1, 1j])
    assert not correction.misses.any()


def test_forgetting_a_label_drops_the_leaning(dragged):
    assert not shifts(dragged.forget(["a"])).any()


@pytest.mark.parametrize(("slope", "stretch"), [(0.04, 0.055), (1.0, 0.2), (-0.05, 0.0)])
def test_shapes_are_stretched_away_from_the_mean_and_never_toward_it(slope, stretch):
    departures = np.array([0.05, -0.05j, 0.03 + 0.04j])
    corrections = [Correction(slope * sign * departures, sign * departures) for sign in (1, -1)] * 5
    assert Leaning.learn(corrections, np.ones((10, 3))).stretch == pytest.approx(stretch)


def shift_after(misses, dragged):
    corrections = [Correction(np.array([miss], complex), np.zeros(1, complex)) for miss in misses]
    return Leaning.learn(corrections, np.array(dragged, float)[:, None]).shifts[0]


def test_a_blunder_leans_no_more_than_a_drag_half_again_as_long_as_usual():
    assert shift_after([0.02] * 9 + [0.15], [1] * 10) == pytest.approx(0.42 * 0.21 / 12.8)


def test_rare_drags_lean_further_than_their_average():
    worth = 40 * 0.05 * (1 - np.log(0.05))
    shift = shift_after([0.02] * 2 + [1e-12] * 38, [1] * 2 + [0] * 38)
    assert shift == pytest.approx(0.42 * 0.04 / (worth + 2.8))
    assert shift > 0.04 / 40
