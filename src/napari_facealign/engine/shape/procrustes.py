"""The mean of a set of shapes, with position, size, rotation and handedness taken out."""

from typing import NamedTuple

import numpy as np

from ..runtime import Array
from .pose import fit_poses

ROUNDS = 5
PSEUDO_COUNT = 2  # shapes' worth of the median variance that each landmark is given
DAMPING = 0.5  # of the median variance, so that no landmark alone decides the pose
REFLECTED_MISFIT = 0.5  # a shape is a mirror image if that leaves under this share of its misfit
CLEAR_MISFIT = 0.25  # and if it fits at least this badly as it is
WRONG_MISFIT = 4  # times the median: a mistaken label, not a variation
ALIKE = 0.6  # of a shape's misfit: another shape this close to it is odd in the same way
FEWEST_TO_OUTVOTE = 4
MEDOID_CANDIDATES = 9


class MeanShape(NamedTuple):
    points: Array  # (K,) complex, shape units; 0 for a landmark that was never seen
    weights: Array  # (K,): how much each landmark counts when a pose is fitted
    reflected: Array  # (N,) bool: the shapes that are mirror images of the mean
    trusted: Array  # (N,) bool: False for grossly wrong shapes


def mean_shape(shapes: Array, *, may_reflect: bool, facing: Array | None = None) -> MeanShape:
    """From (N, K) shapes in pixels. The mean is turned to match `facing`, an earlier mean."""
    count, landmarks = shapes.shape
    reflected, trusted = np.zeros(count, bool), np.ones(count, bool)
    weights = np.ones(landmarks)
    sized = np.nanvar(shapes, axis=1) > 1e-12
    if not sized.any():
        return MeanShape(np.zeros(landmarks, complex), weights, reflected, trusted)

    shapes = shapes[sized]
    mean = _typical(shapes) if facing is None or not facing.any() else facing
    reference = mean = _normalised(mean)
    known = np.isfinite(mean) & (mean != 0)
    for _ in range(ROUNDS):
        shown = np.nan_to_num(mean)
        usable = weights * np.where(known, 1, 1e-6)
        aligned, misfit = _aligned(shown, shapes, usable)
        if may_reflect:
            mirrored, mirrored_misfit = _aligned(shown, -shapes.conj(), usable)
            flip = _better_mirrored(misfit, mirrored_misfit)
            aligned[flip], misfit[flip] = mirrored[flip], mirrored_misfit[flip]
            reflected[sized] = flip
        if len(shapes) >= FEWEST_TO_OUTVOTE:
            trusted[sized] = _believable(aligned, misfit, 1 if may_reflect else 2)
        aligned = aligned[trusted[sized]]
        seen = np.isfinite(aligned).sum(0)
        known = seen > 0
        mean = _normalised(np.where(known, np.nansum(aligned, 0) / np.maximum(seen, 1), np.nan))
        weights = _steadiness(np.nansum(abs(aligned - mean) ** 2, 0), seen)
    turn = np.exp(1j * np.angle(np.nansum(reference * mean.conj())))
    return MeanShape(np.nan_to_num(mean * turn), weights, reflected, trusted)


def is_reflected(mean: Array, shape: Array, weights: Array) -> bool:
    """Whether a (K,) shape is clearly a mirror image of the mean."""
    return bool(_better_mirrored(*_aligned(mean, np.array([shape, -shape.conj()]), weights)[1]))


def _better_mirrored(misfit: Array, mirrored_misfit: Array) -> Array:
    return np.asarray((mirrored_misfit < REFLECTED_MISFIT * misfit) & (misfit > CLEAR_MISFIT))


def _believable(aligned: Array, misfit: Array, witnesses: int) -> Array:
    """A very odd shape is a mistake, unless so many others are odd in the same way."""
    believable = misfit <= max(CLEAR_MISFIT, WRONG_MISFIT * np.median(misfit))
    for odd in np.flatnonzero(~believable):
        gaps = np.nansum(abs(aligned - aligned[odd]) ** 2, 1)
        shared = np.isfinite(aligned - aligned[odd]).sum(1)
        believable[odd] = (gaps < shared * (ALIKE * misfit[odd]) ** 2).sum() > witnesses
    return np.asarray(believable)


def _typical(shapes: Array) -> Array:
    """Among the first of the most complete shapes, the one that the others resemble most."""
    order = np.argsort(np.isnan(shapes).sum(1), kind="stable")
    candidates = shapes[order[:MEDOID_CANDIDATES]]
    misfits = [
        np.median(_aligned(np.nan_to_num(one), candidates, np.isfinite(one) + 1e-6)[1])
        for one in map(_normalised, candidates)
    ]
    # The first stays unless it is clearly worse, so the mean faces the way the first label does.
    return np.asarray(candidates[np.argmax(misfits <= 2 * np.min(misfits) + 1e-9)])


def _normalised(shape: Array) -> Array:
    return np.asarray((shape - np.nanmean(shape)) / max(np.nanstd(shape), 1e-9))


def _aligned(mean: Array, shapes: Array, weights: Array) -> tuple[Array, Array]:
    """The shapes in the mean's pose, and their RMS distances from it."""
    scales, shifts = fit_poses(mean, shapes, weights, 1)
    aligned = (shapes - shifts[:, None]) / scales[:, None]
    counted = np.isfinite(shapes) * weights
    return aligned, np.sqrt(np.nansum(counted * abs(aligned - mean) ** 2, 1) / counted.sum(1))


def _steadiness(scatter: Array, seen: Array) -> Array:
    typical = np.median(scatter[seen > 0] / seen[seen > 0])
    variance = (scatter + PSEUDO_COUNT * typical + 1e-4) / (seen + PSEUDO_COUNT)
    weights = np.where(seen > 0, 1 / (variance + DAMPING * np.median(variance)), 0)
    return np.asarray(weights / weights.max() + 1e-9)
