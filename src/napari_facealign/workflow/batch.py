"""Propose landmarks on a whole folder, storing as it goes so that it can be resumed."""

import hashlib
import heapq
import shutil
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .. import engine
from ..formats.collector import spread
from ..formats.common import is_numbered
from ..labels import FaceAlignError, Labels, Progress, Schema
from ..project import ImageKey, Project, Record, Stage
from .batch_pools import Failure, Outcome, on_cluster, on_cores
from .matching import match_landmarks
from .training import Learner, model_version, seed_path

_SAVE_EVERY = 1.0  # seconds: the most work that a killed run loses
_LEAST_CERTAIN = 5


@dataclass
class BatchReport:
    proposed: int = 0
    earlier: int = 0  # images that this model had proposed on before
    failures: list[str] = field(default_factory=list)
    least_certain: list[tuple[float, ImageKey]] = field(default_factory=list)
    interrupted: bool = False


def predict_project(
    project: Project,
    model_path: Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> BatchReport:
    """Store a proposal on each image that has neither a person's work nor an imported proposal.

    Without `model_path`, the project's own model is first brought up to date with its labels.
    """
    if model_path is None:
        model = current_model(project, progress)
        model_path, version = project.model_path, model_version(model)
    else:
        model = engine.load_model(model_path)
        version = f"{model.method}-{hashlib.sha256(model_path.read_bytes()).hexdigest()[:12]}"
        _seed(project, model.schema, model_path)
    slots = _slots(model.schema, project.schema)
    done = project.proposed_by(version)
    faults = {key: key.name_fault() for key in _waiting(project, done)}
    keys = [key for key, fault in faults.items() if not fault]
    report = BatchReport(earlier=len(done))
    report.failures += dict.fromkeys(f"In {project.folder}, {f}." for f in faults.values() if f)
    if scheduler is None:
        outcomes = on_cores(model, model_path, project.folder, keys, jobs)
    else:
        outcomes = on_cluster(model_path, project.folder, keys, scheduler)
    with closing(outcomes):
        _store(project, outcomes, slots, version, report, len(keys), progress)
    return report


def current_model(project: Project, progress: Progress | None = None) -> engine.Model:
    """The project's saved model, after it has learned whatever labels are new."""
    learner = Learner(project, progress)
    learner.resume()
    while learner.step():
        pass
    if learner.model is None:
        raise FaceAlignError(
            f"{project.folder} has no accepted labels to learn from. Label or import an image."
        )
    return learner.model


def _seed(project: Project, schema: Schema, model_path: Path) -> None:
    """A new project takes the model's landmarks, and its own training starts from the model."""
    if not len(project.schema):
        project.set_schema(schema)
        try:
            shutil.copyfile(model_path, seed_path(project))
        except OSError as error:
            raise FaceAlignError(f"Cannot keep a copy of {model_path}: {error.strerror}.") from None


def _slots(theirs: Schema, ours: Schema) -> list[int]:
    """Where each of the model's landmarks stands in the project."""
    try:
        names = match_landmarks(
            Labels(theirs, named=theirs == ours or not is_numbered(theirs)), ours, None
        )
    except FaceAlignError:
        raise FaceAlignError(
            f"The model's {len(theirs)} landmarks ({', '.join(theirs.landmarks[:3])}, ...) are not "
            f"the project's {len(ours)} ({', '.join(ours.landmarks[:3])}, ...)."
        ) from None
    return [ours.landmarks.index(name) for name in names.landmarks]


def _waiting(project: Project, done: set[ImageKey]) -> list[ImageKey]:
    stages = {key: summary.stage for key, summary in project.overview().items()}
    stale = {key for key, stage in stages.items() if stage is Stage.PROPOSED and key not in done}
    if stale and project.import_titles():
        stale -= {record.key for record in project.records() if record.origin is not None}
    return [k for k in project.images() if k in stale or stages.get(k, Stage.EMPTY) is Stage.EMPTY]


def _store(
    project: Project,
    outcomes: Iterable[Outcome],
    slots: list[int],
    version: str,
    report: BatchReport,
    total: int,
    progress: Progress | None,
) -> None:
    waiting: list[Record] = []
    saved = time.monotonic()

    def save() -> None:
        report.proposed += project.propose(waiting)
        scored = [(record.score or 0.0, record.key) for record in waiting]
        report.least_certain = heapq.nsmallest(_LEAST_CERTAIN, report.least_certain + scored)
        waiting.clear()

    try:
        for count, outcome in enumerate(outcomes, 1):
            if isinstance(outcome, Failure):
                report.failures.append(outcome.message)
            else:
                waiting.append(_for_project(outcome, slots, len(project.schema), version))
            if time.monotonic() - saved > _SAVE_EVERY:
                save()
                saved = time.monotonic()
            if progress is not None:
                progress(count, total)
    except KeyboardInterrupt:
        report.interrupted = True
    finally:
        save()


def _for_project(record: Record, slots: list[int], count: int, version: str) -> Record:
    spread(record, slots, count)
    record.first_proposal, record.model_version = record.points.copy(), version
    record.unseen = np.isnan(record.points[:, 0])
    return record
