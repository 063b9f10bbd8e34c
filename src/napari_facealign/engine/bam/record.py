"""How each family fared on the labels just before it learned them, and the say that this earns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from ..memory import Id
from ..runtime import Array

MOST_CONTESTS = 40
FEWEST_CONTESTS = 6  # before BAM has any say
PROOF = 2.5  # standard errors by which a change must have helped
LOST = 0.2  # shape units: larger errors count no more
SHARES = (0.25, 0.5, 0.75)
LEAST_GAIN = 0.1  # of the ASM's squared error, for a second look to be worth its time
OPINIONS = 2
OPINION_PRECISION = 4.0  # of the prior that BAM's opinions say nothing

ASM, BAM, SECOND_LOOK = range(3)


class Contest(NamedTuple):
    id: Id
    errors: Array  # (3, K) complex, shape units, NaN where missing: ASM, BAM and SECOND_LOOK
    odds: Array  # (K,) log odds of a drag, by the ASM alone
    opinions: Array  # (K, OPINIONS) of BAM about the ASM's points
    dragged: Array  # (K,): 1 or 0, and NaN where the label does not tell


@dataclass(frozen=True)
class Record:
    contests: tuple[Contest, ...] = ()

    @property
    def ids(self) -> set[Id]:
        return {contest.id for contest in self.contests}

    def followed_by(self, contests: Sequence[Contest]) -> Record:
        return Record((*self.contests, *contests)[-MOST_CONTESTS:])

    def without(self, ids: Collection[Id]) -> Record:
        return Record(tuple(contest for contest in self.contests if contest.id not in ids))

    def errors(self, family: int) -> Array:
        """The mean distance from the label on each image, in shape units."""
        return np.array([np.nanmean(abs(contest.errors[family])) for contest in self.contests])

    @cached_property
    def bam_leads(self) -> bool:
        """Whether BAM has clearly been the better proposer."""
        return _proven(np.minimum(self.errors(ASM), LOST) - np.minimum(self.errors(BAM), LOST))

    @cached_property
    def share(self) -> float:
        """How far the ASM's points should move toward BAM's second look at them."""
        if len(self.contests) < FEWEST_CONTESTS:
            return 0.0
        asm, _, second = np.stack([contest.errors for contest in self.contests], 1)

        def losses(share: float) -> Array:
            errors = np.minimum(abs(asm + share * (second - asm)), LOST)
            return np.asarray(np.nanmean(errors**2, 1))

        best = min(SHARES, key=lambda share: losses(share).sum())
        return best if _proven((1 - LEAST_GAIN) * losses(0) - losses(best)) else 0.0

    @cached_property
    def authority(self) -> float:
        """The weight of BAM's score beside the ASM's, when rival estimates are compared."""
        if len(self.contests) < FEWEST_CONTESTS:
            return 0.0
        asm, bam = (np.median(self.errors(family)) ** 2 + 1e-9 for family in (ASM, BAM))
        return float(asm / (asm + bam))

    @cached_property
    def opinion_weights(self) -> Array:
        """(1 + OPINIONS,): what BAM's opinions add to the ASM's log odds of a drag."""
        told = [contest for contest in self.contests if np.isfinite(contest.dragged).any()]
        if len(told) < FEWEST_CONTESTS:
            return np.zeros(1 + OPINIONS)
        _, _, *columns = zip(*told, strict=True)
        odds, opinions, dragged = map(np.array, columns)
        known, signs = np.isfinite(dragged), 1 - 2 * np.nan_to_num(dragged)
        centre = opinions[known].mean(0)

        def losses(weights: Array) -> Array:
            misfits = np.logaddexp(0, signs * (odds + (opinions - centre) @ weights))
            return np.asarray((known * misfits).sum(1))

        silent = np.zeros(OPINIONS)
        weights = scipy.optimize.minimize(
            lambda w: losses(w).sum() + OPINION_PRECISION * w @ w / 2, silent
        ).x
        proven = _proven(losses(silent) - losses(weights))
        return np.asarray(np.r_[-centre @ weights, weights] * proven)


def _proven(gains: Array) -> bool:
    count = len(gains)
    return count >= FEWEST_CONTESTS and bool(gains.mean() * count**0.5 > PROOF * gains.std(ddof=1))
