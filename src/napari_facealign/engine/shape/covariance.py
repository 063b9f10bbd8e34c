"""How landmarks vary together, estimated from far fewer shapes than there are coordinates.

The sample covariance alone allows only the few shapes seen. So it is mixed with copies of
itself that fade with distance, which let parts vary apart, and with smooth fields.
"""

import numpy as np
from numpy import float32

from ..runtime import Array
from .pose import to_xy

SAMPLE_SHARE = 0.5
TAPERS = ((0.6, 0.3), (0.2, 0.08))  # length in shape units, and share
FIELDS = ((0.8, 0.1), (0.3, 0.08), (0.12, 0.03), (1e-6, 0.03))
PSEUDO_COUNT = 3  # shapes' worth of the median variance that each coordinate is given

# Variation that the labels have not shown yet. Its variance falls as 1 / labels.
UNSEEN_SD = 0.12
UNSEEN_FIELDS = ((0.5, 1.0), (0.15, 0.1), (1e-6, 0.02))


def pose_modes(mean: Array) -> Array:
    """(2K, 4): how the mean moves when it is scaled, turned and shifted."""
    ones = np.ones_like(mean)
    return to_xy(np.array([mean, 1j * mean, ones, 1j * ones])).reshape(4, -1).T


def estimate(mean: Array, residuals: Array, labels: int) -> Array:
    """(2K, 2K) from (N, K) residuals, NaN where missing, that come from `labels` images."""
    distances = (abs(mean[:, None] - mean) ** 2).astype(float32)
    seen = np.repeat(np.isfinite(residuals).sum(0), 2)
    scaled = np.nan_to_num(to_xy(residuals)).reshape(len(residuals), -1) / np.sqrt(
        np.maximum(seen - 1, 1)
    )
    sample = scaled.T @ scaled
    variance = sample.diagonal()
    sd = np.sqrt((seen * variance + PSEUDO_COUNT * np.median(variance)) / (seen + PSEUDO_COUNT))
    same_axis = np.eye(2, dtype=float32)
    return np.asarray(
        sample * np.kron(SAMPLE_SHARE + _closeness(distances, TAPERS), np.ones_like(same_axis))
        + np.outer(sd, sd) * np.kron(_closeness(distances, FIELDS), same_axis)
        + UNSEEN_SD**2 / labels * np.kron(_closeness(distances, UNSEEN_FIELDS), same_axis),
        float32,
    )


def _closeness(squared_distances: Array, kernels: tuple[tuple[float, float], ...]) -> Array:
    """A weighted sum of Gaussian kernels."""
    total = np.zeros_like(squared_distances)
    for length, share in kernels:
        total += share * np.exp(-np.minimum(squared_distances / (2 * length**2), 30))
    return total
