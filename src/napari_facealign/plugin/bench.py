"""What the dock's parts share: the viewer, the open session, and ways to talk to the user."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from napari import Viewer
from psygnal import Signal

from ..labels import FaceAlignError, Points, Progress
from ..workflow.editor import Editor
from ..workflow.session import Session
from ..workflow.templates import Template
from ..workflow.worker import Worker
from .canvas import Canvas
from .gestures import Gestures
from .loupe import Loupe

if TYPE_CHECKING:
    from .dock import Dock


@dataclass
class Prompt:
    """A request for clicks on the canvas, one for each of `texts`."""

    texts: Sequence[str]
    then: Callable[[list[Any]], object]  # given positions, or landmarks if `on_points`
    on_points: bool = False
    guide: tuple[Template, Sequence[int]] | None = None  # a shape, and each click's landmark in it
    answers: list[Any] = field(default_factory=list)


class Bench:
    switched = Signal()  # another project was opened, or none is
    said = Signal(str)
    progressed = Signal(object)  # (done, total), or None when nothing runs

    def __init__(self, viewer: Viewer, dock: "Dock") -> None:
        self.viewer = viewer
        self.dock = dock
        self.prompt: Prompt | None = None
        self.template = "Face, 68 points"
        self.canvas = Canvas(viewer, dock)
        self.loupe = Loupe(dock)
        self.gestures = Gestures(self)
        self._editor: Editor | None = None
        self._jobs = Worker("jobs", self.say)
        self._progress = (0, 0)
        self._opening: Future[Session] | None = None
        viewer.layers.selection.events.active.connect(self.restate)

    @property
    def is_open(self) -> bool:
        return self._editor is not None

    @property
    def editor(self) -> Editor:
        if self._editor is None:
            raise FaceAlignError("Open a folder of images first.")
        return self._editor

    @property
    def session(self) -> Session:
        return self.editor.session

    @property
    def busy(self) -> bool:
        """Whether a project is opening, or a job given to `run` is unfinished."""
        return self._jobs.busy

    def open(self, path: str | os.PathLike[str], then: Callable[[], object] | None = None) -> None:
        """Close the project and open another, in the background. `then` is called once it is."""
        if self.busy:
            raise FaceAlignError("Wait for the running job to finish.")
        old = self._let_go()
        self.canvas.hide_layers()
        self.switched.emit()

        def switch() -> Session:
            if old is not None:  # first, since it may be the same project with edits to write
                old.close()
            return Session(path)

        def opened(session: Session) -> None:
            self._opening, self._editor = None, Editor(session)
            session.problem.connect(self.say)
            session.opened.connect(self.gestures.unhover)
            session.leaving.connect(self._drop_answers)
            self.canvas.attach(self._editor)
            self.switched.emit()
            if then is not None:
                then()

        def failed(error: BaseException) -> None:
            self._opening = None
            self.say(error)

        self._progress = (0, 0)
        self._opening = self._jobs.submit(switch, opened, failed)

    def close(self) -> None:
        """Finish saving and stop the trainer. This touches no widget, as they may be gone."""
        opening, self._opening = self._opening, None
        if opening is not None:
            self._jobs.finish()
            self._jobs.abandon()
            opening.result().close()
        elif (editor := self._let_go()) is not None:
            editor.close()

    def detach(self) -> None:
        """Close, and leave the viewer as it was found."""
        self.gestures.detach()
        self.loupe.deleteLater()
        try:
            self.close()
        finally:
            self.canvas.remove_layers()

    def _drop_answers(self) -> None:
        """Clicks on one image say nothing about another."""
        if self.prompt is not None and self.prompt.answers:
            self.ask(None)

    def _let_go(self) -> Editor | None:
        if (editor := self._editor) is not None:
            editor.finish()
            self._editor = self.prompt = None
            self.canvas.attach(None)
        return editor

    def say(self, text: object) -> None:
        self.said.emit(str(text))

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something for the user, and show them why if it cannot be done."""
        try:
            action()
        except FaceAlignError as error:
            self.say(error)
        self.canvas.flush()

    def run[T](
        self, work: Callable[[Progress], T], then: Callable[[T], object] | None = None
    ) -> None:
        """Run `work(progress)` in a thread once all edits are saved, then `then(result)` here."""
        saved = self.session.saver.caught_up() if self.is_open else None

        def job() -> T:
            self._progress = (0, 0)
            if saved is not None:
                saved.result()
            return work(lambda done, total: setattr(self, "_progress", (done, total)))

        def finished(result: T) -> None:
            if then is not None:
                self.attempt(lambda: then(result))

        self._jobs.submit(job, finished)

    def ask(self, prompt: Prompt | None) -> None:
        """Start asking for clicks, or with None, stop."""
        self.prompt = prompt
        self.canvas.mark(prompt.answers if prompt is not None and not prompt.on_points else [])
        self.restate()

    def restate(self) -> None:
        """Bring the dock's words up to date."""
        if self.is_open:
            self.session.status_changed.emit()

    def answer(self, xy: Points, hit: tuple[int, int] | None) -> None:
        if (prompt := self.prompt) is None or (prompt.on_points and hit is None):
            return
        if prompt.on_points and hit is not None:
            self.editor.select(hit[1], hit[0])
            if hit[1] not in prompt.answers:
                prompt.answers.append(hit[1])
        else:
            prompt.answers.append(xy)
        finished = len(prompt.answers) == len(prompt.texts)
        self.ask(None if finished else prompt)
        if finished:
            prompt.then(prompt.answers)

    def poll(self) -> None:
        if self._jobs.busy:
            try:
                self._jobs.poll()
            finally:
                self.progressed.emit(self._progress if self._jobs.busy else None)
        if self._editor is not None:
            self._editor.poll()
            self.canvas.flush()
