from typing import NamedTuple

import numpy as np
import pytest
from scipy import ndimage

import napari_facealign as fa

# An object with no symmetry: one spot of its own size and shade at each landmark.
LAYOUT = np.array([-1.2 - 0.5j, -0.1 - 0.9j, 1.1 - 0.4j, 0.2, 0.9 + 0.7j, -0.8 + 0.6j])
SPOTS = [(0.16, 110), (0.1, -100), (0.2, -90), (0.09, 120), (0.13, 100), (0.12, -110)]


class Specimen(NamedTuple):
    image: np.ndarray
    points: np.ndarray

    def error(self, fit):
        """The mean distance from the truth, as a share of the radius."""
        distances = np.linalg.norm(fit.points - self.points, axis=1)
        return distances.mean() / np.sqrt(self.points.var(0).sum())


def draw(seed, *, centre=None, degrees=None, radius=None, reflected=False, size=(150, 190)):
    rng = np.random.default_rng(seed)
    centre = complex(*(centre or rng.uniform((75, 62), (115, 88))))
    degrees = rng.uniform(-8, 8) if degrees is None else degrees
    scale = (radius or rng.uniform(28, 33)) * np.exp(1j * np.radians(degrees))
    layout = LAYOUT + rng.normal(0, 0.035, (6, 2)) @ [1, 1j]
    y, x = np.indices(size)
    places = (x + 1j * y - centre) / scale
    if reflected:
        places = -places.conj()
    image = 90 + 70 * ndimage.gaussian_filter(rng.normal(size=size), 3)
    image += 45 * (np.hypot(places.real / 1.7, places.imag / 1.3) < 1)
    for point, (width, shade) in zip(layout, SPOTS, strict=True):
        image += shade * np.exp(-(abs(places - point) ** 2) / (2 * width**2))
    points = centre + scale * (-layout.conj() if reflected else layout)
    return Specimen(image.clip(0, 255).astype(np.uint8), np.c_[points.real, points.imag])


@pytest.fixture(scope="session")
def specimen():
    """`specimen(seed, ...)` draws a synthetic object whose landmarks are known exactly."""
    return draw


@pytest.fixture(scope="session")
def learn():
    """`learn(specimens, ...)` trains an ASM."""

    def train(specimens, **options):
        images, shapes = zip(*specimens, strict=True)
        return fa.train(images, shapes, **{"method": "asm", **options})

    return train


@pytest.fixture(scope="session")
def model(learn):
    """Trained on specimens 0 to 4, which are also its ids."""
    return learn(map(draw, range(5)))
