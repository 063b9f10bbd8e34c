"""Leaning proposals the way that the user keeps dragging them.

Accepted points repeat the model's own errors, so the forests and the shape model are slow to
lose a bias. Only the drags show it, and they are applied here directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .aligner import Estimate
from .runtime import Array

SHIFT_GAIN = 0.42  # of the bias that the drags suggest, since the forests learn from them too
STRETCH_GAIN = 2.75  # over 1, since a drag shows only the large errors
SHIFT_DOUBT = 2.8  # in exact labels: a shift is half trusted once the drags tell this much
HALF_TRUSTED_LABELS = 10  # for the stretch
RATE_PSEUDO_COUNT = 4  # labels' worth of the overall drag rate that each landmark is given
SHORT_DRAG = 0.3  # the quantile of the drags' lengths that stands for the user's tolerance
TELLING_DRAG = 1.5  # times that length: a longer miss is a blunder, and says no more about bias
REFITTED_WEIGHT = 0.7  # of a miss that nobody dragged
MOST_STRETCH = 0.2  # and never under 0: a pull toward the mean would bias a study of shape
LONGEST = 0.15  # shape units: a longer miss or departure counts as this long


class Correction(NamedTuple):
    """What the user changed in one proposal. Both are (K,) complex, in shape units."""

    misses: Array  # from the proposal to the label
    departures: Array  # from the mean shape to the proposal

    @classmethod
    def none(cls, landmarks: int) -> Correction:
        return cls(np.zeros(landmarks, complex), np.zeros(landmarks, complex))


class Leaning(NamedTuple):
    shifts: Array  # (K,) complex, shape units
    stretch: float  # of departures from the mean, which accepting proposals tends to shrink

    @classmethod
    def learn(cls, corrections: Sequence[Correction], dragged: Array) -> Leaning:
        """`dragged` is (N, K): 1 or 0, and NaN where a correction does not tell."""
        none = Correction.none(dragged.shape[1])
        misses, departures = np.stack([none, *corrections], 1)[:, 1:]
        told = np.isfinite(dragged) & (misses != 0)
        drags, count = told & (dragged == 1), len(corrections)
        if not drags.any():
            return cls(none.misses, 0.0)
        longest = TELLING_DRAG * np.quantile(abs(misses[drags]), SHORT_DRAG)
        misses = _shortened(misses, longest) * np.where(drags, 1, REFITTED_WEIGHT)
        slope = np.vdot(departures, misses).real / (np.vdot(departures, departures).real + 1e-9)
        stretch = STRETCH_GAIN * slope * count / (count + HALF_TRUSTED_LABELS)
        shifts = SHIFT_GAIN * misses.sum(0) / (_information(drags, told) + SHIFT_DOUBT)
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


def drag_rates(drags: Array, chances: Array, overall: float, pseudo_count: int) -> Array:
    """(K,): each landmark's rate, as if it had also had so many chances at the overall one."""
    return np.asarray((drags + pseudo_count * overall) / (chances + pseudo_count))


def _information(drags: Array, told: Array) -> Array:
    """(K,): how many exact labels these (N, K) drags are worth.

    Seeing only the share p of round Gaussian errors that are longest keeps p (1 - ln p) of the
    Fisher information about their mean.
    """
    chances = told.sum(0)
    rates = drag_rates(drags.sum(0), chances, drags.sum() / told.sum(), RATE_PSEUDO_COUNT)
    return np.asarray(chances * rates * (1 - np.log(rates)))


def _departures(estimate: Estimate) -> Array:
    model, shape = estimate.prior.shape_model, estimate.posterior.shape
    return _shortened(shape - model.pose_of(shape)(model.mean))


def _shortened(moves: Array, longest: float = LONGEST) -> Array:
    return np.asarray(moves / np.maximum(1, abs(moves) / longest))
