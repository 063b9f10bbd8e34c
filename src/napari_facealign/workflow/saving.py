"""Write edits in order, off the window's thread, where a slow share cannot be felt."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from psygnal import Signal

from ..project import ImageKey, Project, Summary
from .pages import Content
from .scale import with_own_scale
from .worker import Failed, Worker

T = TypeVar("T")


class Saver:
    """Each write starts at once. Reads that go through `worker` see all earlier writes."""

    saved = Signal(ImageKey, Summary)
    failed = Signal(str, object)  # the cause, and the image if it concerns one

    def __init__(self, project: Project, say: Callable[[object], object]) -> None:
        self.worker = Worker("store", say)
        self._project = project
        self._writes: list[tuple[object, Future[Any]]] = []

    @property
    def pending(self) -> bool:
        """Whether anything shown has yet to reach the disk."""
        return bool(self._writes)

    def caught_up(self) -> Future[None]:
        """Done when all that was asked for so far is. Another thread may wait for it."""
        return self.worker.submit(lambda: None)

    def write(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        subject: ImageKey | str | None = None,
        failed: Failed | None = None,
    ) -> None:
        """Run `work` as one transaction. It replaces a write of the same `subject` that is last
        in line, so that a held key cannot build up a backlog.
        """
        repeats = subject is not None and self._writes and self._writes[-1][0] == subject
        if repeats and self._writes[-1][1].cancel():
            self._writes.pop()

        def transact() -> T:
            with self._project.transaction():
                return work()

        def done(result: T) -> None:
            self._writes.pop(0)
            if then is not None:
                then(result)

        def refused(error: BaseException) -> None:
            self._writes.pop(0)
            if failed is not None:
                failed(error)
            else:
                self.failed.emit(str(error), subject if isinstance(subject, ImageKey) else None)

        self._writes.append((subject, self.worker.submit(transact, done, refused)))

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
        for subject, job in self._writes:
            if not isinstance(subject, str):
                job.result()
