"""The one place where our (x, y) and napari's (row, column) are swapped."""

import numpy as np
from numpy.typing import ArrayLike

from ..labels import Points


def to_napari(xy: ArrayLike) -> Points:
    return np.array(xy, dtype=float)[..., ::-1].copy()


def from_napari(position: ArrayLike) -> Points:
    """Other layers may have given the viewer more axes. Ours are the last two."""
    return np.array(position, dtype=float)[..., :-3:-1].copy()
