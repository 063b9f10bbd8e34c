import numpy as np
import pytest

import napari_facealign as fa
from napari_facealign.engine.locator.candidates import Candidates
from napari_facealign.engine.locator.locator import Locator

CLOSE = 0.03  # of the radius: about one pixel


def test_one_label_is_enough(learn, specimen):
    model = learn([specimen(0)])
    assert max(s.error(model.align(s.image)) for s in map(specimen, range(10, 14))) < CLOSE


@pytest.mark.parametrize(
    "pose",
    [
        {},
        {"degrees": 100},
        {"degrees": 180},
        {"radius": 48, "centre": (95, 75)},
        {"reflected": True},
        {"size": (420, 300), "centre": (220, 330), "radius": 60},
        {"size": (420, 560), "centre": (470, 350)},
        {"size": (600, 760), "centre": (300, 350)},
    ],
    ids=str,
)
def test_the_object_is_found_in_poses_that_no_label_has(model, specimen, pose):
    news = [specimen(seed, **pose) for seed in (20, 21, 22)]
    assert np.mean([new.error(model.align(new.image)) for new in news]) < CLOSE


def test_many_labels_of_one_size_do_not_narrow_the_wider_search(learn, specimen):
    model = learn([specimen(seed, radius=30) for seed in range(5)] * 80)
    news = [specimen(20, radius=radius, centre=(95, 75)) for radius in (15, 60)]
    assert max(new.error(model.align(new.image)) for new in news) < CLOSE


def test_an_object_far_down_the_locators_list_is_found(model, specimen, monkeypatch):
    new, find = specimen(23), Locator.find
    off_the_image = 300 + 20 * np.arange(20) + 0j
    clutter = np.full(20, 9.0), np.full(20, 30 + 0j), off_the_image, np.zeros(20, bool)

    def misled(locator, pyramid, *arguments, **options):
        _, *found = find(locator, pyramid, *arguments, **options)
        return Candidates(pyramid, *map(np.concatenate, zip(clutter, found, strict=True)))

    monkeypatch.setattr(Locator, "find", misled)
    assert new.error(model.align(new.image)) < CLOSE


def test_a_part_that_roams_is_found_beyond_where_it_was_seen(learn, specimen):
    def with_ball(seed, x):
        image, points = specimen(seed, centre=(95, 60), degrees=0, radius=30)
        rows, columns = np.indices(image.shape)
        image[np.hypot(columns - x, rows - 115) < 5] = 255
        return specimen(0)._replace(image=image, points=np.r_[points, [[x, 115]]])

    model = learn([with_ball(seed, 70 + 10 * seed) for seed in range(6)])
    for new in (with_ball(10, 52), with_ball(11, 138)):
        assert np.linalg.norm(model.align(new.image).points[-1] - new.points[-1]) < 2


def test_mirror_images_among_the_labels_teach_the_same_shape(learn, specimen, model):
    mixed = learn([specimen(seed, reflected=seed % 2) for seed in range(5)])
    np.testing.assert_allclose(mixed.mean_shape, model.mean_shape, atol=0.01)
    for new in (specimen(21), specimen(22, reflected=True)):
        assert new.error(mixed.align(new.image)) < CLOSE


def with_holes(image):
    image = image.astype(np.float32)
    image[:4, :9], image[-1, -1] = np.nan, np.inf
    return image


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image.astype(np.uint16) * 16 + 300,
        lambda image: image.astype(">i2") - 128,
        lambda image: image / 255,
        lambda image: np.dstack([image] * 3),
        lambda image: np.dstack([image] * 3 + [np.full_like(image, 255)]),
        lambda image: np.dstack([image] * 7),
        np.asfortranarray,
        with_holes,
    ],
)
def test_any_pixel_type_aligns_like_bytes(model, specimen, convert):
    new = specimen(23)
    assert new.error(model.align(convert(new.image))) < CLOSE


@pytest.mark.parametrize(
    "image",
    [np.zeros((1, 1)), np.ones((1, 900), bool), np.full((40, 50), np.nan), np.full((9, 3, 3), 7)],
    ids=lambda image: str(image.shape),
)
def test_an_image_of_nothing_gives_finite_points_and_a_low_score(model, specimen, image):
    fit = model.align(image)
    assert np.isfinite(fit.points).all()
    assert ((fit.confidence >= 0) & (fit.confidence <= 1)).all()
    assert fit.score < model.align(specimen(24).image).score / 2


def test_a_click_chooses_between_two_objects(model, specimen):
    left, right = specimen(25), specimen(26)
    both = np.hstack([left.image, right.image])
    right = right._replace(points=right.points + np.array([left.image.shape[1], 0]))
    for wanted in (left, right):
        assert wanted.error(model.align(both, near=wanted.points.mean(0) + 9)) < CLOSE


@pytest.mark.parametrize("reflected", [False, True])
def test_a_rough_start_with_a_missing_point_is_refined(model, specimen, reflected):
    new = specimen(27, degrees=140, reflected=reflected)
    start = new.points + np.array([5, -4])
    start[2] = np.nan
    assert new.error(model.align(new.image, start=start)) < CLOSE


@pytest.mark.parametrize("kept", [[3], [0, 2], [0, 0, 0]], ids=["one", "two", "coincident"])
def test_shapes_with_no_area_work(learn, specimen, kept):
    few = [s._replace(points=s.points[kept]) for s in map(specimen, range(5))]
    fit = learn(few[:4]).align(few[4].image)
    assert np.linalg.norm(fit.points - few[4].points, axis=1).max() < 2


def test_a_thousand_landmarks_work(learn, specimen):
    ring = np.exp(2j * np.pi * np.arange(1000) / 167)
    around = 2 * np.c_[ring.real, ring.imag]
    first, new = (
        s._replace(points=s.points[np.arange(1000) // 167] + around) for s in map(specimen, (0, 28))
    )
    fit = learn([first]).align(new.image, start=new.points + 3)
    assert new.error(fit.pin(999, new.points[999])) < 0.05


def test_missing_points_are_learned_from_the_labels_that_have_them(learn, specimen):
    labels = [specimen(seed) for seed in range(4)]
    for index, label in enumerate(labels):
        label.points[[index, 5]] = np.nan
    model, new = learn(labels), specimen(29)
    fit = model.align(new.image)
    assert np.linalg.norm(fit.points - new.points, axis=1)[:5].max() < 1.5
    assert np.isfinite(fit.points).all()
    assert (fit.confidence > 0).tolist() == [True] * 5 + [False]

    late = specimen(4)
    assert new.error(model.update([late.image], [late.points]).align(new.image)) < CLOSE


def test_a_label_partly_outside_its_image_is_learned(learn, specimen):
    model, new = learn([specimen(0, centre=(20, 70)), specimen(1)]), specimen(30)
    assert new.error(model.align(new.image)) < CLOSE


def test_a_hidden_landmark_is_the_least_confident(model, specimen):
    new = specimen(31)
    x, y = new.points[4].astype(int)
    new.image[y - 11 : y + 12, x - 11 : x + 12] = 130
    assert np.argmin(model.align(new.image).confidence) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": np.zeros(5)}, "must be an array of numbers"),
        ({"image": "face.jpg"}, "must be an array of numbers"),
        ({"start": np.zeros((5, 2))}, r"start must have shape \(6, 2\)"),
        ({"start": np.full((6, 2), np.nan)}, "every landmark is missing"),
        ({"near": (np.nan, 3)}, "must be a finite"),
        ({"near": (1, 2), "start": np.ones((6, 2))}, "not both"),
    ],
)
def test_bad_arguments_are_named(model, arguments, cause):
    with pytest.raises(fa.FaceAlignError, match=cause):
        model.align(**{"image": np.zeros((9, 9)), **arguments})
