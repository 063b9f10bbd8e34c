"""Write edits in order, off the window's thread, where a slow share cannot be felt."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from psygnal import Signal

from ..project import ConflictError, ImageKey, Project, Summary
from .pages import Content
from .scale import with_own_scale
from .worker import Failed, Worker


class _Write(NamedTuple):
    work: Callable[[], Any]
    then: Callable[[Any], object] | None
    failed: Failed


_Batch = dict[ImageKey | str | None, _Write]  # by image or setting, or None for anything else


class Saver:
    """A write starts at once, or else as soon as the disk is free. Reads that go through `worker`
    see all earlier writes.
    """

    saved = Signal(ImageKey, Summary)
    failed = Signal(str, object)  # the cause, and the image if it concerns one

    def __init__(self, project: Project, say: Callable[[object], object]) -> None:
        self.worker = Worker("store", say)
        self._project = project
        self._batches: list[tuple[_Batch, Future[list[Any]]]] = []
        self._gathering: _Batch | None = None  # the last batch, until it starts
        self._lock = Lock()

    @property
    def pending(self) -> bool:
        """Whether anything shown has yet to reach the disk."""
        return bool(self._batches)

    def caught_up(self) -> Future[None]:
        """Done when all that was asked for so far is. Another thread may wait for it."""
        return self.worker.submit(lambda: None)

    def write[T](
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        subject: ImageKey | str | None = None,
        failed: Failed | None = None,
    ) -> None:
        """Store all of `work` or none. Writes with a `subject` that have to wait share one
        transaction, and only the last of each is made, so a slow disk builds up no backlog.
        """
        key = subject if isinstance(subject, ImageKey) else None
        write = _Write(work, then, failed or (lambda error: self.failed.emit(str(error), key)))
        with self._lock:
            if subject is not None and self._gathering is not None:
                self._gathering[subject] = write
                return
            batch: _Batch = {subject: write}
            self._gathering = None if subject is None else batch
        job = self.worker.submit(
            partial(self._commit, batch),
            self._report,
            lambda error: self._report([error] * len(batch)),
        )
        self._batches.append((batch, job))

    def save(self, key: ImageKey, content: Content) -> None:
        project = self._project
        records = () if content.provisional else content.records

        def work() -> Summary:
            for record, saved in zip(records, project.save(key, records), strict=True):
                record.id = saved.id  # so that edits of it update the same instance
            stored = project.details(key)
            new = with_own_scale(project, key, stored)._replace(skipped=content.skipped)
            if new != stored:
                project.set_details([key], scale=new.scale, unit=new.unit, skipped=new.skipped)
            return project.summary(key)

        self.write(work, lambda summary: self.saved.emit(key, summary), key)

    def keep(self, name: str, value: object, then: Callable[[], object] | None = None) -> None:
        """Store a setting."""
        self.write(lambda: self._project.set_setting(name, value), lambda _: then and then(), name)

    def finish(self) -> None:
        """Wait for the last writes, and raise if an edit among them was not saved."""
        self.worker.finish()
        for batch, job in self._batches:
            if not all(isinstance(subject, str) for subject in batch):
                for outcome in job.result():
                    if isinstance(outcome, ConflictError):
                        raise outcome

    def _commit(self, batch: _Batch) -> list[Any]:
        with self._lock:
            if self._gathering is batch:
                self._gathering = None
        with self._project.transaction():
            return [self._attempt(write) for write in batch.values()]

    def _attempt(self, write: _Write) -> Any:
        """A conflict on one image must not cost the edits of the others."""
        try:
            with self._project.transaction():
                return write.work()
        except ConflictError as error:
            return error

    def _report(self, outcomes: list[Any]) -> None:
        batch, _ = self._batches.pop(0)
        for write, outcome in zip(batch.values(), outcomes, strict=True):
            if isinstance(outcome, BaseException):
                write.failed(outcome)
            elif write.then is not None:
                write.then(outcome)
