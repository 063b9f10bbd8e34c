"""The list of images, with each one's state and confidence."""

from typing import Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer
from qtpy.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTableView, QWidget

from ...project import ImageKey, Stage
from ...workflow.session import Session
from ..bench import Bench
from ..review.orders import OrderBox
from ..widgets import row, stack

_FILTERS = {
    "All": tuple(Stage),
    "To do": (Stage.EMPTY, Stage.PROPOSED, Stage.STARTED),
    "To review": (Stage.REVIEW,),
    "Done": (Stage.DONE,),
    "Skipped": (Stage.SKIPPED,),
}
_COLUMNS = ("Image", "State", "Score")
_TYPING_MS = 200


class _Table(QAbstractTableModel):
    """Qt asks only for the rows in view, so the length of the list does not matter."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.worklist = session.worklist

    def rowCount(self, parent: Any = None) -> int:
        return len(self.worklist.shown)

    def columnCount(self, parent: Any = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _COLUMNS[section] if is_title else None

    def data(self, index: Any, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        key = self.worklist.shown[index.row()]
        stage, _, score = self.worklist.summary(key)
        state = "" if stage is Stage.EMPTY else stage.value
        state = "unreadable" if key in self.worklist.unreadable else state
        cells = self.worklist.title(key), state, "" if score is None else f"{score:.2f}"
        return str(cells[index.column()])


class ImagesPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._session = session = bench.session
        self.search = QLineEdit(session.catalogue.view.text)
        self.search.setPlaceholderText("Name contains…")
        self.search.setClearButtonEnabled(True)
        self.search.returnPressed.connect(self.search.clearFocus)
        self.stages = QComboBox()
        self.stages.addItems(list(_FILTERS))
        self.stages.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for widget in (self.search, self.stages):
            widget.setToolTip("Enter, Next and Previous keep to the images that are listed")
        typed = QTimer(self)
        typed.setSingleShot(True)
        typed.timeout.connect(self._filter)
        self.search.textChanged.connect(lambda _: typed.start(_TYPING_MS))
        self.stages.currentIndexChanged.connect(self._filter)

        self._table = _Table(session, self)
        self.view = view = QTableView()
        view.setModel(self._table)
        view.setToolTip("Click an image to go to it. The score is the model's confidence.")
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setTextElideMode(Qt.TextElideMode.ElideLeft)
        view.setWordWrap(False)
        view.setShowGrid(False)
        view.setFixedHeight(190)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(20)
        view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        view.setColumnWidth(1, 74)
        view.setColumnWidth(2, 50)
        view.clicked.connect(self._go)
        self.order = OrderBox(bench)
        stack(self, row(self.search, self.stages), self.order, view)
        session.catalogue.changed.connect(self._relist)
        session.catalogue.updated.connect(self._repaint)
        session.opened.connect(self._follow)
        self._follow()

    def _filter(self, *_: object) -> None:
        catalogue, stages = self._session.catalogue, _FILTERS[self.stages.currentText()]
        catalogue.arrange(catalogue.view._replace(text=self.search.text(), stages=stages))

    def _go(self, index: QModelIndex) -> None:
        self._session.go_to(self._table.worklist.shown[index.row()])

    def _relist(self) -> None:
        self._table.beginResetModel()
        self._table.worklist = self._session.worklist
        self._table.endResetModel()
        self._follow()

    def _repaint(self, key: ImageKey) -> None:
        self.view.viewport().update()

    def _follow(self) -> None:
        if (current := self._table.worklist.row(self._session.key)) is not None:
            self.view.selectRow(current)
