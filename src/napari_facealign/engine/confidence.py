"""The chance that a proposed point needs no drag, calibrated on the user's own corrections."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .aligner import Estimate
from .asm.inference import Posterior
from .leaning import Correction, Leaning, drag_rates
from .memory import Id, Label
from .runtime import Array

# Log odds of a drag, from `clues` and the landmark's own record. These weights stand until
# the user's corrections outweigh them.
FIRST_WEIGHTS = (-1.4, 1.5, -0.75, -0.4, 0.4)
FIRST_WEIGHT_PRECISIONS = (4.0, 30.0, 30.0, 30.0, 8.0)
TYPICAL_SPREAD = 0.025  # shape units
TYPICAL_RESPONSE = 0.25
RECORD_PSEUDO_COUNT = 6  # images' worth of the overall drag rate that each landmark is given
MOST_TRIALS = 48
NEWTON_STEPS = 4
LEAST_CONFIDENCE = 1e-3


class Trial(NamedTuple):
    """How a model fared on an image just before it learned from it."""

    id: Id
    score: float
    clues: Array  # (K, len(FIRST_WEIGHTS))
    dragged: Array  # (K,): 1 or 0, and NaN where the label does not tell
    correction: Correction


@dataclass(frozen=True)
class Calibration:
    proneness: Array  # (K,) log odds of a drag, relative to the average landmark
    weights: Array = field(default_factory=lambda: np.array(FIRST_WEIGHTS))
    trials: tuple[Trial, ...] = ()

    @classmethod
    def learn(cls, labels: Sequence[Label], trials: Sequence[Trial]) -> Calibration:
        dragged = np.array([_dragged(label) for label in labels])
        drags, chances = np.nansum(dragged, 0), np.isfinite(dragged).sum(0)
        overall = (drags.sum() + 1) / (chances.sum() + 2)
        rates = drag_rates(drags, chances, overall, RECORD_PSEUDO_COUNT)
        trials = tuple(trials[-MOST_TRIALS:])
        return cls(logit(rates) - logit(overall), _regress(trials), trials)

    @cached_property
    def leaning(self) -> Leaning:
        dragged = np.reshape([trial.dragged for trial in self.trials], (-1, len(self.proneness)))
        return Leaning.learn([trial.correction for trial in self.trials], dragged)

    def trials_without(self, ids: Collection[Id]) -> list[Trial]:
        return [trial for trial in self.trials if trial.id not in ids]

    def trial(self, label: Label, hypothesis: Estimate) -> Trial:
        clues, dragged = self._clues(hypothesis, hypothesis.posterior), _dragged(label)
        correction = (
            self.leaning.correction(hypothesis, label.shape)
            if np.isfinite(dragged).any()
            else Correction.none(len(dragged))
        )
        return Trial(label.id, hypothesis.score, clues, dragged, correction)

    def confidence(self, hypothesis: Estimate, posterior: Posterior) -> Array:
        """(K,). It is 0 only for a landmark that no label has."""
        chance = expit(-self._clues(hypothesis, posterior) @ self.weights)
        return np.asarray(np.maximum(chance, LEAST_CONFIDENCE) * hypothesis.prior.shape_model.seen)

    def _clues(self, hypothesis: Estimate, posterior: Posterior) -> Array:
        found = np.log(hypothesis.found_at(posterior.shape) / TYPICAL_RESPONSE)
        spread = np.log((posterior.spread + 1e-3) / TYPICAL_SPREAD)
        ones = np.ones(len(found))
        return np.stack([ones, spread, found, ones * found.mean(), self.proneness], 1)


def _dragged(label: Label) -> Array:
    """A label whose points were all placed had no proposal, so it says nothing about drags."""
    visible = np.isfinite(label.shape)
    return np.where(visible & (label.placed != visible).any(), label.placed, np.nan)


def _regress(trials: Sequence[Trial]) -> Array:
    """Logistic regression with a Gaussian prior at the first weights."""
    weights = first = np.array(FIRST_WEIGHTS)
    if not trials:
        return weights
    dragged = np.concatenate([trial.dragged for trial in trials])
    told = np.isfinite(dragged)
    clues, dragged = np.concatenate([trial.clues for trial in trials])[told], dragged[told]
    precision = np.diag(FIRST_WEIGHT_PRECISIONS)
    for _ in range(NEWTON_STEPS):
        chance = expit(clues @ weights)
        # The floor on the curvature keeps a step from overshooting.
        curvature = (clues.T * np.maximum(chance * (1 - chance), 0.08)) @ clues + precision
        slope = clues.T @ (dragged - chance) - precision @ (weights - first)
        weights = weights + np.linalg.solve(curvature, slope)
    return weights
