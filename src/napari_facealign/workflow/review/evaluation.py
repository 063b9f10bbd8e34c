"""How well a model does on the user's own labels, when it has not seen them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from ... import engine
from ...images import Pixels
from ...labels import FaceAlignError, Points, Progress
from ...project import ImageKey, Project, Record
from .folds import Examiner, Split, finished, size_of, split

TOLERANCE = 0.05  # of the object's size
LOST = 0.3  # mean error, likewise
CURVE_INSTANCES = 30  # on which drags are counted


@dataclass
class Evaluation:
    landmarks: list[str]
    split: Split
    tolerance: float
    records: list[Record]  # the N that were tried
    errors: Points  # (N, K) in pixels; NaN where the label or the model lacks the landmark
    sizes: Points  # (N,) in pixels
    unit: str | None  # of the records' scales, if all have one and the same
    curve: dict[int, float]  # mean simulated drags, by the number of labels learned
    unreadable: list[str]

    @property
    def relative(self) -> Points:
        """The errors as fractions of each object's size."""
        return self.errors / self.sizes[:, None]

    @property
    def lost(self) -> list[Record]:
        """The instances whose proposal was not on the object at all."""
        totals, counts = np.nansum(self.relative, axis=1), np.isfinite(self.errors).sum(axis=1)
        return [self.records[index] for index in np.flatnonzero(totals > LOST * counts)]


def evaluate(
    project: Project, tolerance: float = TOLERANCE, progress: Progress | None = None
) -> Evaluation:
    """Cross-validate on the finished labels. The project and its model are left as they are."""
    if not 0 < tolerance < 1:
        raise FaceAlignError("The tolerance must lie between 0 and 100% of the object's size.")
    parts = split(records := finished(project))
    crowded = {key for key, count in Counter(r.key for r in records).items() if count > 1}
    sample = Random(0).sample(parts.folds[-1], min(len(parts.folds[-1]), CURVE_INSTANCES))
    examiner = Examiner(project, len(records) + len(sample), progress)
    tried, errors, sizes = [], [], []
    for record, pixels, model in examiner.held_out(parts):
        fit, truth = _proposal(model, record, pixels, crowded), record.confirmed_points
        tried.append(record)
        errors.append(_errors(fit, truth))
        sizes.append(size_of(truth, pixels))
    curve = _curve(examiner, parts.training(len(parts.folds) - 1), sample, crowded, tolerance)
    return Evaluation(
        project.schema.landmarks,
        parts,
        tolerance,
        tried,
        np.array(errors),
        np.array(sizes),
        _common_unit(project, tried),
        curve,
        examiner.unreadable,
    )


def correct(fit: engine.Fit, truth: Points, reach: float) -> tuple[engine.Fit, list[int]]:
    """Drag the worst point to `truth` until all are within `reach` pixels; give those dragged."""
    dragged: list[int] = []
    while (errors := np.nan_to_num(np.linalg.norm(fit.points - truth, axis=1))).max() > reach:
        dragged.append(worst := int(errors.argmax()))
        fit = fit.pin(worst, truth[worst])
    return fit, dragged


def _proposal(
    model: engine.Model, record: Record, pixels: Pixels, crowded: Collection[ImageKey]
) -> engine.Fit:
    """Where an image has several objects, a click says which is meant, as in the window."""
    near = np.nanmean(record.confirmed_points, axis=0) if record.key in crowded else None
    return model.align(pixels, near=near)


def _errors(fit: engine.Fit, truth: Points) -> Points:
    return np.where(fit.confidence > 0, np.linalg.norm(fit.points - truth, axis=1), np.nan)


def _curve(
    examiner: Examiner,
    training: Sequence[Record],
    sample: Sequence[Record],
    crowded: Collection[ImageKey],
    tolerance: float,
) -> dict[int, float]:
    """Drags on the same held-out instances, with models of 1, 2, 4 and so on labels."""
    models: dict[int, engine.Model] = {}
    model, start = None, 0
    while start < len(training):
        stop = max(1, 2 * start)
        if (model := examiner.learn(training[start:stop], model)) is not None:
            models[len(model.ids)] = model
        start = stop
    drags = []
    for record, pixels in examiner.pictured(sample):
        truth = record.confirmed_points
        reach = tolerance * size_of(truth, pixels)
        fits = [_proposal(model, record, pixels, crowded) for model in models.values()]
        drags.append([len(correct(fit, truth, reach)[1]) for fit in fits])
    return dict(zip(models, np.mean(drags, axis=0).tolist(), strict=True)) if drags else {}


def _common_unit(project: Project, records: Sequence[Record]) -> str | None:
    if not all(record.scale for record in records):
        return None
    units = {project.details(key).unit or "units" for key in {record.key for record in records}}
    return units.pop() if len(units) == 1 else None
