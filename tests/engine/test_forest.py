import numpy as np
from scipy.ndimage import center_of_mass
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from napari_facealign.engine.asm import forest
from napari_facealign.engine.asm.maps import Windows, respond
from napari_facealign.engine.asm.samples import (
    NEAR,
    Samples,
    Sightings,
    add_decoys,
    draw_samples,
    find_decoys,
)
from napari_facealign.engine.pixels.distortion import Jitter
from napari_facealign.engine.pixels.frames import Frame, View
from napari_facealign.engine.pixels.pyramid import Pyramid
from napari_facealign.engine.shape import Pose, to_complex, to_xy

REACH, TREES = 8, 16
FRAME = Frame(30, 20 + 20j, 41, 41)


def noisy_frames(specimens, rng):
    views = []
    for image, points in specimens:
        pyramid = Pyramid.of(image + rng.normal(0, 60, image.shape))
        views.append(View(pyramid, Pose(30, to_complex(points)[1]), np.zeros(1), np.ones(1), 0))
    frames, points = FRAME.cut_distorted(views, Jitter(0.1, 0.1, shift=0.03), rng)
    state = np.array([rng.integers(2**62)], np.uint64)
    cumulative = np.arange(1.0, len(views) + 1)
    sightings = Sightings(frames.shape, REACH, to_xy(points[:, 0]), cumulative, False)
    return frames, *draw_samples(state, sightings, np.array([NEAR, (6, 6, 0), (9, 9, 0)]), 2000)


def grown(frames, offsets, positions, labels):
    trees, state = forest.Forests.untrained(1, TREES), np.ones(1, np.uint64)
    for tree in zip(trees.nodes[0], trees.leaves[0], strict=True):
        forest.grow_tree(state, frames.ravel(), offsets, positions.copy(), labels.copy(), *tree)
    return trees


def test_the_forest_ranks_samples_as_well_as_scikit_learns(specimen):
    rng = np.random.default_rng(0)
    offsets = forest.flat_offsets(forest.draw_tests(rng, REACH, False), 41, 41)
    train = noisy_frames(map(specimen, range(30)), rng)
    frames, positions, labels = test = noisy_frames(map(specimen, range(30, 60)), rng)

    def features(frames, positions, _):
        probes = frames.ravel()[positions[:, None, None] + offsets].astype(np.float32)
        return probes[..., 0] - probes[..., 1]

    reference = RandomForestClassifier(
        TREES, max_depth=forest.DEPTH, max_features=forest.TESTS_PER_SPLIT, random_state=0
    ).fit(features(*train), train[2])
    theirs = roc_auc_score(labels, reference.predict_proba(features(*test))[:, 1])

    trees = grown(train[0], offsets, *train[1:])
    votes, scratch = np.zeros((2, len(positions)), np.int32)
    for tree in zip(trees.nodes[0], trees.leaves[0], strict=True):
        forest.add_votes(frames.ravel(), offsets, *tree, positions, votes, scratch)
    assert 0.8 < theirs < 0.99
    assert roc_auc_score(labels, votes) > theirs - 0.01


def test_a_response_map_peaks_on_the_landmark(specimen):
    rng = np.random.default_rng(1)
    offsets = forest.flat_offsets(forest.draw_tests(rng, REACH, False), 41, 41)
    frames, *samples = noisy_frames(map(specimen, range(30)), rng)
    image, points = specimen(61)
    image = image + rng.normal(0, 30, image.shape)
    planes = FRAME.cut(Pyramid.of(image), Pose(30, to_complex(points)[1] + 5 - 4j))
    window = Windows.between(np.array([[8, 8]]), np.array([[32, 32]]))
    response = respond(
        planes, offsets, grown(frames, offsets, *samples), window, np.zeros(625, np.float32)
    ).reshape(25, 25)
    y, x = np.add(center_of_mass(response > 0.7 * response.max()), 8)
    assert max(abs(x - 15), abs(y - 24)) <= 2  # the square that was labelled positive


def test_decoys_are_the_pixels_that_trees_mistake_for_the_landmark():
    pixels = np.zeros(10_000, np.uint8)
    pixels[1:][::100] = 200  # the one test: is the next pixel bright?
    offsets = np.array([[1, 0]], np.int32)
    nodes, leaves = (part[0] for part in forest.Forests.untrained(1, 1))
    nodes[..., 1], nodes[0, 1, 1] = forest.NEVER, 100
    leaves[0] = np.repeat([10, 250], forest.LEAVES // 2)
    labels = np.zeros(9_999, np.float32)
    labels[:5000] = 1
    none, state = Samples(np.zeros(0, np.int64), np.zeros(0, np.float32)), np.ones(1, np.uint64)

    def drawn(trees):
        candidates = Samples(np.arange(9_999), labels.copy())
        decoys = find_decoys(pixels, offsets, nodes[:trees], leaves[:trees], candidates)
        return add_decoys(state, none, *decoys, 500)

    judged, unjudged = drawn(1), drawn(0)
    assert set(judged.positions) == set(range(5000, 10_000, 100))
    assert len(set(unjudged.positions)) == 500
    assert unjudged.positions.min() >= 5000
    assert not judged.labels.any()
