import numpy as np
import pytest
from scipy import ndimage

from napari_facealign.augmentation import Recipe, Reshaper, make_copy
from napari_facealign.augmentation.warp import Warp
from napari_facealign.labels import FaceAlignError, Schema

SCHEMA = Schema(["left", "right", "nose", "chin", "lost"], mirror=[(0, 1)])
SHAPE = np.array([[100.3, 80.6], [190.1, 84.2], [146.5, 130], [143.8, 185.4], [np.nan, np.nan]])
POSE = {"rotation": 180, "scale": 0.5, "shift": 0.2, "crop": 0.2, "mirror": 0.5}


def dots(shape, dtype=np.float32, channels=(), size=(260, 300)):
    y, x = np.indices(size)
    seen = shape[np.isfinite(shape[:, 0])]
    image = sum(np.exp(-((x - px) ** 2 + (y - py) ** 2) / (2 * 1.5**2)) for px, py in seen)
    image = (image * np.iinfo(dtype).max).round() if np.dtype(dtype).kind in "iu" else image
    return np.multiply.outer(image, np.ones(channels)).astype(dtype)


def found(image):
    grey = np.atleast_3d(image)[..., -1].astype(float)
    blobs, count = ndimage.label(grey > grey.max() / 1000)
    return np.array(ndimage.center_of_mass(grey, blobs, range(1, count + 1)))[:, ::-1]


def peak(image):
    """The top of a parabola through the logarithms around the brightest pixel."""
    row, column = np.unravel_index(image.argmax(), image.shape)
    y, x = np.indices((3, 3)).reshape(2, -1) - 1
    terms = np.column_stack([x * x, x * y, y * y, x, y, np.ones(9)])
    a, b, c, *slope, _ = np.linalg.lstsq(terms, np.log(image[row + y, column + x]))[0]
    return np.array([column, row]) - np.linalg.solve([[2 * a, b], [b, 2 * c]], slope)


def copy_of(image, recipe, seed=0, shape=SHAPE, schema=SCHEMA, reshape=None):
    return make_copy(image, shape[None], schema, recipe, np.random.default_rng(seed), reshape)


@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, ()), (np.uint8, (3,)), (np.uint16, (3,)), (np.float32, ())]
)
def test_landmarks_stay_on_their_dots(dtype, channels):
    image, reshape = dots(SHAPE, dtype, channels), Reshaper.learn([SHAPE], SCHEMA)
    recipe, checked = Recipe(rotation=180, light=0, blur=0, noise=0, occluders=0), 0
    for seed in range(25):
        copy = copy_of(image, recipe, seed, reshape=reshape)
        assert copy.pixels.dtype == dtype and copy.pixels.shape[2:] == channels
        assert np.isnan(copy.shapes[0, 4]).all()
        points, corner = copy.shapes[0, :4], np.array(copy.pixels.shape[1::-1]) - 1
        assert ((points >= 0) & (points <= corner)).all()
        for point in points[((points > 10) & (points < corner - 10)).all(axis=1)]:
            assert np.hypot(*(found(copy.pixels) - point).T).min() < 0.1
            checked += 1
    assert checked > 80


def test_the_strongest_bends_are_exact():
    """A dot's centroid drifts where it is stretched unevenly, so each pixel holds its position."""
    image, reshape = (
        np.indices((260, 300), float)[::-1].transpose(1, 2, 0),
        Reshaper.learn([SHAPE], SCHEMA),
    )
    for seed in range(25):
        copy = copy_of(image, Recipe.only(**POSE, warp=0.2, shape=1), seed, reshape=reshape)
        where = copy.shapes[0, :4].T[::-1]
        shown = [ndimage.map_coordinates(copy.pixels[..., axis], where, order=1) for axis in (0, 1)]
        np.testing.assert_allclose(np.transpose(shown), SHAPE[copy.order][:4], atol=0.03)


def test_a_wide_dots_centroid_drifts_only_as_the_dot_is_stretched():
    """Uneven stretching moves a dot's centroid off its peak, by the square of the dot's width.

    So the landmark must be on the peak, and the centroid where the dot's pixels were carried.
    """
    recipe, reshape = Recipe.only(warp=0.1, shape=1), Reshaper.learn([SHAPE], SCHEMA)
    grid = np.indices((260, 300), float)[::-1].transpose(1, 2, 0)
    images = {width: np.exp(-((grid - SHAPE[2]) ** 2).sum(2) / (2 * width**2)) for width in (2, 4)}
    drifts = {width: [] for width in images}
    for seed in range(12):
        for width, image in images.items():
            copy = copy_of(image, recipe, seed, reshape=reshape)
            centroid = np.array(ndimage.center_of_mass(copy.pixels))[::-1]
            drifts[width].append(np.hypot(*(centroid - copy.shapes[0, 2])))
        carried = copy.warp.points(grid[105:155, 120:170])
        areas = np.linalg.det(np.stack(np.gradient(carried, axis=(1, 0)), axis=-1))
        expected = np.average(carried, axis=(0, 1), weights=image[105:155, 120:170] * areas)
        assert np.hypot(*(centroid - expected)) < 0.01
        assert np.hypot(*(peak(copy.pixels) - copy.shapes[0, 2])) < 0.1
    assert max(drifts[4]) > 0.2
    assert np.mean(drifts[4]) / np.mean(drifts[2]) == pytest.approx(4, rel=0.15)


def test_bytes_are_warped_as_other_depths_are():
    """To the last pixel, whose neighbour is read in one word with it."""
    rng = np.random.default_rng(0)
    for shape in [(2, 2, 3), (2, 2, 1), (9, 14, 3), (9, 14, 1)]:
        image = rng.integers(256, size=shape, dtype=np.uint8)
        warp = Warp.of(np.array([[1.3, 0.2, 1], [-0.2, 1.3, 2]]), (24, 18), [], 1)
        np.testing.assert_allclose(warp.image(image), warp.image(image.astype(float)), atol=0.501)


def test_enlarging_counts_from_pixel_centres():
    image = np.zeros((500, 500, 1), np.float32)
    image[249, 249] = 1
    warp = Warp.of(np.array([[3.0, 0, 1], [0, 3, 1]]), (1500, 1500), [], 1)
    assert warp.points(np.array([[249.0, 249]])).tolist() == [[748, 748]]
    np.testing.assert_allclose(found(warp.image(image)), [[748, 748]], atol=1e-3)


def test_mirroring_swaps_sides_and_undoes_itself():
    image, recipe = dots(SHAPE, np.uint8), Recipe.only(mirror=1)
    once = copy_of(image, recipe)
    np.testing.assert_array_equal(once.pixels, image[:, ::-1])
    np.testing.assert_allclose(once.shapes[0, 0], [299 - 190.1, 84.2])
    np.testing.assert_allclose(copy_of(once.pixels, recipe, shape=once.shapes[0]).shapes[0], SHAPE)
    np.testing.assert_array_equal(copy_of(image, recipe, schema=Schema.numbered(5)).pixels, image)


def test_new_shapes_vary_as_the_labels_do():
    def spreads(move):
        """Of the jaw's length and the eyes' distance in copies, given how the labels move."""
        shapes = [SHAPE + amount * np.array(move) for amount in np.linspace(-14, 14, 60)]
        reshape, image, recipe = Reshaper.learn(shapes, SCHEMA), dots(SHAPE), Recipe.only(shape=1)
        drawn = np.array([copy_of(image, recipe, n, reshape=reshape).shapes[0] for n in range(60)])
        return np.linalg.norm(drawn[:, [3, 0]] - drawn[:, [2, 1]], axis=2).std(axis=0)

    still = [0, 0]
    talking = spreads([still, still, still, [0, 1], still])
    assert 4 < talking[0] < 12
    assert talking[0] > 2 * spreads([still] * 5)[0]


def test_occluded_points_are_those_under_the_patch():
    image, hidden = np.random.default_rng(0).random((260, 300)), 0
    for seed in range(10):
        copy = copy_of(image, Recipe.only(occluders=1), seed)
        x, y = SHAPE[:4].round().astype(int).T
        np.testing.assert_array_equal(copy.occluded[0, :4], abs(copy.pixels - image)[y, x] > 1e-4)
        hidden += copy.occluded.sum()
    assert hidden


def test_light_noise_and_blur_follow_the_images_own_range():
    image = np.random.default_rng(0).integers(1000, 3000, (260, 300), np.uint16)
    for seed in range(8):
        assert 1200 < copy_of(image, Recipe(), seed).pixels.mean() < 2800
        noisy = copy_of(image, Recipe.only(noise=0.1), seed)
        spread = (noisy.pixels - image.astype(float)).std()
        assert spread == pytest.approx(2000 * noisy.transform["noise"], rel=0.05)
        blurred = copy_of(image, Recipe.only(blur=0.03), seed)
        sigma = blurred.transform["blur_sigma"]
        expected = ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest", truncate=3)
        np.testing.assert_allclose(blurred.pixels, expected, atol=1)


@pytest.mark.parametrize(
    ("image", "shape"),
    [
        (np.ones((1, 1), np.uint8), [[0, 0]]),
        (np.ones((9, 9), bool), [[4, 4], [4, 4]]),
        (np.ones((9, 40), np.float32), [[0, 0], [39, 8], [-50, 3]]),
    ],
)
def test_degenerate_input(image, shape):
    shape, schema = np.array(shape, float), Schema.numbered(len(shape))
    for seed in range(5):
        copy = copy_of(image, Recipe(), seed, shape, schema, Reshaper.learn([shape], schema))
        assert copy.pixels.dtype == image.dtype and copy.pixels.all()
        assert np.isfinite(copy.shapes).all()


def test_amounts_are_checked():
    with pytest.raises(FaceAlignError, match="rotation must be from 0 to 180"):
        Recipe(rotation=float("nan"))
