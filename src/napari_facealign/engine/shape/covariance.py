"""How landmarks vary together, estimated from far fewer shapes than there are coordinates.

The sample covariance alone allows only the few shapes seen. So smooth deformations are added to
it: they rule at first, and fade as labels come in. Lengths are in shape units.
"""

import numpy as np
from numpy import float32

from ...labels.plane import to_xy
from ..runtime import Array
from .procrustes import MeanShape

# Kinds of smooth deformation, as a length and the variance that they have with one label.
BROAD = (1.0, 0.056)  # scaled by how much the labels vary
BROAD_ALONG_OUTLINES = (1.0, 0.010)
LOCAL = ((0.5, 0.022), (0.2, 0.009))  # alike on both sides of a symmetric object
LOCAL_ALONG_OUTLINES = (0.4, 0.015)

SAMPLE_SHARE = 0.8  # the sample's variance includes the labels' own noise
HALF_TRUSTED_LABELS = 10  # with few labels the forests are weak too, so the prior stays tight
ROAMING_SD = 0.12  # beyond this, as for a paw or a tail, the sample counts in full from the start
TYPICAL_SD = 0.07  # of a coordinate, until the labels say otherwise
TYPICAL_SD_LABELS = 3
JUMP = 2.5  # times the median step from one landmark to the next: the start of another outline
JUMP_STRETCH = 3


def pose_modes(mean: Array) -> Array:
    """(2K, 4): how the mean moves when it is scaled, turned and shifted."""
    ones = np.ones_like(mean)
    return to_xy(np.array([mean, 1j * mean, ones, 1j * ones])).reshape(4, -1).T


def estimate(average: MeanShape, residuals: Array, labels: int, mirror_order: Array) -> Array:
    """(2K, 2K) from (N, K) residuals, NaN where missing, that come from `labels` images."""
    mean, seen = average.points, np.repeat(np.isfinite(residuals).sum(0), 2)
    scaled = np.nan_to_num(to_xy(residuals)).reshape(len(residuals), -1)
    scaled /= np.sqrt(np.maximum(seen - 1, 1))
    sample = scaled.T @ scaled
    typical = np.median(sample.diagonal()) / TYPICAL_SD**2
    looseness = (labels * typical + TYPICAL_SD_LABELS) / (labels + TYPICAL_SD_LABELS)

    apart, along = abs(mean[:, None] - mean), _apart_along_outlines(mean)
    broad = BROAD[1] * np.exp(-apart / BROAD[0]) + _bell(along, *BROAD_ALONG_OUTLINES)
    local = _bell(along, *LOCAL_ALONG_OUTLINES) + sum(_bell(apart, *kind) for kind in LOCAL)
    smooth = _on_both_axes(looseness * broad) + _symmetric(_on_both_axes(local), mean, mirror_order)
    trust = SAMPLE_SHARE * labels / (labels + HALF_TRUSTED_LABELS)
    roaming = np.sqrt(1 - ROAMING_SD**2 / np.maximum(sample.diagonal(), ROAMING_SD**2))
    total = sample * (trust + (1 - trust) * np.outer(roaming, roaming))
    total += smooth / (labels + HALF_TRUSTED_LABELS)
    return np.asarray(_without_pose(total, mean, average.weights), float32)


def _bell(distances: Array, length: float, variance: float) -> Array:
    return np.asarray(variance * np.exp(-np.minimum((distances / length) ** 2 / 2, 30)))


def _on_both_axes(covariance: Array) -> Array:
    both = np.zeros((2 * len(covariance),) * 2)
    both[::2, ::2] = both[1::2, 1::2] = covariance
    return both


def _apart_along_outlines(mean: Array) -> Array:
    """(K, K) distances along the path through the landmarks, as outlines are listed in order."""
    steps = abs(np.diff(mean))
    if len(steps):
        steps = np.where(steps > JUMP * np.median(steps), JUMP_STRETCH * steps, steps)
    path = np.r_[0, np.cumsum(steps)]
    return np.asarray(abs(path[:, None] - path))


def _symmetric(covariance: Array, mean: Array, order: Array) -> Array:
    """The covariance of the same deformations, each added to its own mirror image."""
    if (order == np.arange(len(order))).all():
        return covariance
    axis = np.exp(1j * np.angle(np.sum(mean * mean[order])))  # mirroring is z -> axis * conj(z)
    for _ in range(2):
        moves = np.ascontiguousarray(covariance.T).view(complex)
        both = (moves + axis * moves[:, order].conj()) * np.sqrt(0.5)
        covariance = np.ascontiguousarray(both).view(float)
    return covariance


def _without_pose(covariance: Array, mean: Array, weights: Array) -> Array:
    """Weighted as poses are fitted, or a part that roams would seem to shake all the others."""
    modes, roots = pose_modes(mean), np.repeat(np.sqrt(weights), 2)
    inverse = np.linalg.pinv(modes * roots[:, None]) * roots
    for _ in range(2):
        covariance = (covariance - modes @ (inverse @ covariance)).T
    return covariance
