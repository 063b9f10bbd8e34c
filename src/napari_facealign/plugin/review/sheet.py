"""The contact sheet: a window of proposals, the worst first, to tick and accept."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import (  # type: ignore[attr-defined]
    QColor,
    QIcon,
    QImage,
    QKeySequence,
    QPainter,
    QPen,
    QPixmap,
    QShortcut,
)
from qtpy.QtWidgets import QDialog, QListWidget, QListWidgetItem, QPushButton, QWidget

from ...images import ImageError
from ...labels import Progress, State
from ...project import ImageKey, Record
from ...workflow.picture import Picture
from ...workflow.review.sheet import Sheet, accept_many
from ...workflow.review.waiting import UNTOUCHED
from ..bench import Bench
from ..job import Job
from ..overlay import LOOKS
from ..widgets import button, label, row, stack
from .tiles import Style, as_usually_turned, draw_tile

COLUMNS, ROWS = 6, 3
_PAGE = COLUMNS * ROWS
_SIDE = 176
_CELL = QSize(_SIDE + 10, _SIDE + 26)


class Cell(NamedTuple):
    key: ImageKey
    records: list[Record]  # exactly what is drawn, and so what is accepted
    image: QImage | None  # None if there is nothing to show


class ContactSheet(QDialog):
    """Only what is on screen can be ticked, so nothing is accepted unseen."""

    def __init__(self, bench: Bench, sheet: Sheet, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench, self._session, self._sheet = bench, (session := bench.session), sheet
        self._keys = list(sheet.scores)
        reference, contrast = bench.editor.reference, session.settings["contrast"]
        self._style = Style(_SIDE, reference, session.schema.edges, contrast)
        self._drawn: dict[int, list[Cell]] = {}
        self.page, self.cells = 0, list[Cell]()
        self.setWindowTitle("Contact sheet")
        self.job = Job(bench, quiet=True)
        self.heading, self.message = label(), label()
        self.grid = grid = QListWidget()
        grid.setViewMode(QListWidget.ViewMode.IconMode)
        grid.setMovement(QListWidget.Movement.Static)
        grid.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        grid.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        grid.setIconSize(QSize(_SIDE, _SIDE))
        grid.setGridSize(_CELL)
        grid.setStyleSheet("QListWidget::item { background: transparent; padding: 0; margin: 0 }")
        grid.setMinimumSize(COLUMNS * _CELL.width() + 28, ROWS * _CELL.height() + 8)
        grid.itemDoubleClicked.connect(self._correct)
        grid.itemSelectionChanged.connect(self._count)
        self._accept = self._action(
            "Accept", "Return Enter", "Accept the ticked", self.accept_ticked
        )
        actions = row(
            self._action("Previous", "A PgUp", "Show worse proposals", partial(self._step, -1)),
            self._action("Next", "D PgDown", "Show better proposals", partial(self._step, 1)),
            self._action("Tick all", "Ctrl+A", "Tick the whole page, or clear it", self._tick_all),
            self._accept,
            self._action("Correct", "C", "Open the last one clicked in the viewer", self._correct),
            self._action("Undo", "Ctrl+Z", "Take back the last edit", session.undo),
            self._action("Close", "G", "The rest stay to do", self.close),
        )
        stack(self, self.heading, grid, self.message, actions, self.job).setContentsMargins(
            8, 6, 8, 8
        )
        self.message.hide()
        self.finished.connect(self._finish)
        session.catalogue.changed.connect(self._restate)
        session.catalogue.updated.connect(self._restate)
        session.landmarks_changed.connect(self._outdated)
        bench.said.connect(self._say)
        self._turn_to(0)

    @property
    def pages(self) -> int:
        return -(-len(self._keys) // _PAGE)

    def _action(self, text: str, keys: str, tip: str, action: Callable[[], object]) -> QPushButton:
        sequences = [QKeySequence(key) for key in keys.split()]
        name = sequences[0].toString(QKeySequence.SequenceFormat.NativeText)
        widget = button(self._bench, text, f"{tip} ({name})", action)
        widget.setAutoDefault(False)
        for sequence in sequences:
            shortcut = QShortcut(sequence, self)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(widget.click)
        return widget

    def _step(self, step: int) -> None:
        if 0 <= self.page + step < self.pages:
            self._turn_to(self.page + step)

    def _turn_to(self, page: int) -> None:
        self.page = page
        self._drawn = {near: cells for near, cells in self._drawn.items() if abs(near - page) < 2}
        self._fill(self._drawn.get(page, []))
        self._draw_next()

    def _draw_next(self) -> None:
        """This page if it is not drawn yet, and else the one after."""
        wanted = [p for p in (self.page, self.page + 1) if p < self.pages and p not in self._drawn]

        def drawn(cells: list[Cell]) -> None:
            self._drawn[wanted[0]] = cells
            if wanted[0] == self.page:
                self._fill(cells)
            self._draw_next()

        if wanted:
            self.job.start(partial(self._draw, wanted[0]), drawn)

    def _draw(self, page: int, progress: Progress) -> list[Cell]:
        project, cells = self._session.project, list[Cell]()
        keys = self._keys[page * _PAGE : (page + 1) * _PAGE]
        shown = {key: self._sheet.records(project, key) for key in keys}
        shapes = [record.points for records in shown.values() for record in records]
        style = self._style._replace(reference=as_usually_turned(self._style.reference, shapes))
        for key, records in shown.items():
            progress(len(cells), _PAGE)
            image = None
            try:
                picture = Picture(project.read_image(key))
            except ImageError:
                records = []
            if records:
                image = draw_tile(picture, np.array([r.points for r in records]), style).image
            cells.append(Cell(key, records, image))
        return cells

    def _fill(self, cells: list[Cell]) -> None:
        self.grid.clear()
        self.cells = cells
        for cell in cells:
            item = QListWidgetItem(_icon(cell.image), "", self.grid)
            item.setSizeHint(_CELL - QSize(4, 2))
        self._restate()
        left_out = self._sheet.left_out
        more = f" Another {left_out:,} come on later sheets." * bool(left_out)
        hint = "Click those that need no drag, then press Enter. Double-click to correct one."
        self.heading.setText(
            f"Page {self.page + 1} of {self.pages}, the least confident first. "
            f"{hint if cells else 'Loading…'}{more}"
        )

    def _restate(self, *_: object) -> None:
        """Grey out whatever has been dealt with, here or in the viewer."""
        worklist = self._session.worklist
        for index, cell in enumerate(self.cells):
            item, score = self.grid.item(index), self._sheet.scores[cell.key]
            stage = worklist.summary(cell.key).stage
            waits = stage in UNTOUCHED and cell.image is not None
            state = "" if score is None else f"{score:.2f}"
            state = state if waits else "unreadable" if stage in UNTOUCHED else stage.value
            assert item is not None
            item.setText(f"{state}  {worklist.title(cell.key)}")
            item.setSelected(waits and item.isSelected())
            flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            item.setFlags(flags if waits else Qt.ItemFlag.NoItemFlags)
        self._count()

    def _ticked(self) -> list[Cell]:
        return [self.cells[index.row()] for index in self.grid.selectedIndexes()]

    def _count(self) -> None:
        count = len(self._ticked())
        self._accept.setText(f"Accept {count}" if count else "Accept")
        self._accept.setEnabled(bool(count))

    def _tick_all(self) -> None:
        before = len(self._ticked())
        self.grid.selectAll()
        if len(self._ticked()) == before:
            self.grid.clearSelection()

    def accept_ticked(self) -> None:
        accept_many(self._session, {cell.key: cell.records for cell in self._ticked()})
        self.grid.clearSelection()
        self._step(1)

    def _correct(self, *_: object) -> None:
        if (item := self.grid.currentItem()) is not None:
            item.setSelected(False)
            self._session.go_to(self.cells[self.grid.currentRow()].key)
            self.hide()  # it floats over the viewer, and its key brings it back as it was

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.setVisible(bool(text))

    def _outdated(self) -> None:
        self.done(0)

    def _finish(self) -> None:
        self.job.stop()
        self._bench.said.disconnect(self._say)
        self._session.landmarks_changed.disconnect(self._outdated)
        for signal in (self._session.catalogue.changed, self._session.catalogue.updated):
            signal.disconnect(self._restate)


def _icon(image: QImage | None) -> QIcon:
    """A ticked tile has a frame and a tick, so that colour alone does not tell."""
    if image is None:
        return QIcon()
    icon, ticked = QIcon(QPixmap.fromImage(image)), QPixmap.fromImage(image)
    green, painter = QColor(LOOKS[State.ACCEPTED].colour), QPainter(ticked)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(green, 8))
    painter.drawRect(ticked.rect())
    painter.fillRect(0, 0, 26, 26, green)
    painter.setPen(QPen(QColor("black"), 3))
    painter.drawLine(6, 14, 11, 19)
    painter.drawLine(11, 19, 20, 7)
    painter.end()
    icon.addPixmap(ticked, QIcon.Mode.Selected)
    return icon
