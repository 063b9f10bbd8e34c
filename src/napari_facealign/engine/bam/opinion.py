"""BAM's say in what the ASM has found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ..aligner import Estimate
from ..asm.inference import Posterior
from ..fit import Guide
from ..runtime import Array, serial_blas
from .cascade import Bam
from .level import Level
from .record import Record
from .summit import Summit

ITERATIONS = 6
JUDGING_LEVEL = 1  # fine enough to tell objects apart, and still quick
AGREEMENT = 0.02  # shape units within which two points are as good as the same


def verdict(bam: Bam, rival: Estimate) -> float:
    """BAM's score of an estimate, left exactly where it is."""
    return _climb(bam.stages[: JUDGING_LEVEL + 1][-1], rival, 0).score


@dataclass(frozen=True)
class SecondLook:
    """A short ascent from the ASM's points, made only when something asks for it."""

    bam: Bam
    record: Record
    first: Guide

    def guide(self) -> Guide:
        """The ASM's guide, changed as far as the record warrants."""
        guide = self.first
        if self.record.opinion_weights.any():
            guide = guide._replace(confidence=self._confidence)
        if self.record.share:
            posterior = self._blended(guide.posterior, self.summit.shape)
            guide = guide._replace(posterior=posterior, refit=self._refit)
        return guide

    @cached_property
    def summit(self) -> Summit:
        with serial_blas():
            return _climb(self.bam.stages[-1], self.first.estimate, ITERATIONS)

    @cached_property
    def opinions(self) -> Array:
        """(K, 2): how far BAM would move each point, and how little it likes it there."""
        estimate = self.first.estimate
        distances = abs(self.summit.shape - estimate.shape) / estimate.pose.size
        return np.asarray(np.c_[np.log(distances + AGREEMENT), -np.log(self.summit.chances)])

    def _confidence(self, posterior: Posterior) -> Array:
        weights = self.record.opinion_weights
        doubt = weights[0] + self.opinions @ weights[1:]
        return np.asarray(expit(logit(self.first.confidence(posterior)) - doubt))

    def _refit(self, pins: Array) -> Posterior:
        summit = self.summit
        second = summit.refit(summit.pose.inverse(self.first.estimate.pose(pins)))
        return self._blended(self.first.refit(pins), summit.pose(second.shape))

    def _blended(self, posterior: Posterior, second: Array) -> Posterior:
        move = self.first.estimate.pose.inverse(second) - posterior.shape
        return posterior._replace(shape=posterior.shape + self.record.share * move)


def _climb(level: Level, estimate: Estimate, most: int) -> Summit:
    # BAM may lag behind the ASM by some labels, so it has a mean shape of its own.
    pose = level.space.model.pose_of(estimate.shape, estimate.pose.scale)
    return Summit.climb(level, estimate.pyramid, pose, estimate.shape, most)
