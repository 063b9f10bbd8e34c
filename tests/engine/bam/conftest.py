import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from napari_facealign import engine
from napari_facealign.labels import Schema

if "bam" not in engine.METHODS:
    collect_ignore_glob = ["*.py"]

MEAN = np.array([[-14, -12], [15, -10], [1, 2], [-11, 14], [13, 15]], float)


@pytest.fixture(scope="session")
def textured():
    """`textured(n)` is one texture under a random affine map, and its five true points."""
    texture = gaussian_filter(np.random.default_rng(0).normal(size=(160, 160)), 2.5)
    texture = 128 + 45 * texture / texture.std()

    def textured(number):
        rng = np.random.default_rng(number)
        matrix, centre = np.eye(2) + rng.normal(0, 0.05, (2, 2)), 48 + rng.uniform(-6, 6, 2)
        x, y = np.moveaxis((np.indices((96, 96))[::-1].T - centre) @ np.linalg.inv(matrix), -1, 0)
        image = map_coordinates(texture, [y.T + 80, x.T + 80], order=1) + rng.normal(0, 3, x.shape)
        return image.clip(0, 255).astype(np.uint8), MEAN @ matrix + centre

    return textured


@pytest.fixture(scope="session")
def lessons(textured):
    def lessons(numbers):
        images, shapes = zip(*map(textured, numbers), strict=True)
        return images, np.array(shapes)

    return lessons


@pytest.fixture(scope="session")
def bam_model(lessons):
    return engine.train(*lessons(range(4)), schema=Schema("abcde"), method="sc-bam")


@pytest.fixture(scope="session")
def auto_model(lessons):
    """Both families, with a record of eight images on which two points were dragged."""
    placed = np.tile([True, False, True, False, False], (8, 1))
    model = engine.train(*lessons(range(2))).caught_up()
    return model.update(*lessons(range(2, 10)), placed=placed).caught_up()
