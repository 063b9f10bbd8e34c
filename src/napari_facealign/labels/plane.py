"""Points as complex numbers x + iy, where turning and scaling are one multiplication."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_complex(xy: Any) -> NDArray[Any]:
    """(..., 2) real to (...) complex, as a copy."""
    return np.array(xy, float, order="C").view(complex)[..., 0]


def to_xy(points: NDArray[Any]) -> NDArray[Any]:
    """(...) complex to (..., 2) real, as a copy."""
    return np.array(points, complex, order="C")[..., None].view(float)
