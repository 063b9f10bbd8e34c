"""One sitting with a project: the current image, its history, and the model behind it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from psygnal import Signal

from ..labels import Points, Schema
from ..project import ImageKey, Project, Record, Summary
from .catalogue import Catalogue
from .history import History, PageEdit, ProjectEdit, Step
from .pages import Content, Page, Pages
from .proposing import stand_in
from .saving import Saver
from .trainer import Trainer
from .worklist import Worklist

if TYPE_CHECKING:
    from ..engine import Model

_SETTINGS = ("annotator", "contrast", "follow", "method", "order")


class Session:
    """Nothing here waits for a disk or a model. Call `poll` often, from one thread: results
    arrive, and signals are sent, only then and from the other methods.
    """

    leaving = Signal()  # what is shown is about to be replaced, so finish any gesture
    opened = Signal()  # `page` is another one, or None while it loads
    edited = Signal()  # the page's records
    landmarks_changed = Signal()
    status_changed = Signal()  # counts, saving, training
    problem = Signal(str)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.project = Project(path)
        self.schema: Schema = self.project.schema
        self.settings: dict[str, Any] = {name: self.project.setting(name) for name in _SETTINGS}
        self.key: ImageKey | None = None
        self.page: Page | None = None  # of `key`, once it is ready
        self.last_label: Record | None = None  # the instance that was accepted last
        self.history = History()
        self.saver = Saver(self.project, self.say)
        self.catalogue = Catalogue(self.project, self.saver.worker, self.say)
        self.trainer = Trainer(self.project)
        self._pages = Pages(self.project, self.saver.worker, self.say)
        self._shown: Content | None = None
        self._heading = 1
        self._changing = 0  # project edits on their way, during which no page is open
        self.saver.saved.connect(self._saved)
        self.saver.failed.connect(self._not_saved)
        self.catalogue.changed.connect(self._listed)
        self.catalogue.updated.connect(lambda: self.status_changed.emit())
        self.catalogue.files_moved.connect(self._files_moved)
        self.trainer.changed.connect(self.status_changed.emit)
        self.trainer.problem.connect(self.say)
        self._take_stock()

    @property
    def worklist(self) -> Worklist:
        return self.catalogue.worklist

    @property
    def last_shape(self) -> Points | None:
        return None if self.last_label is None else self.last_label.confirmed_points

    @property
    def model(self) -> "Model | None":
        """The newest model, unless the landmarks have changed since it was trained."""
        model = self.trainer.model
        return model if model and model.schema.landmarks == self.schema.landmarks else None

    @property
    def busy(self) -> bool:
        """Whether anything but training is under way."""
        return self.saver.worker.busy or self._pages.busy or self.catalogue.busy

    def say(self, problem: object) -> None:
        self.problem.emit(str(problem))

    def poll(self) -> None:
        was_saving = self.saver.pending
        self.saver.worker.poll()
        self.catalogue.poll()
        self.trainer.poll()
        self._pages.poll(None if self._changing else self.model)
        self._show()
        if self.page is not None and not self._pages.busy:
            self.catalogue.scan_once()
        if was_saving and not self.saver.pending:
            self.status_changed.emit()

    def close(self) -> None:
        """Finish writing, and stop everything. Raises if a last edit could not be saved."""
        self.leaving.emit()
        self.trainer.close()
        self._pages.close()
        self.catalogue.close()
        try:
            self.saver.finish()
        finally:
            self.project.close()

    def keep(self, name: str, value: object) -> None:
        """Change one of the `settings`."""
        if self.settings.get(name) != value:
            self.settings[name] = value
            self.saver.keep(name, value, self.trainer.request if name == "method" else None)

    # Moving about

    def go_to(self, key: ImageKey) -> None:
        if key == self.key:
            return
        self.leaving.emit()
        self.key, self.page = key, None
        self._prefetch()
        self.saver.keep("position", key)
        self._show()
        if self.page is None:
            self.opened.emit()

    def step(self, heading: int) -> None:
        """Go to the next (1) or previous (-1) image in the list."""
        self._heading = heading
        if (key := self.worklist.neighbour(self.key, heading)) is not None:
            self.go_to(key)

    def move_on(self) -> None:
        """Leave a finished image for the next that needs work."""
        if self.key is not None:
            self.worklist.set_open(self.key, False)
        self._heading = 1
        if (key := self.worklist.next_open(self.key)) is not None:
            self.go_to(key)

    def _prefetch(self) -> None:
        if self.key is not None:
            worklist, ahead = self.worklist, self.worklist.next_open(self.key)
            keys = [self.key, ahead, worklist.neighbour(self.key, self._heading)]
            keys += [worklist.next_open(ahead), worklist.neighbour(self.key, -self._heading)]
            self._pages.want([key for key in dict.fromkeys(keys) if key is not None])

    def _show(self) -> None:
        page = None if self.key is None or self._changing else self._pages.get(self.key)
        if page is not None and page.error and page.key not in self.worklist.unreadable:
            self.worklist.mark_unreadable(page.key)
            onward = self.worklist.neighbour(page.key, self._heading)
            self.step(self._heading if onward else -self._heading)
            self.say(f"{page.error} It was passed over.")
            self.catalogue.look_again()  # it may only have been renamed
        if page is None or page.picture is None or not page.ready or page.key != self.key:
            return
        bare = page.content.provisional and not page.records
        if bare and self.model is None and self.last_shape is not None:
            page.take([stand_in(page.key, self.last_shape, page.picture.size)], provisional=True)
        if page is not self.page or page.content is not self._shown:
            is_new, self.page, self._shown = page is not self.page, page, page.content
            page.settled = page.settled or not page.awaits_model
            (self.opened if is_new else self.edited).emit()

    # Editing

    def preview(self, content: Content) -> None:
        """Show a gesture that is still under way."""
        if self.page is not None:
            self.page.content, self.page.settled = content, True
            self._show()

    def commit(self, content: Content, before: Content | None = None) -> None:
        """Make one undoable edit of the page. `before` is where a previewed gesture began."""
        if self.page is not None:
            self.history.add(PageEdit(self.page.key, before or self.page.content, content))
            self.amend(content)

    def amend(self, content: Content) -> None:
        """Change the outcome of the last edit, as when its refit arrives."""
        step = self.history.done[-1]
        assert isinstance(step, PageEdit)
        step.after = content
        self.saver.save(step.key, content)
        self.preview(content)
        self.status_changed.emit()

    def perform(self, do: Callable[[], object], undo: Callable[[], object]) -> None:
        """Make an undoable change to the project. Each runs as one background transaction."""
        self.leaving.emit()
        self.history.add(step := ProjectEdit(do, undo))
        self._change(step.do, step)

    def undo(self) -> None:
        self.leaving.emit()
        if self.history.done:
            self._replay(self.history.back(), backwards=True)

    def redo(self) -> None:
        self.leaving.emit()
        if self.history.undone:
            self._replay(self.history.forward(), backwards=False)

    def reload(self) -> None:
        """Take up changes that were made to the project directly, which ends the undo history."""
        self.leaving.emit()
        self.history.clear()
        self._take_stock(pixels=True)

    def _replay(self, step: Step, *, backwards: bool) -> None:
        if isinstance(step, ProjectEdit):
            self._change(step.undo if backwards else step.do, step)
            return
        content = step.before if backwards else step.after
        self.saver.save(step.key, content)
        page = self._pages.get(step.key)
        if page is not None and page.ready and not self._changing:
            page.content, page.guides = content, {}
            page.settled, page.proposed_from = not content.provisional, None
        else:
            self._take_stock()
        self.go_to(step.key)
        self._show()

    def _change(self, write: Callable[[], object], step: Step) -> None:
        def refused(error: BaseException) -> None:
            self.history.discard(step)
            self.say(f"Nothing was changed. {error}")

        self.saver.write(write, failed=refused)
        self._take_stock()

    def _take_stock(self, *, pixels: bool = False) -> None:
        """Read again all that is held in memory, once the writes before it are done."""
        self._changing += 1
        self.page = None

        def read() -> tuple[Schema, Record | None]:
            self.project.refresh()
            latest = self.project.records(list(self.project.label_stamps())[-1:])
            return self.project.schema, next(latest, None)

        def arrived(stock: tuple[Schema, Record | None]) -> None:
            self._changing -= 1
            self.last_label = stock[1]
            if stock[0] != self.schema:
                self.schema = stock[0]
                self.landmarks_changed.emit()
            self.trainer.request()

        def failed(error: BaseException) -> None:
            self._changing -= 1
            self.say(error)

        self.saver.worker.submit(read, arrived, failed)
        self._pages.reread(pixels=pixels)
        self.catalogue.refresh()
        self.status_changed.emit()

    def _listed(self) -> None:
        if self.key is None or self.key not in self.worklist:
            resumed = self.catalogue.position
            start = resumed if resumed in self.worklist else self.worklist.next_open(None)
            if (start := start or self.worklist.neighbour(None, 1)) is not None:
                self.go_to(start)
        self._prefetch()
        self.status_changed.emit()

    def _files_moved(self, renamed: dict[str, str]) -> None:
        self.reload()
        if self.key is not None and self.key.image in renamed:
            self.go_to(self.key._replace(image=renamed[self.key.image]))

    def _saved(self, key: ImageKey, summary: Summary) -> None:
        if self.catalogue.update(key, summary):
            self.trainer.request()

    def _not_saved(self, cause: str, key: ImageKey | None) -> None:
        if key is not None:  # show what the disk really holds
            self.reload()
            self.go_to(key)
        self.say(f"Not saved. {cause}")
