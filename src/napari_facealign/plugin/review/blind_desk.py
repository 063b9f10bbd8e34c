"""The controls that stand in for the loop's during a blind check."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import (  # type: ignore[attr-defined]
    QColor,
    QKeySequence,
    QPainter,
    QPen,
    QPixmap,
    QShortcut,
)
from qtpy.QtWidgets import QLabel, QPushButton, QWidget

from ...images import ImageError
from ...labels import FaceAlignError, Points, State
from ...workflow.picture import Picture
from ...workflow.review.blind import Attempt, BlindCheck
from ..bench import Bench
from ..commands import COMMANDS
from ..job import Job
from ..overlay import LOOKS
from ..widgets import button, key_of, label, row, stack
from .blind_canvas import BlindCanvas
from .tiles import Tile


class BlindDesk(QWidget):
    """`left` is called once the canvas is the loop's again."""

    def __init__(
        self, bench: Bench, check: BlindCheck, guide: Tile | None, left: Callable[[], object]
    ) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._check, self._guide, self._left = check, guide, left
        self._place = 0  # in the check's queue
        self._steps: list[Attempt] = []  # empty while an image loads
        self._undone: list[Attempt] = []
        self.canvas = BlindCanvas(bench, self._answer, self._move)
        self.job = Job(bench, quiet=True)
        self.heading, self.hint, self.guide = label(), label(), QLabel()
        self.heading.setStyleSheet("font-weight: bold")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setMinimumHeight(3 * self.hint.fontMetrics().lineSpacing())
        self.guide.setToolTip("Where the landmark is on another image")
        stack(
            self,
            self.heading,
            self.hint,
            self.guide,
            row(
                self._action("Undo", "Take back the last point", self._undo),
                self._action("Redo", "Put it back", self._redo),
                self._action("Missing", "Pass over this landmark", partial(self._answer, np.nan)),
                self._action("Frame", "View the object", self._frame),
            ),
            row(
                self._action("Accept", "Keep these points, and go on", self._accept),
                self._action("Cancel", "Leave the check, to resume it later", self.leave, "Pause"),
            ),
            self.job,
        )
        # Opening another project or removing the dock deletes this without a word.
        self._close = close = _Once(self.canvas.close)
        self.destroyed.connect(close)
        self._load()

    def leave(self) -> None:
        self.job.stop()
        self._steps = []
        self.hide()  # which also switches its keys off
        self._close()
        self._left()
        self.deleteLater()

    def _action(
        self, command: str, tip: str, action: Callable[[], object], text: str | None = None
    ) -> QPushButton:
        """A button with the keys that the loop has for the same thing."""
        widget = button(self._bench, text or command, f"{tip} ({key_of(command)})", action)
        for key in COMMANDS[command].keys.split():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
            shortcut.activated.connect(widget.click)
        return widget

    def _load(self) -> None:
        if self._place == len(self._check.queue):
            self.leave()
            return
        record = self._check.queue[self._place]
        self._steps, self._undone = [], []
        self.canvas.show(None)
        self.heading.setText(f"Blind check: {self._place + 1} of {len(self._check.queue)}")
        self.hint.setText("Loading…")

        def read(_: object) -> Picture | ImageError:
            try:
                return Picture(self._session.project.read_image(record.key))
            except ImageError as error:
                return error

        def loaded(picture: Picture | ImageError) -> None:
            if isinstance(picture, ImageError):
                self._go_on()
                raise FaceAlignError(f"{picture} It was passed over.")
            self._steps = [self._check.attempt(record)]
            self.canvas.show(picture)
            self._frame()
            self._show()

        self.job.start(read, loaded)

    def _frame(self) -> None:
        if self._steps:
            self.canvas.frame(self._check.queue[self._place].confirmed_points)

    def _answer(self, xy: Points | float) -> None:
        if self._steps and not self._steps[-1].complete:
            self._add(self._steps[-1].answered(xy))

    def _move(self, landmark: int, xy: Points) -> None:
        if self._steps:
            self._add(self._steps[-1].moved(landmark, xy))

    def _add(self, attempt: Attempt) -> None:
        self._steps.append(attempt)
        self._undone.clear()
        self._save()

    def _undo(self) -> None:
        if len(self._steps) > 1:
            self._undone.append(self._steps.pop())
            self._save()

    def _redo(self) -> None:
        if self._undone:
            self._steps.append(self._undone.pop())
            self._save()

    def _save(self) -> None:
        record, annotator = self._check.queue[self._place], self._session.settings["annotator"]
        points = self._steps[-1].points
        self._session.saver.write(partial(self._check.save, record, points, annotator or None))
        self._bench.say("")
        self._show()

    def _accept(self) -> None:
        if self._steps and not self._steps[-1].complete:
            raise FaceAlignError(f"Click each landmark, or pass over it with {key_of('Missing')}.")
        if self._steps:
            self._go_on()

    def _go_on(self) -> None:
        self._session.saver.write(partial(self._check.finish, self._check.queue[self._place]))
        self._place += 1
        self._load()

    def _show(self) -> None:
        attempt, names = self._steps[-1], self._session.schema.landmarks
        self.canvas.draw(attempt.points)
        self.hint.setText(
            "Drag any point that is off, then press Enter."
            if attempt.complete
            else f"Click landmark “{names[attempt.reached]}” ({attempt.reached + 1} of "
            f"{len(names)}) of the object in the middle, or press {key_of('Missing')} to pass."
        )
        if self._guide is not None:
            picture = QPixmap.fromImage(self._guide.image)
            for x, y in self._guide.shapes[0, attempt.reached :][:1].tolist():
                painter = QPainter(picture)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for colour, width in (("black", 4.5), (LOOKS[State.PROPOSED].colour, 2.5)):
                    painter.setPen(QPen(QColor(colour), width))
                    if x == x:
                        painter.drawEllipse(QPointF(x, y), 7, 7)
                painter.end()
            self.guide.setPixmap(picture)


class _Once:
    def __init__(self, action: Callable[[], object]) -> None:
        self._actions = [action]

    def __call__(self, *_: object) -> None:
        if self._actions:
            self._actions.pop()()
