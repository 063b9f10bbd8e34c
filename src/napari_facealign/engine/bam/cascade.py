"""The levels in sequence: learning them, and climbing them one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..asm.inference import Prior
from ..lesson import Lesson
from ..pixels.pyramid import Pyramid
from ..runtime import Array, parallel_map
from ..shape import Pose
from .level import Level
from .score import Classifiers
from .settings import Settings
from .space import Space
from .summit import Summit
from .training import improved

FEWEST_ROUNDS, MOST_ROUNDS = 8, 48  # of boosting, for each landmark
FIRST_SHARE = 0.6  # of the rounds, before any hard negatives can be found
RENEWAL = 1.5  # an update replaces this many times the new labels' share of the classifiers,
LEAST_RENEWAL = 0.4  # and at least this share
MOST_ENLARGEMENT = 1.2  # of the images, by the finest level


@dataclass(frozen=True)
class Bam:
    stages: tuple[Level, ...]
    inherited: int = 0  # the first rounds, which came from a file and cannot be boosted again

    @property
    def prior(self) -> Prior:
        return self.stages[0].space.prior

    @classmethod
    def learn(
        cls,
        lesson: Lesson,
        space: Space,
        settings: Settings,
        seed: Sequence[int],
        previous: Bam | None,
    ) -> Bam:
        """Boost on from `previous`, whose oldest weak classifiers make way for the new."""
        parts, rounds = 1, settings.classifiers
        if settings.by_landmark:
            parts = len(space.opposite)
            rounds = int(np.clip(rounds / parts, FEWEST_ROUNDS, MOST_ROUNDS))
        olds = previous.stages if previous else ()
        resolutions = _resolutions(settings, lesson)
        inherited = min(previous.inherited, rounds) if previous else 0
        if inherited:
            # New classifiers get no more say than their share of the labels.
            rounds = int(np.ceil(rounds * lesson.cropped_share))
            resolutions = [old.resolution for old in olds]
        share = float(np.clip(RENEWAL * lesson.novelty, LEAST_RENEWAL, 1))
        frames = int(np.clip(len(lesson.new_views), settings.frames, 2 * settings.frames))

        def learn_level(index: int) -> Level:
            rng = np.random.default_rng([*seed, index])
            old = olds[index].classifiers if index < len(olds) else Classifiers.none(parts)
            level = Level(space, settings, resolutions[index], old)
            if not old.rounds:
                first = round(FIRST_SHARE * rounds)
                level = improved(level, lesson.views(rng, frames), np.r_[:0], first, rng)
            had = level.classifiers.rounds
            own = had - previous.inherited if previous and old.rounds else had
            kept = min(own, int((1 - share) * rounds)) if old.rounds else own
            views = lesson.views(rng, frames, 1 - kept / rounds)
            return improved(level, views, np.r_[:inherited, had - kept : had], rounds - kept, rng)

        # The finest level is the longest job, so it starts first.
        levels = parallel_map(learn_level, reversed(range(len(resolutions))))
        return cls(tuple(reversed(levels)), inherited)

    def begin(self, pyramid: Pyramid, pose: Pose, start: Array, pins: Array) -> Summit:
        """The first level, from a (K,) shape near `pose`. Pins are in the image's own pixels."""
        level = self.stages[0]
        return Summit.climb(level, pyramid, pose, start, level.settings.iterations, pins)

    def advance(self, summit: Summit, pins: Array) -> Summit:
        """The next level."""
        level = self.stages[len(summit.scores)]
        start = summit.pyramid, summit.fitted_pose, summit.shape
        return Summit.climb(level, *start, level.settings.iterations, pins, summit)


def _resolutions(settings: Settings, lesson: Lesson) -> list[int]:
    *coarser, finest = settings.resolutions
    is_whole = not coarser or lesson.suits_finest(finest / MOST_ENLARGEMENT)
    return [*coarser, finest] if is_whole else coarser
