import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from napari_facealign import engine
from napari_facealign.labels import Schema

if "bam" not in engine.METHODS:
    collect_ignore_glob = ["*.py"]

MEAN = np.array([[-14, -12], [15, -10], [1, 2], [-11, 14], [13, 15]], float)


@pytest.fixture(scope="session")
def specimen():
    """`specimen(n)` is one texture under a random affine map, and its five true points."""
    texture = gaussian_filter(np.random.default_rng(0).normal(size=(160, 160)), 2.5)
    texture = 128 + 45 * texture / texture.std()

    def specimen(number):
        rng = np.random.default_rng(number)
        matrix, centre = np.eye(2) + rng.normal(0, 0.05, (2, 2)), 48 + rng.uniform(-6, 6, 2)
        x, y = np.moveaxis((np.indices((96, 96))[::-1].T - centre) @ np.linalg.inv(matrix), -1, 0)
        image = map_coordinates(texture, [y.T + 80, x.T + 80], order=1) + rng.normal(0, 3, x.shape)
        return image.clip(0, 255).astype(np.uint8), MEAN @ matrix + centre

    return specimen


@pytest.fixture(scope="session")
def specimens(specimen):
    def specimens(numbers):
        images, shapes = zip(*map(specimen, numbers), strict=True)
        return images, np.array(shapes)

    return specimens


@pytest.fixture(scope="session")
def bam_model(specimens):
    return engine.train(*specimens(range(4)), schema=Schema("abcde"), method="sc-bam")


@pytest.fixture(scope="session")
def auto_model(specimens):
    """Both families, with a record of eight images on which two points were dragged."""
    placed = np.tile([True, False, True, False, False], (8, 1))
    model = engine.train(*specimens(range(2))).caught_up()
    return model.update(*specimens(range(2, 10)), placed=placed).caught_up()
