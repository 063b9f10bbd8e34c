"""Start a blind check, and read what it found."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ...images import ImageError
from ...labels import State
from ...workflow.picture import Picture
from ...workflow.review import agreement, blind, tables
from ..bench import Bench
from ..job import Job
from ..review.blind_desk import BlindDesk
from ..review.tiles import Style, Tile, draw_tile
from ..widgets import button, command_button, label, row, stack
from . import BLIND

_COUNTS = (5, 10, 20, 40)
_GUIDE_SIDE = 260
_COLUMNS = {
    "Landmark": "",
    "Bias": "How far the labels lie from the blind points on average, in % of the object's size. "
    "A star marks more than chance.",
    "Repeat": "Repeatability: the share of the variance that lies between objects. 1 is perfect.",
    "Ratio": "The variance of the labels over that of the blind points. Under 1, they vary less.",
}
_INVITATION = (
    "Did the proposals pull your labels toward the mean? Label a random few again with no "
    "proposal to see. Those points are kept apart from the labels."
)


class Report(NamedTuple):
    words: str
    rows: list[list[str]]
    csv: str
    waiting: int


class BlindPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._session, self._csv = bench, bench.session, ""
        self.desk: BlindDesk | None = None
        self.job = Job(bench, quiet=True)
        self.words, self.count = label(_INVITATION), QComboBox()
        self.count.addItems([f"{count} images" for count in _COUNTS])
        self.count.setCurrentIndex(1)
        self.count.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.count.setToolTip("How many to draw. Each check adds to the earlier ones.")
        self._start = command_button(bench, "Start a blind check", "Start")
        self._save = button(bench, "Save…", "Write these figures and more as CSV", self._write)
        self.table = table = QTableWidget(0, len(_COLUMNS))
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        table.setFixedHeight(170)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(20)
        table.horizontalHeader().setDefaultSectionSize(56)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, (title, tip) in enumerate(_COLUMNS.items()):
            table.setHorizontalHeaderItem(column, heading := QTableWidgetItem(title))
            heading.setToolTip(tip)
        self._front = QWidget()
        stack(self._front, self.words, row(self.count, self._start, self._save), table)
        self._layout = stack(self, self._front, self.job)
        self._show(Report(_INVITATION, [], "", 0))
        self._session.landmarks_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        self.job.start(lambda _: self._report(), self._show)

    def start(self) -> None:
        project, count = self._session.project, _COUNTS[self.count.currentIndex()]
        edges, contrast = self._session.schema.edges, self._session.settings["contrast"]
        style = Style(_GUIDE_SIDE, None, edges, contrast, State.PLACED)

        def draw(_: object) -> tuple[blind.BlindCheck, Tile | None]:
            check, guide = blind.BlindCheck.start(project, count), None
            with suppress(ImageError):  # the landmarks' names must do
                picture = Picture(project.read_image(check.example.key))
                guide = draw_tile(picture, check.example.confirmed_points[None], style)
            return check, guide

        self.job.start(draw, lambda drawn: self._begin(*drawn))

    def _begin(self, check: blind.BlindCheck, guide: Tile | None) -> None:
        for dialog in self._bench.dock.findChildren(QDialog):
            dialog.reject()
        self._set_aside(True)
        self.desk = BlindDesk(self._bench, check, guide, self._end)
        self._layout.addWidget(self.desk)

    def _end(self) -> None:
        self.desk = None
        self._set_aside(False)
        self.refresh()

    def _set_aside(self, aside: bool) -> None:
        """The rest of the dock would show the first labels, and edit what is out of sight."""
        dock = self._bench.dock
        others = [fold for title, fold in dock.folds.items() if title != BLIND]
        for widget in filter(None, (dock.loop, dock.folds[BLIND].heading, self._front, *others)):
            widget.setHidden(aside)

    def _report(self) -> Report:
        project = self._session.project
        pairs, waiting, schema = blind.pairs(project), len(blind.waiting(project)), project.schema
        if (result := agreement.agreement(pairs, may_reflect=not schema.mirror)) is None:
            few = f" Figures need {agreement.FEWEST_PAIRS} images with three points each."
            return Report(_INVITATION + few * bool(pairs), [], "", waiting)
        bias = 100 * np.hypot(*result.bias.T)
        rows = [
            [name, *(f"{value:.2f}" if np.isfinite(value) else "" for value in values)]
            for name, *values in zip(
                schema.landmarks, bias, result.repeatability, result.variance_ratio, strict=True
            )
        ]
        for index in np.flatnonzero(result.biased):
            rows[index][1] += " *"
        words = " ".join(tables.blind_notes(result, schema.landmarks))
        return Report(words, rows, tables.blind_figures(result, schema.landmarks).csv(), waiting)

    def _show(self, report: Report) -> None:
        self._csv = report.csv
        self.words.setText(report.words)
        self._start.setText(f"Resume ({report.waiting} left)" if report.waiting else "Start")
        self.count.setVisible(not report.waiting)
        self._save.setVisible(bool(report.rows))
        self.table.setVisible(bool(report.rows))
        self.table.setRowCount(len(report.rows))
        for index, cells in enumerate(report.rows):
            for column, cell in enumerate(cells):
                self.table.setItem(index, column, QTableWidgetItem(cell))

    def _write(self) -> None:
        suggested = str(self._session.project.folder / "blind.csv")
        if name := QFileDialog.getSaveFileName(self, "Save the blind check", suggested)[0]:
            path, csv = Path(name), self._csv
            self._bench.run(
                lambda _: tables.write_files(path.parent, {path.name: csv}, overwrite=True),
                lambda _: self._bench.say(f"Wrote {path}."),
            )
