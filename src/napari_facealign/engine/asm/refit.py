"""Moving the free landmarks once some are pinned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from ..runtime import Array
from ..shape import to_complex, to_xy
from .cascade import Hypothesis
from .inference import Posterior, doubted, infer, precision_root
from .sites import whiten

ROUNDS = 1
INFERENCE_SHARE = 0.45  # the rest goes to spreading the pins' corrections over the proposal
PIN_SD = 0.017  # shape units of a correction that concern that landmark alone,
PIN_SHARE = 0.14  # plus this share of a posterior variance
OWN_POWER = 0.4  # which lies this far from the mean one toward the landmark's own
PRONE_POWER = 0.3  # PIN_SD grows with the odds of a drag: a vague landmark says less of others
PINNED_DOUBT = 0.1
MAP_DOUBT = 3.0  # times a site's variance: neighbouring maps err together, and seem too sure

# A needless move can put a good point wrong, so doubtful moves are cut short.
FEW_LANDMARKS = 5  # at this many one pin's moves are halved: it may be a slip, and not the pose
SLIGHT_MOVE = 0.04  # shape units, a unit or more from every pin: a move this small is halved


@dataclass(frozen=True)
class Refitter:
    """Fits around any set of pins from one hypothesis's maps, whatever order they came in."""

    hypothesis: Hypothesis
    proneness: Array  # (K,) log odds of a drag, relative to the average landmark

    def refit(self, pins: Array) -> Posterior:
        """`pins` is (K,) complex in shape units, NaN where a landmark is free."""
        hypothesis, known = self.hypothesis, np.repeat(np.isfinite(pins), 2)
        prior, start = hypothesis.prior, hypothesis.posterior.shape
        pin_sd = PIN_SD * np.repeat(np.exp(PRONE_POWER * self.proneness), 2)
        inferred = infer(prior, hypothesis.likelihood, self._sites, pins, ROUNDS, pin_sd)

        root = self._error_root
        variances = (root**2).sum(1)
        unsure = variances.mean() ** (1 - OWN_POWER) * variances[known] ** OWN_POWER
        own = prior.shape_model.own_variance[known] * 0.7 + PIN_SHARE * unsure
        among_pins = root[known] @ root[known].T + np.diag(own)
        pull = np.linalg.solve(among_pins, to_xy(pins - start).ravel()[known])
        spread = start + to_complex((root @ (pull @ root[known])).reshape(-1, 2))
        moves = spread + INFERENCE_SHARE * (inferred.shape - spread) - start
        return inferred._replace(shape=start + _cautious(moves, start, np.isfinite(pins)))

    @cached_property
    def _sites(self) -> Array:
        """The hypothesis's sites, with any pins that it was made around let go."""
        posterior = self.hypothesis.posterior
        weak = self.hypothesis.prior.weak_sites(posterior.shape, PINNED_DOUBT)
        return np.where(posterior.sites[:, 2:3] > 0, posterior.sites, weak)

    @cached_property
    def _error_root(self) -> Array:
        """(2K, M): times its transpose, how the proposal's errors go together."""
        prior = self.hypothesis.prior
        model, modes = prior.shape_model, prior.all_modes
        sites = doubted(self._sites, MAP_DOUBT)
        design, _, _ = whiten(sites, model.own_variance, model.mean, modes)
        return np.asarray(blas.dtrsm(1.0, precision_root(design), modes.T, lower=1).T)


def _cautious(moves: Array, shape: Array, pinned: Array) -> Array:
    moves = moves / (1 + (FEW_LANDMARKS / (len(shape) * max(1, pinned.sum()))) ** 2)
    slight = SLIGHT_MOVE * abs(shape[:, None] - shape[pinned]).min(1, initial=1)
    return np.asarray(moves * abs(moves) ** 2 / (abs(moves) ** 2 + slight**2 + 1e-12))
