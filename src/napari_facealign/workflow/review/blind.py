"""Label a random few finished instances again, with nothing shown of the first time."""

import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...labels import FaceAlignError, Points
from ...project import Project, Record

_QUEUE = "blind_queue"  # a setting: the ids of the instances that were drawn and are not finished
_EXAMPLES_TRIED = 20


class Attempt(NamedTuple):
    """The points of one instance, which are clicked in the landmarks' order."""

    points: Points  # (K, 2), NaN where not placed
    reached: int  # the next landmark to ask for

    @property
    def complete(self) -> bool:
        return self.reached == len(self.points)

    def moved(self, landmark: int, xy: Points | float) -> Attempt:
        points = self.points.copy()
        points[landmark] = xy
        return self._replace(points=points)

    def answered(self, xy: Points | float) -> Attempt:
        """With the next landmark at `xy`, or passed over if that is NaN."""
        return Attempt(self.moved(self.reached, xy).points, self.reached + 1)


def waiting(project: Project) -> list[int]:
    """The instances of an interrupted check that are still finished labels."""
    queue = project.setting(_QUEUE, [])
    labels = project.label_stamps() if queue else {}
    return [instance for instance in queue if instance in labels]


def pairs(project: Project) -> list[tuple[Record, Record]]:
    """Each finished label that was done again, with its blind twin."""
    unfinished, labels = set(project.setting(_QUEUE, [])), project.label_stamps()
    latest = {first.id: (first, second) for first, second in project.rechecks()}
    return [pair for one, pair in latest.items() if one in labels and one not in unfinished]


@dataclass
class BlindCheck:
    """Each method is one transaction, so a check can be left at any moment and resumed."""

    project: Project
    queue: list[Record]  # the current one first
    example: Record  # another label, to show which landmark is meant
    _saved: dict[int | None, Record]  # the blind twins so far, by their instance

    @classmethod
    def start(cls, project: Project, count: int, seed: int | None = None) -> BlindCheck:
        """Resume a check, or else draw `count` instances that were never checked."""
        rng, labels = random.Random(seed), list(project.label_stamps())
        saved = {first.id: second for first, second in project.rechecks()}
        if len(labels) < 2:
            raise FaceAlignError("A blind check needs at least two finished labels.")
        if not (queue := waiting(project)):
            unchecked = [instance for instance in labels if instance not in saved]
            queue = rng.sample(unchecked, min(count, len(unchecked), len(labels) - 1))
        if not queue:
            raise FaceAlignError("Every finished label has been checked blind already.")
        others = [instance for instance in labels if instance not in queue] or [queue.pop()]
        examples = project.records(others[:_EXAMPLES_TRIED])
        example = min(examples, key=lambda record: np.isnan(record.confirmed_points).sum())
        project.set_setting(_QUEUE, queue)
        return cls(project, list(project.records(queue)), example, saved)

    def attempt(self, record: Record) -> Attempt:
        """What there is so far of an instance."""
        twin = self._saved.get(record.id)
        points = np.full_like(record.points, np.nan) if twin is None else twin.points
        placed = np.flatnonzero(np.isfinite(points[:, 0]))
        return Attempt(points, int(placed.max(initial=-1)) + 1)

    def save(self, record: Record, points: Points, annotator: str | None) -> None:
        with self.project.transaction():
            self._delete(record)
            twin = self.project.add_recheck(record, points, annotator)
        self._saved[record.id] = Record(record.image, points, record.states, id=twin)

    def finish(self, record: Record) -> None:
        queue = self.project.setting(_QUEUE, [])
        self.project.set_setting(_QUEUE, [one for one in queue if one != record.id])

    def _delete(self, record: Record) -> None:
        if (twin := self._saved.get(record.id)) is not None and twin.id is not None:
            self.project.delete_recheck(twin.id)
