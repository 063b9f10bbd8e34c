"""Where an ascent ended, and moving on from there once some landmarks are pinned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..aligner import InImage
from ..asm.inference import Posterior, Prior, round_sites
from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose
from .ascent import Matrix
from .level import Level

SCORE_FLOOR = 0.05
REFIT_ITERATIONS = 6
REFIT_FIRMNESS = 0.3
CLIMB_SHARE = 0.5  # of a refit; the rest only carries the pins' corrections to their neighbours


@dataclass(frozen=True)
class Summit(InImage):
    pyramid: Pyramid
    pose: Pose  # of the latest frame, in the pyramid's pixels
    level: Level
    pixels: Array  # of that frame
    vector: Array
    centre: Array  # of the shape prior
    chances: Array  # (K,)
    scores: tuple[float, ...]  # each level's mean log chance
    iterations: int  # of all the levels

    @classmethod
    def climb(
        cls,
        level: Level,
        pyramid: Pyramid,
        pose: Pose,
        start: Array,
        most: int,
        pins: Array | None = None,
        previous: Summit | None = None,
    ) -> Summit:
        """At `most` so many steps from a (K,) shape near `pose`. Pins are in the image's pixels."""
        space, pixels, steps = level.space, level.cut(pyramid, pose), None
        vector = space.vectors(pose.inverse(start))
        centre = previous.centre if previous else level.settings.start_trust * vector
        if pins is not None and np.isfinite(pins).any():
            pinned = space.vectors(pose.inverse(pyramid.reflect(pins)))
            steps = level.steps(np.where(np.isnan(pinned), 1, np.inf))
            vector = space.following(steps, vector, pinned)
        vector, found, iterations = level.ascend(pixels, vector, most, centre, steps)
        chances = level.chances(found) + SCORE_FLOOR
        scores: tuple[float, ...] = (float(np.log(chances[space.model.seen]).mean()),)
        if previous:
            scores, iterations = previous.scores + scores, previous.iterations + iterations
        return cls(pyramid, pose, level, pixels, vector, centre, chances, scores, iterations)

    @property
    def prior(self) -> Prior:
        return self.level.space.prior

    @property
    def score(self) -> float:
        return sum(self.scores) / len(self.scores)

    @cached_property
    def posterior(self) -> Posterior:
        return self._posterior(self.vector, self.level.steps(self._firmness))

    @cached_property
    def shape(self) -> Array:
        """In the pyramid's pixels."""
        return self.pose(self.level.space.shape(self.vector))

    def found_at(self, shape: Array) -> Array:
        """(K,) chances at a shape in shape units."""
        level = self.level
        return level.chances(level.scores(self.pixels, level.space.vectors(shape))) + SCORE_FLOOR

    def refit(self, pins: Array) -> Posterior:
        """`pins` is (K,) complex in shape units, NaN where a landmark is free."""
        level, pinned = self.level, self.level.space.vectors(pins)
        steps = level.steps(np.where(np.isnan(pinned), self._firmness, np.inf))
        carried = level.space.following(steps, self.vector, pinned)
        climbed, _, _ = level.ascend(self.pixels, carried, REFIT_ITERATIONS, self.centre, steps)
        return self._posterior(carried + CLIMB_SHARE * (climbed - carried), steps)

    @property
    def _firmness(self) -> Array:
        return np.repeat(REFIT_FIRMNESS * self.chances, 2)

    def _posterior(self, vector: Array, covariance: Matrix) -> Posterior:
        variance = (covariance.diagonal + (covariance.rows**2).sum(0)).reshape(-1, 2).sum(1)
        shape = self.level.space.shape(vector)
        return Posterior(shape, np.sqrt(variance), round_sites(shape, variance / 2))
