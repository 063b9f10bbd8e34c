"""Bring a model up to date with a project's labels."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from .. import engine
from ..images import ImageError, Pixels
from ..labels import FaceAlignError, Progress, State
from ..project import ImageKey, Project, Record

# So few labels are quickly learned afresh, which wins back the crops that a saved model lacks.
_FEW = 30


def model_version(model: engine.Model) -> str:
    """Names a model by its method and the exact labels that it learned."""
    digest = hashlib.sha256(repr((model.schema, model.ids, model.behind)).encode()).hexdigest()[:8]
    return f"{model.method}-{len(model.ids)}-{digest}"


def seed_path(project: Project) -> Path:
    return project.model_path.with_name("seed.npz")


def train_project(
    project: Project,
    method: str | None = None,
    progress: Progress | None = None,
    left_out: Callable[[list[str]], object] | None = None,
) -> engine.Model:
    """Learn every accepted instance afresh, and save the project's model.

    A `method` that is given becomes the project's own. `left_out` is told of unreadable images.
    """
    learner = Learner(project, progress)
    model = learner.learn(list(learner.wanted()), None, method)
    if model is None:
        cause = next(iter(learner.unreadable.values()), "Label or import an image first.")
        raise FaceAlignError(f"{project.folder} has no accepted labels to learn from. {cause}")
    if left_out is not None:
        left_out(list(learner.unreadable.values()))
    model = model.caught_up()
    model.save(project.model_path)
    if method is not None:
        project.set_setting("method", method)
    return model


class Learner:
    """Keeps one model in step with the labels, learning only what has changed."""

    def __init__(self, project: Project, progress: Progress | None = None) -> None:
        self.project = project
        self.model: engine.Model | None = None
        self.unreadable: dict[ImageKey, str] = {}  # labelled images that are left out, and why
        self._progress = progress
        self._method = self._chosen_method()
        self._has_crops = False
        self._left_out: dict[str, object] = {}  # by name, with how its file looked then

    def resume(self) -> None:
        """Start from the saved model. One that is absent or damaged is simply rebuilt."""
        with suppress(FaceAlignError):
            self.model = engine.load_model(self.project.model_path)

    def wanted(self) -> dict[str, int]:
        """The instances to learn, oldest first, by a name that changes whenever they do."""
        return {f"{id_}:{stamp}": id_ for id_, stamp in self.project.label_stamps().items()}

    def step(self) -> bool:
        """Learn a batch of what is new and save the model. False if there was nothing to do."""
        self.project.refresh()
        self._reconsider()
        wanted = [name for name in self.wanted() if name not in self._left_out]
        model, method, seed = self.model, self._chosen_method(), self._seed()
        inherited = set(seed.ids if seed else ())
        wanted = [name for name in wanted if name not in inherited]
        known = set(model.ids if model else ()) - inherited
        fits = model is not None and (model.schema, self._method) == (self.project.schema, method)
        if known == set(wanted) and (fits or (model is None and seed is None)):
            return False
        stale = known.difference(wanted)
        # Only a model that was trained in this process has the crops that forgetting needs.
        limited = not self._has_crops and (stale or len(wanted) <= _FEW)
        if model is None or not fits or stale == known or limited:
            model, known, self._has_crops = seed, set(), seed is None
        elif stale:
            model = model.forget(stale)
        # Batches grow with the model, so that a large import gives proposals early.
        batch = [name for name in wanted if name not in known][: max(_FEW, 2 * len(known))]
        model = self.learn(batch, model, method)
        if model is None:
            self.project.model_path.unlink(missing_ok=True)
        else:
            model.save(self.project.model_path)
        self.model, self._method = model, method
        return True

    def learn(
        self, names: Sequence[str], model: engine.Model | None, method: str | None
    ) -> engine.Model | None:
        """`model` with these instances added, or a new model if it is None."""
        records = self._records(names)
        for record in records.values():
            if not (path := self.project.folder / record.image).is_file():
                self.unreadable[record.key] = f"{path} is missing."
        while True:
            for name, record in records.items():
                if record.key in self.unreadable:
                    self._left_out[name] = self._look_at(record)
            records = {n: r for n, r in records.items() if n not in self._left_out}
            if not records:
                return model
            batch, ids = list(records.values()), list(records)
            shapes = np.array([record.confirmed_points for record in batch])
            placed = np.array([record.states == State.PLACED for record in batch])
            with suppress(ImageError):  # it is now among the unreadable, so go again without it
                if model is not None:
                    return model.update(self._images(batch), shapes, placed=placed, ids=ids)
                return engine.train(
                    self._images(batch),
                    shapes,
                    schema=self.project.schema,
                    method=method or self._chosen_method(),
                    placed=placed,
                    ids=ids,
                )

    def _records(self, names: Iterable[str]) -> dict[str, Record]:
        by_id = {int(name.partition(":")[0]): name for name in names}
        return {by_id[r.id]: r for r in self.project.records(by_id) if r.id is not None}

    def _reconsider(self) -> None:
        """Try again with the files that have come back, been mended or been renamed since."""
        for name, record in self._records(self._left_out).items():
            if self._left_out[name] != self._look_at(record):
                del self._left_out[name]
                self.unreadable.pop(record.key, None)

    def _look_at(self, record: Record) -> object:
        with suppress(OSError):
            status = (self.project.folder / record.image).stat()
            return status.st_size, status.st_mtime_ns
        return None

    def _seed(self) -> engine.Model | None:
        """The model from elsewhere that `predict` started this project with, while it fits."""
        with suppress(FaceAlignError):
            seed = engine.load_model(seed_path(self.project))
            if seed.schema == self.project.schema:
                return seed
        return None

    def _chosen_method(self) -> str:
        return str(self.project.setting("method", "auto"))

    def _images(self, records: Sequence[Record]) -> Iterator[Pixels]:
        read = lru_cache(1)(self.project.read_image)  # instances of one image come together
        for done, record in enumerate(records, 1):
            try:
                yield read(record.key)
            except ImageError as error:
                self.unreadable[record.key] = str(error)
                raise
            if self._progress is not None:
                self._progress(done, len(records))
