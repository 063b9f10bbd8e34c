"""The contact sheet, the check of finished labels, and the plot of drags."""

from functools import partial

from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QPainter, QPaintEvent
from qtpy.QtSvg import QSvgRenderer
from qtpy.QtWidgets import QListWidget, QWidget

from ...labels import FaceAlignError
from ...project import Effort
from ...workflow.review.label_check import LabelCheck, Suspect, check_labels
from ...workflow.review.plot import drags_plot
from ...workflow.review.sheet import Sheet, gather
from ..bench import Bench
from ..job import Job
from ..review.sheet import ContactSheet
from ..widgets import button, command_button, key_of, label, row, stack

_FEWEST_LISTED, _MOST_LISTED = 10, 1000


class DragsPlot(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.drags: list[int] = []
        self._session, self._accepted = bench.session, -1
        self.setFixedHeight(130)
        self.setToolTip("The drags that each accepted instance took, and their running mean")
        self._session.status_changed.connect(self._read)
        self._read()

    def _read(self) -> None:
        if self._accepted != (accepted := self._session.worklist.accepted):
            self._accepted = accepted
            self._session.saver.worker.submit(self._session.project.efforts, self._show)

    def _show(self, efforts: list[Effort]) -> None:
        self.drags = [effort.drags for effort in efforts]
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        if self.drags:
            ink = self.palette().color(self.foregroundRole()).name()
            svg = drags_plot(self.drags, size=(self.width(), self.height()), ink=ink, paper="none")
            QSvgRenderer(svg.encode()).render(painter, QRectF(self.rect()))
        else:
            words = "Your drags per image will be plotted here."
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, words)
        painter.end()


class ReviewPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._suspects: list[Suspect] = []
        self._wanted: Suspect | None = None  # to be selected once its image is open
        self.sheet: ContactSheet | None = None
        self.sheet_job, self.check_job = Job(bench), Job(bench)
        self.plot, self.verdict, self.suspects = DragsPlot(bench), label(), QListWidget()
        self.suspects.setFixedHeight(130)
        self.suspects.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.suspects.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.suspects.setStyleSheet("QListWidget::item { padding: 0; margin: 0 }")
        self.suspects.setToolTip(
            "The likeliest fault in each label, and how many times the usual its worst point is off"
        )
        self.suspects.clicked.connect(lambda index: self._visit(index.row()))
        tip = f"Look for swapped, mirrored and misplaced points ({key_of('Next suspect')})"
        buttons = row(
            command_button(bench, "Contact sheet"), button(bench, "Check labels", tip, self.check)
        )
        stack(self, buttons, self.sheet_job, self.check_job, self.verdict, self.suspects, self.plot)
        self._forget()
        self._session.opened.connect(self._select)
        self._session.landmarks_changed.connect(self._forget)

    def open_sheet(self) -> None:
        """The sheet starts at the current image. One that was only put aside comes back."""
        session, worklist = self._session, self._session.worklist
        if self.sheet is not None:
            self.sheet.show()
            self.sheet.activateWindow()
        elif self.sheet_job.isHidden():
            start = worklist.row(session.key) or 0
            keys, summaries = worklist.shown[start:] + worklist.shown[:start], worklist.summaries
            work = partial(gather, session.project, session.model, keys, summaries.copy())
            self.sheet_job.start(work, self._show_sheet)

    def check(self) -> None:
        if self._session.trainer.starting:  # compiling here as well would freeze the window
            raise FaceAlignError("The model is still starting. Try again in a moment.")
        self.check_job.start(partial(check_labels, self._session.project), self._show_check)

    def next_suspect(self) -> None:
        """Check the labels, if that is yet to be done."""
        if self._suspects:
            self._visit((self.suspects.currentRow() + 1) % len(self._suspects))
        elif self.check_job.isHidden():
            self.check()

    def _show_sheet(self, sheet: Sheet) -> None:
        self.sheet = ContactSheet(self._bench, sheet, self)
        self.sheet.finished.connect(self._sheet_closed)
        self.open_sheet()

    def _sheet_closed(self) -> None:
        if self.sheet is not None:
            self.sheet.deleteLater()
        self.sheet = None

    def _show_check(self, result: LabelCheck) -> None:
        self.suspects.clear()
        names, title = self._session.schema.landmarks, self._session.worklist.title
        count = min(max(_FEWEST_LISTED, result.standing_out), _MOST_LISTED)
        self._suspects = result.ranking[:count]
        self.suspects.addItems(
            [
                f"{s.suspicion:.1f}  {title(s.record.key)}: {s.describe(names)}"
                for s in self._suspects
            ]
        )
        self.verdict.setText(f"{result.summary} {key_of('Next suspect')} visits each.")
        self.verdict.show()
        self.suspects.show()

    def _forget(self) -> None:
        """Whatever was worked out, or is being, for other landmarks."""
        self.sheet_job.stop()
        self.check_job.stop()
        self._suspects, self._wanted = [], None
        self.suspects.clear()
        self.verdict.hide()
        self.suspects.hide()

    def _visit(self, index: int) -> None:
        self.suspects.setCurrentRow(index)
        self._wanted = suspect = self._suspects[index]
        self._bench.say(f"The check says: {suspect.describe(self._session.schema.landmarks)}.")
        self._session.go_to(suspect.record.key)
        self._select()

    def _select(self) -> None:
        page, suspect = self._session.page, self._wanted
        if page is not None and suspect is not None:
            self._wanted = None
            for instance, record in enumerate(page.records):
                if record.id == suspect.record.id:
                    self._bench.editor.select(suspect.landmarks[0], instance)
