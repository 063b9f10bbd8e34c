"""Everything that a model has learned, and one round of learning more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .aligner import Aligner
from .asm.cascade import Cascade
from .asm.settings import Settings
from .confidence import Calibration, Trial
from .leaning import Correction
from .lesson import Lesson
from .locator.locator import Locator
from .memory import Label
from .pixels.pyramid import Pyramid
from .runtime import parallel_map
from .search import Judge, Search
from .shape import ShapeModel

RENEWAL = 1.5  # an update replaces this many times the new labels' share of the trees,
RENEWAL_PER_LABEL = 0.15  # or this share for each, since a batch may take longer,
LEAST_RENEWAL = 1 / 6  # and at least this share
TRIALS_PER_UPDATE = 8
FEWEST_JUDGED, JUDGED_TRIALS = 3, 9  # the latest trials tell what score to expect
FEWEST_TO_SPARE = 8


@dataclass(frozen=True)
class Knowledge:
    cascade: Cascade
    locator: Locator
    calibration: Calibration

    @property
    def shape_model(self) -> ShapeModel:
        return self.cascade.prior.shape_model

    @classmethod
    def learn(
        cls,
        lesson: Lesson,
        settings: Settings,
        seed: Sequence[int],
        previous: Knowledge | None,
        trials: Sequence[Trial],
    ) -> Knowledge:
        """Build on `previous`, which is first tried out on the newest labels."""
        if previous is None:
            return cls._learn_afresh(lesson, settings, seed, trials)
        wanted = max(RENEWAL * lesson.novelty, RENEWAL_PER_LABEL * len(lesson.new))
        share = float(np.clip(wanted, LEAST_RENEWAL, 1))
        unseen = [label for label in lesson.labels if label.crop and label.id in lesson.new]
        jobs: list[Callable[[], Any]] = [
            lambda: Cascade.learn(lesson, _shapes(lesson), settings, seed, previous.cascade, share),
            lambda: Locator.learn(lesson, np.random.default_rng(seed), previous.locator),
            *(partial(previous._try_out, label) for label in unseen[-TRIALS_PER_UPDATE:]),
        ]
        cascade, locator, *latest = parallel_map(lambda job: job(), jobs)
        return cls(cascade, locator, Calibration.learn(lesson.labels, [*trials, *latest]))

    @classmethod
    def _learn_afresh(
        cls, lesson: Lesson, settings: Settings, seed: Sequence[int], trials: Sequence[Trial]
    ) -> Knowledge:
        """The first trees are spared a few labels, on which they can then be tried out."""
        lesson, shape_model = lesson.sparing(()), _shapes(lesson)
        # Corrections were made to the old trees, which may have learned a withdrawn label.
        none = Correction.none(len(shape_model.mean))
        trials = [trial._replace(correction=none) for trial in trials]
        locator = Locator.learn(lesson, np.random.default_rng(seed), None)
        usable = dict(lesson.crops)
        labels = [label for label in lesson.labels if label.id in usable]
        cascade, share = None, 1.0
        if len(labels) >= FEWEST_TO_SPARE:
            spared = labels[-FEWEST_JUDGED:]
            rest = lesson.sparing({label.id for label in spared})
            cascade = Cascade.learn(rest, shape_model, settings, (*seed, 1), None, LEAST_RENEWAL)
            share -= LEAST_RENEWAL
            if len(trials) < FEWEST_JUDGED:
                first = cls(cascade, locator, Calibration.learn(lesson.labels, ()))
                trials = parallel_map(first._try_out, spared)
        cascade = Cascade.learn(lesson, shape_model, settings, seed, cascade, share)
        return cls(cascade, locator, Calibration.learn(lesson.labels, trials))

    def search(
        self, pyramid: Pyramid, judge: Judge | None = None, aligner: Aligner | None = None
    ) -> Search:
        scores = [trial.score for trial in self.calibration.trials[-JUDGED_TRIALS:]]
        expected = np.median(scores) if len(scores) >= FEWEST_JUDGED else np.inf
        return Search(aligner or self.cascade, self.locator, pyramid, float(expected), judge)

    def _try_out(self, label: Label) -> Trial:
        assert label.crop
        return self.calibration.trial(label, self.search(label.crop).from_pose_of(label.shape))


def _shapes(lesson: Lesson) -> ShapeModel:
    return ShapeModel.learn(lesson.mean, lesson.shapes, lesson.sources, lesson.mirror_order)
