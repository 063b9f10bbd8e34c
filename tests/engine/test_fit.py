import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_facealign as fa

coordinates = st.floats(-400, 600)


@pytest.fixture(scope="module")
def fit(model, specimen):
    return model.align(specimen(40).image)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), coordinates, coordinates), min_size=1, max_size=7))
def test_every_pin_is_held_exactly_wherever_it_is(fit, drags):
    before, pinned, held = fit.points, fit, {}
    for index, *point in drags:
        pinned, held[index] = pinned.pin(index, point), point
    assert pinned.points[list(held)].tolist() == list(held.values())
    assert np.isfinite(pinned.points).all()
    assert (pinned.confidence[list(held)] == 1).all()
    assert (fit.points == before).all()


def test_the_order_of_pins_does_not_matter_and_they_can_be_let_go(fit):
    first, second = fit.points[[0, 3]] + 2
    pinned = fit.pin(0, first).pin(3, second)
    assert (fit.pin(3, second).pin(0, first).points == pinned.points).all()
    assert (pinned.with_pins({0: first}).points == fit.pin(0, first).points).all()
    assert (pinned.with_pins({}).points == fit.points).all()


def test_free_points_follow_a_pin_where_the_image_says_nothing(model, specimen):
    start = specimen(41).points
    blank = model.align(np.zeros((150, 190), np.uint8), start=start)
    moved = blank.with_pins({index: blank.points[index] + (4, 0) for index in (0, 2, 4)})
    assert (moved.points - blank.points)[[1, 3, 5], 0].min() > 2


def test_one_drag_moves_the_shape_to_the_right_one_of_two_objects(model, specimen):
    left, right = specimen(42), specimen(43)
    right = right._replace(points=right.points + np.array([left.image.shape[1], 0]))
    fit = model.align(np.hstack([left.image, right.image]))
    other = max(left, right, key=lambda one: one.error(fit))
    assert other.error(fit.pin(1, other.points[1])) < 0.03


def test_a_slow_drag_moves_the_shape_to_the_other_object_too(model, specimen):
    left, right = specimen(42), specimen(43)
    right = right._replace(points=right.points + np.array([left.image.shape[1], 0]))
    fit = model.align(np.hstack([left.image, right.image]))
    other = max(left, right, key=lambda one: one.error(fit))
    for point in np.linspace(fit.points[1], other.points[1], 60):
        fit = fit.with_pins({1: point})
    assert other.error(fit) < 0.05


@pytest.mark.parametrize("index", range(6))
def test_dragging_one_stray_point_leaves_the_others_on_their_object(fit, index):
    outward = fit.points[index] - fit.points.mean(0)
    moved = fit.pin(index, fit.points[index] + 18 * outward / np.linalg.norm(outward))
    assert np.delete(abs(moved.points - fit.points), index, 0).max() < 1.5


def test_a_resumed_fit_shows_the_stored_points(model, specimen):
    new = specimen(44)
    assert (model.resume(new.image, new.points + 1.5).points == new.points + 1.5).all()


@pytest.mark.parametrize(
    ("index", "point", "cause"),
    [(6, (1, 1), "no landmark 6"), (-1, (1, 1), "no landmark"), (0, (np.nan, 1), "finite")],
)
def test_a_bad_pin_is_named(fit, index, point, cause):
    with pytest.raises(fa.FaceAlignError, match=cause):
        fit.pin(index, point)
