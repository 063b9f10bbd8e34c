"""The parts of the method, against known answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates

from napari_facealign.engine.bam import haar
from napari_facealign.engine.bam.ascent import Matrix, multiply
from napari_facealign.engine.bam.boosting import boost
from napari_facealign.engine.bam.constraint import Constraint, enforce
from napari_facealign.engine.bam.lanes import LANES
from napari_facealign.engine.bam.score import (
    ZERO,
    Classifiers,
    Scorer,
    evaluate,
    measure,
    new_integral,
    squash,
)
from napari_facealign.engine.bam.warp import Mesh, integrate, locate
from napari_facealign.engine.pixels.frames import Frame
from napari_facealign.engine.shape import ShapeModel, to_xy

REACH = 5
MEAN = np.array([-1 - 0.6j, 1 - 0.6j, 0.1j, -0.6 + 0.9j, 0.6 + 0.9j])
OPPOSITE = np.array([1, 0, 2, 4, 3])
LAYOUTS = pytest.mark.parametrize("resolution", [4, 20], ids=["box", "tiles"])


def scene(resolution, mean=MEAN):
    frame = Frame.around(mean, resolution, REACH + 4)
    noise = np.random.default_rng(0).normal(size=(frame.height, frame.width, LANES))
    pixels = (128 + 200 * gaussian_filter(noise, (2, 2, 0))).clip(0, 255).astype(np.uint8)
    return frame, Mesh.of(mean, np.ones(len(mean), bool), frame, REACH), pixels


def warped(mesh, pixels, moves):
    integral = new_integral(mesh)
    integrate(pixels, *locate(mesh, moves.ravel(), *pixels.shape[:2]), integral)
    return np.diff(np.diff(integral, axis=0), axis=1), integral


@LAYOUTS
def test_the_warp_follows_an_affine_map_between_the_landmarks(resolution):
    frame, mesh, pixels = scene(resolution)
    assert (mesh.rest.shape[1] == 2 * REACH) == (resolution == 20)
    points = to_xy(frame.to_pixels(MEAN))
    change = np.array([[0.03, -0.04], [0.02, 0.05]])
    image, _ = warped(mesh, pixels, (points - points.mean(0)) @ change + 0.3)
    x, y = np.moveaxis(mesh.rest + (mesh.rest - points.mean(0)) @ change + 0.3, -1, 0)
    inside = abs((mesh.rest - points[2]) / resolution).max(-1) < 0.5
    expected = map_coordinates(pixels[..., 3].astype(float), [y, x], order=1)
    assert inside.sum() > 8
    np.testing.assert_allclose(image[..., 3][inside], expected[inside], atol=0.1)


@pytest.mark.parametrize("mean", [[0], [-1, 1], [-1, 0, 1], [-1, 1j, 1j, 1]])
def test_too_few_collinear_or_coincident_landmarks_still_carry_their_pixels(mean):
    _, mesh, pixels = scene(8, np.array(mean, complex))
    image, _ = warped(mesh, pixels, np.tile([2.0, -1.0], len(mean)))
    x, y = np.moveaxis(mesh.rest.astype(int), -1, 0)
    np.testing.assert_allclose(image, pixels[y - 1, x + 2], atol=0.1)


@LAYOUTS
def test_features_from_the_integral_image_equal_their_templates(resolution):
    _, mesh, pixels = scene(resolution)
    rng = np.random.default_rng(1)
    features = haar.draw_features(rng, rng.integers(5, size=(1, 120)), REACH)
    assert set(features[0, :, 1]) == set(range(6)) and haar.within_reach(features, 5, REACH)
    image, integral = warped(mesh, pixels, rng.normal(size=10))
    values = np.empty((1, 120, 1, LANES), np.uint8)
    measure(haar.Corners.of(features, mesh, OPPOSITE), integral, 0, values)
    for (landmark, kind, left, top, width, height), found in zip(
        features[0], values[0, :, 0], strict=True
    ):
        cells = np.kron(haar.PATTERNS[kind], np.ones((height, width))) / (width * height)
        template, (x, y) = np.zeros(image.shape[:2]), mesh.anchors[landmark]
        template[y + top :, x + left :][: len(cells), : cells.shape[1]] += cells
        if kind == haar.MIRRORED:
            x, y = mesh.anchors[OPPOSITE[landmark]]
            template[y + top :, x - left - width :][:height, :width] -= cells
        assert template.sum() == pytest.approx(0)
        expected = np.clip(np.tensordot(template, image, 2) + ZERO, 0, 255)
        np.testing.assert_allclose(found, expected, atol=0.6)


@LAYOUTS
def test_the_gradient_equals_finite_differences(resolution):
    _, mesh, pixels = scene(resolution)
    rng = np.random.default_rng(2)
    features = haar.draw_features(rng, np.tile(np.arange(5)[:, None], 30), REACH)
    gains, thresholds = rng.normal(size=(2, 5, 30))
    weak = Classifiers(features, rng.integers(LANES, size=(5, 30)), gains / 30, thresholds)
    scorer = Scorer(mesh, haar.Corners.of(features, mesh, OPPOSITE), weak)
    # Between whole pixels, where bilinear interpolation is smooth.
    moves, slope, integral = rng.uniform(0.3, 0.7, 10), np.empty(10), new_integral(mesh)
    evaluate(scorer, pixels, moves, integral, slope)

    def score(moves):
        return evaluate(scorer, pixels, moves, integral, np.zeros(0)).sum()

    differences = [(score(moves + step) - score(moves - step)) / 0.2 for step in 0.1 * np.eye(10)]
    assert abs(slope).max() > 0.3
    np.testing.assert_allclose(slope, differences, atol=0.01)


@settings(deadline=None, derandomize=True)
@given(st.floats(-1e9, 1e9))
def test_the_weak_classifier_is_an_arctangent(value):
    assert squash(value) == pytest.approx(2 / np.pi * np.arctan(value), abs=2e-5)


def test_gentleboost_finds_the_telling_features_and_reweights_by_their_votes():
    rng, labels = np.random.default_rng(3), np.repeat([1, -1], [100, 300])
    values = rng.normal(ZERO, 10, (20, 400, LANES))
    values[7, :, 2] += 14 * labels + 20
    values[11, :, 5] -= 10 * labels
    values, chosen = values.astype(np.uint8), np.zeros((2, 4))
    start = np.where(labels > 0, 3, 1).astype(np.float32)
    weights, tried = start.copy(), np.tile(np.arange(20), (2, 1))
    boost(values, 100, weights, tried, np.arange(LANES), 3.0, 1.0, chosen)
    assert chosen[:, :2].tolist() == [[7, 2], [11, 5]]
    assert chosen[0, 2] > 0 > chosen[1, 2]
    assert chosen[0, 3] / chosen[0, 2] == pytest.approx(20, abs=4)
    votes = sum(
        2 / np.pi * np.arctan(gain * (values[int(g), :, int(c)] - float(ZERO)) - threshold)
        for g, c, gain, threshold in chosen
    )
    expected = start * np.exp(-labels * votes)
    np.testing.assert_allclose(weights / weights.sum(), expected / expected.sum(), rtol=1e-3)


def test_the_constraint_keeps_the_labels_and_drags_a_combination_that_they_never_show():
    rng = np.random.default_rng(4)
    mean = rng.normal(size=12) + 1j * rng.normal(size=12)
    modes = np.linalg.qr(rng.normal(size=(24, 7)))[0] * np.linspace(0.5, 0.2, 7)
    model = ShapeModel(mean, modes, np.ones(24), np.ones(12), np.ones(12, bool))
    weights = np.zeros((200, 7))  # only ever one mode at a time
    weights[np.arange(200), np.arange(200) % 3] = rng.uniform(-2.9, 2.9, 200)
    constraint = Constraint.learn(model, weights @ modes.T)
    for shape in weights @ modes.T:
        enforce(constraint, kept := shape.copy())
        np.testing.assert_allclose(kept, shape, atol=2e-3)
    enforce(constraint, odd := modes[:, :2] @ [2.6, 2.6])
    first, second = np.linalg.lstsq(modes, odd, rcond=None)[0][:2]
    assert first == pytest.approx(2.6) and 0 < second < 1.6  # the smaller mode gives way


def test_a_low_rank_inverse_is_the_inverse_and_can_hold_a_coordinate():
    rng = np.random.default_rng(5)
    diagonal, rows = rng.uniform(1, 2, 6), rng.normal(size=(2, 6))
    precision = np.linalg.inv(np.diag(diagonal) + rows.T @ rows)
    held = Matrix(diagonal, rows, 1.0).inverse().inverse(np.r_[np.inf, np.ones(5)])
    dense = np.array([multiply(held, unit) for unit in np.eye(6)])
    np.testing.assert_allclose(dense[1:, 1:], np.linalg.inv(precision[1:, 1:] + np.eye(5)))
    assert not dense[0].any()
