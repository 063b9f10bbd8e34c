import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_facealign.engine import find_faces
from napari_facealign.engine.asm.inference import Prior, round_sites
from napari_facealign.engine.asm.sites import combine
from napari_facealign.engine.pixels.distortion import Distortions, Jitter
from napari_facealign.engine.pixels.pyramid import Grid, Pyramid
from napari_facealign.engine.shape import Pose, fit_pose, to_xy

seeds = st.integers(0, 10**6)
quick = settings(max_examples=30, deadline=None, derandomize=True)


@quick
@given(seeds)
def test_a_known_pose_is_recovered_despite_a_missing_point(seed):
    rng = np.random.default_rng(seed)
    scale, shift, *shape = rng.normal(size=(9, 2)) @ [1, 1j]
    target = Pose(scale * 50, shift * 99)(np.array(shape))
    target[seed % 7] = np.nan
    np.testing.assert_allclose(fit_pose(np.array(shape), target), (scale * 50, shift * 99), 1e-6)


@quick
@given(seeds)
def test_a_distortion_and_its_inverse_cancel(seed):
    rng = np.random.default_rng(seed)
    distortions = Distortions.draw(rng, 4, Jitter(0.5, 0.1, 0.05, 0.03, 0.2))
    points = rng.normal(size=(4, 9, 2)) @ [1, 1j]
    assert abs(distortions.to_source(distortions.to_copy(points)) - points).max() < 1e-4


@pytest.mark.parametrize("step", [0.4, 1, 2.2j, 4 + 1j, 9, 17])
@pytest.mark.parametrize("flipped", [False, True])
def test_a_dot_stays_on_its_place_at_every_level_and_in_a_crop(step, flipped):
    y, x = np.indices((701, 803))
    dot = 411.3 + 333.6j
    image = 255 * np.exp(-(abs(x + 1j * y - dot) ** 2) / (2 * (3 * abs(step)) ** 2))
    whole = Pyramid.of(np.dstack([image.round().astype(np.uint8)] * 3))
    for pyramid in (whole, whole.cropped(dot, dot, abs(step))):
        pyramid = pyramid.mirrored() if flipped else pyramid
        pose = Pose(step, pyramid.reflect(np.array(dot)) - step * (14 + 15j))
        frame = pyramid.sample(Grid.regular(pose, 31, 29))[2]
        centre = np.average(x[:31, :29] + 1j * y[:31, :29], weights=frame)
        assert abs(centre - (14 + 15j)) < 0.03


def test_a_sample_does_not_depend_on_the_samples_before_it():
    image = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
    grids = [Grid.regular(Pose(step, 0), 9, 9) for step in (2, 4, 8, 16)]
    used = Pyramid.of(image)
    for grid in grids:
        assert (used.sample(grid) == Pyramid.of(image).sample(grid)).all()


def test_the_fit_to_sites_solves_the_papers_equation_4(model):
    rng, prior = np.random.default_rng(0), Prior(model.shape_model)
    mean = model.shape_model.mean
    seen, variances = mean + rng.normal(0, 0.1, (6, 2)) @ [1, 1j], rng.uniform(1e-4, 1e-2, 6)
    sites = round_sites(seen, variances)
    fitted = combine(prior.cavities(sites, prior.own_variance), sites)[:, :2]

    # Least squares over every mode b: (Y - mean - P b)' W (Y - mean - P b) + b' b.
    modes = np.c_[prior.modes, np.diag(np.sqrt(prior.own_variance))]
    weighted = modes.T / np.repeat(variances, 2)
    b = np.linalg.solve(
        weighted @ modes + np.eye(len(weighted)), weighted @ to_xy(seen - mean).ravel()
    )
    np.testing.assert_allclose(fitted, to_xy(mean) + (modes @ b).reshape(6, 2), atol=1e-9)


def test_a_misplaced_point_is_the_oddest(model, specimen):
    points = specimen(80, degrees=70).points
    assert model.shape_model.oddness(points).max() < 4
    points[3] += 14
    points[0] = np.nan
    assert np.nanargmax(model.shape_model.oddness(points)) == 3


def test_the_eyes_of_a_real_face_are_found():
    from skimage.data import astronaut

    (face, *_) = find_faces(astronaut()[:300, 80:380])
    np.testing.assert_allclose(face, [(123, 101), (166, 104)], atol=5)
    assert find_faces(np.zeros((200, 200))) == []
