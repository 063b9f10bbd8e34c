"""Everything that a model has learned, and one round of learning more."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .aligner import Aligner
from .asm.cascade import Cascade
from .asm.settings import Settings
from .confidence import Calibration, Trial
from .lesson import Lesson
from .locator.locator import Locator
from .memory import Id, Label
from .pixels.pyramid import Pyramid
from .runtime import parallel_map
from .search import Judge, Search
from .shape import ShapeModel

TRIALS_PER_UPDATE = 2
FEWEST_JUDGED, JUDGED_TRIALS = 3, 9  # the latest trials tell what score to expect
FIRST_EXPECTED_SCORE = -1.3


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
        previous: "Knowledge | None",
        trials: Sequence[Trial],
        new: Collection[Id],
    ) -> "Knowledge":
        """Build on `previous`, which is first tried out on the newest labels."""
        old_cascade = previous.cascade if previous else None
        old_locator = previous.locator if previous else None

        def learn_cascade() -> Cascade:
            shape_model = ShapeModel.learn(
                lesson.mean, lesson.shapes, lesson.sources, lesson.mirror_order
            )
            return Cascade.learn(lesson, shape_model, settings, seed, old_cascade)

        def learn_locator() -> Locator:
            return Locator.learn(lesson, np.random.default_rng(seed), old_locator)

        jobs: list[Callable[[], Any]] = [learn_cascade, learn_locator]
        if previous:
            unseen = [label for label in lesson.labels if label.crop and label.id in new]
            jobs += [partial(previous._try_out, label) for label in unseen[-TRIALS_PER_UPDATE:]]
        cascade, locator, *latest = parallel_map(lambda job: job(), jobs)
        return cls(cascade, locator, Calibration.learn(lesson.labels, [*trials, *latest]))

    def search(
        self, pyramid: Pyramid, judge: Judge | None = None, aligner: Aligner | None = None
    ) -> Search:
        scores = [trial.score for trial in self.calibration.trials[-JUDGED_TRIALS:]]
        expected = np.median(scores + [FIRST_EXPECTED_SCORE] * (FEWEST_JUDGED - len(scores)))
        return Search(aligner or self.cascade, self.locator, pyramid, float(expected), judge)

    def _try_out(self, label: Label) -> Trial:
        assert label.crop
        return self.calibration.trial(label, self.search(label.crop).from_pose_of(label.shape))
