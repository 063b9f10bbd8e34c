"""Show each finished label to a model that has seen neither it nor its subject."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from ... import engine
from ...engine.memory import MOST_SHAPES
from ...engine.shape.pose import POINT_SIZE
from ...images import ImageError, Pixels, natural_key
from ...labels import FaceAlignError, Points, Progress
from ...project import Project, Record
from ..training import Learner

FOLDS = 5


class Split(NamedTuple):
    folds: list[list[Record]]  # each in image order
    groups: int  # subjects, and files that have none
    in_blocks: bool  # there were too few groups, so each fold is a run of neighbouring images

    def training(self, fold: int) -> list[Record]:
        """The other folds' labels, shuffled, and no more of them than a model would keep."""
        others = [r for index, part in enumerate(self.folds) if index != fold for r in part]
        return Random(fold).sample(others, min(len(others), MOST_SHAPES))


def finished(project: Project) -> list[Record]:
    """The instances that a model would learn, in image order."""
    records = project.records(project.label_stamps())
    return sorted(records, key=lambda record: (natural_key(record.image), record.frame))


def split(records: Sequence[Record], fewest_groups: int = 2) -> Split:
    """Deal `records`, which are in image order, into folds of about one size."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        groups[record.subject or (record.image,)].append(index)
    if in_blocks := len(groups) < fewest_groups:
        images = {key: index for index, key in enumerate(dict.fromkeys(r.key for r in records))}
        count = min(FOLDS, len(images))
        fold_of = [images[record.key] * count // len(images) for record in records]
    else:
        count, fold_of = min(FOLDS, len(groups)), [0] * len(records)
        sizes = [0] * count
        for group in sorted(Random(0).sample([*groups.values()], len(groups)), key=len)[::-1]:
            fold = sizes.index(min(sizes))
            sizes[fold] += len(group)
            for index in group:
                fold_of[index] = fold
    if count < 2:
        raise FaceAlignError(
            "This needs finished labels on at least two images: one to learn from, and one to try."
        )
    folds: list[list[Record]] = [[] for _ in range(count)]
    for record, fold in zip(records, fold_of, strict=True):
        folds[fold].append(record)
    return Split(folds, len(groups), in_blocks)


def size_of(points: Points, pixels: Pixels) -> float:
    """The RMS radius of a shape or, if it is only a point, a share of its image."""
    radius = np.sqrt(np.nanvar(points, axis=0).sum())
    return float(radius if radius > 1e-6 else POINT_SIZE * np.hypot(*pixels.shape[:2]))


class Examiner:
    """Trains throwaway models and reads images, leaving out those that cannot be read."""

    def __init__(self, project: Project, steps: int, progress: Progress | None) -> None:
        self._steps, self._done, self._progress = steps, 0, progress
        self._learner = Learner(project, lambda *_: self._report())
        self._read = lru_cache(1)(project.read_image)  # instances of one image come together

    @property
    def unreadable(self) -> list[str]:
        return list(self._learner.unreadable.values())

    def learn(
        self, records: Sequence[Record], model: engine.Model | None = None
    ) -> engine.Model | None:
        return self._learner.learn([str(record.id) for record in records], model, None)

    def pictured(self, records: Sequence[Record]) -> Iterator[tuple[Record, Pixels]]:
        """Each record is one step of the progress."""
        for record in records:
            try:
                pixels = self._read(record.key)
            except ImageError as error:
                self._learner.unreadable[record.key] = str(error)
            else:
                yield record, pixels
            self._done += 1
            self._report()

    def held_out(self, parts: Split) -> Iterator[tuple[Record, Pixels, engine.Model]]:
        tried = False
        for index, fold in enumerate(parts.folds):
            if (model := self.learn(parts.training(index))) is not None:
                for record, pixels in self.pictured(fold):
                    tried = True
                    yield record, pixels, model
        if not tried:
            raise FaceAlignError(f"Too few labelled images can be read. {self.unreadable[0]}")

    def _report(self) -> None:
        if self._progress is not None:
            self._progress(self._done, self._steps)
