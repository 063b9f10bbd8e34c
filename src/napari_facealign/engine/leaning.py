"""Leaning proposals the way that the user keeps dragging them.

Accepted points repeat the model's own errors, so the forests and the shape model are slow to
lose a bias. Only the drags show it, and they are applied here directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .aligner import Estimate
from .runtime import Array

# A drag shows only the large errors, so the gains are higher than plain averaging would have.
SHIFT_GAIN, STRETCH_GAIN = 0.8, 2.0
HALF_TRUSTED_LABELS = 10
MOST_STRETCH = 0.2  # and never under 0: a pull toward the mean would bias a study of shape
LONGEST = 0.15  # shape units: a longer miss or departure counts as this long


class Correction(NamedTuple):
    """What the user changed in one proposal. Both are (K,) complex, in shape units."""

    misses: Array  # from the proposal to the label
    departures: Array  # from the mean shape to the proposal

    @classmethod
    def none(cls, landmarks: int) -> "Correction":
        return cls(np.zeros(landmarks, complex), np.zeros(landmarks, complex))


class Leaning(NamedTuple):
    shifts: Array  # (K,) complex, shape units
    stretch: float  # of departures from the mean, which accepting proposals tends to shrink

    @classmethod
    def learn(cls, corrections: Sequence[Correction], landmarks: int) -> "Leaning":
        misses, departures = np.stack([Correction.none(landmarks), *corrections], 1)
        count = len(corrections)
        slope = np.vdot(departures, misses).real / (np.vdot(departures, departures).real + 1e-9)
        stretch = STRETCH_GAIN * slope * count / (count + HALF_TRUSTED_LABELS)
        shifts = SHIFT_GAIN * misses.sum(0) / (count + HALF_TRUSTED_LABELS)
        return cls(shifts, float(np.clip(stretch, 0, MOST_STRETCH)))

    def moves(self, estimate: Estimate) -> Array:
        """(K,): what to add to the estimate's shape."""
        return np.asarray(self.shifts + self.stretch * _departures(estimate))

    def correction(self, estimate: Estimate, label: Array) -> Correction:
        """How a (K,) label in image pixels differs from the leaning estimate."""
        misses = estimate.from_image(label) - estimate.posterior.shape - self.moves(estimate)
        if np.nanmedian(abs(misses)) > LONGEST:
            return Correction.none(len(label))  # one of the two is grossly wrong
        departures = _departures(estimate) * np.isfinite(label)
        return Correction(_shortened(np.nan_to_num(misses)), departures)


def _departures(estimate: Estimate) -> Array:
    model, shape = estimate.prior.shape_model, estimate.posterior.shape
    return _shortened(shape - model.pose_of(shape)(model.mean))


def _shortened(moves: Array) -> Array:
    return np.asarray(moves / np.maximum(1, abs(moves) / LONGEST))
