"""What the dock's parts share: the viewer, the open session, and ways to talk to the user."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from napari import Viewer
from psygnal import Signal
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QWidget

from ..labels import FaceAlignError, Points
from ..workflow.editor import Editor
from ..workflow.session import Session
from ..workflow.templates import Template
from ..workflow.worker import Worker
from .canvas import Canvas
from .gestures import Gestures
from .heap import Heap
from .loupe import Loupe

T = TypeVar("T")
Progress = Callable[[int, int], None]

_POLL_MS = 8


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

    def __init__(self, viewer: Viewer, dock: QWidget) -> None:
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
        self._heap = Heap()
        viewer.layers.events.removed.connect(self._heap.release)
        self._timer = QTimer(dock)
        self._timer.timeout.connect(self._poll)
        self._timer.start(_POLL_MS)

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
        """Whether a job given to `run` is unfinished."""
        return self._jobs.busy

    def open(self, path: str | os.PathLike[str]) -> None:
        if self.busy:
            raise FaceAlignError("Wait for the running job to finish.")
        try:
            self.close()  # first, since it may be the same project with edits still to write
            self._editor = editor = Editor(Session(path))
            editor.session.problem.connect(self.say)
            editor.session.opened.connect(self.gestures.unhover)
            self.canvas.attach(editor)
        finally:
            self.canvas.hide_layers()
            self.switched.emit()

    def close(self) -> None:
        """Finish saving and stop the trainer. This touches no widget, as they may be gone."""
        editor, self._editor, self.prompt = self._editor, None, None
        self.canvas.attach(None)
        if editor is not None:
            editor.close()

    def say(self, text: object) -> None:
        self.said.emit(str(text))

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something for the user, and show them why if it cannot be done."""
        try:
            action()
        except FaceAlignError as error:
            self.say(error)
        self.canvas.flush()

    def run(self, work: Callable[[Progress], T], then: Callable[[T], object] | None = None) -> None:
        """Run `work(progress)` in a thread once all edits are saved, then `then(result)` here."""
        saved = self.session.saver.worker.submit(lambda: None) if self.is_open else None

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

    def _poll(self) -> None:
        self._heap.settle()
        if self._jobs.busy:
            try:
                self._jobs.poll()
            finally:
                self.progressed.emit(self._progress if self._jobs.busy else None)
        if self._editor is not None:
            self._editor.poll()
            self.canvas.flush()
