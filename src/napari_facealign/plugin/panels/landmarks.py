"""Add, rename, remove and reorder the landmarks, and edit their edges and mirror pairs."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ...workflow import landmark_edits
from ..actions import selecting
from ..bench import Bench
from ..widgets import command_button, row, stack

_BUTTONS = {
    "Add": "Add landmark",
    "Remove": "Remove landmark",
    "Restore": "Restore landmark",
    "Up": "Landmark up",
    "Down": "Landmark down",
}


class LandmarksPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self.table = table = QTableWidget(0, 2)
        table.setHorizontalHeaderLabels(["Name", "Mirror of"])
        table.setToolTip("Click to select a landmark, and double-click to rename it")
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().setDefaultSectionSize(20)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        table.setFixedHeight(170)
        table.cellPressed.connect(self._select)
        table.itemChanged.connect(self._rename)
        stack(
            self,
            table,
            row(*(command_button(bench, name, text) for text, name in _BUTTONS.items())),
            row(*(command_button(bench, n) for n in ("Edge", "Mirror pair", "Suggest pairs"))),
        )
        self._session.landmarks_changed.connect(self._fill)
        self._session.edited.connect(self._follow)
        self._session.opened.connect(self._follow)
        self._fill()

    def _select(self, landmark: int, column: int) -> None:
        selecting(lambda editor: editor.select(landmark))(self._bench)

    def _rename(self, item: QTableWidgetItem) -> None:
        landmark, name = item.row(), item.text()
        self.table.blockSignals(True)  # the new name shows once the project has taken it
        item.setText(self._session.schema.landmarks[landmark])
        self.table.blockSignals(False)
        self._bench.attempt(lambda: landmark_edits.rename(self._session, landmark, name))

    def _fill(self) -> None:
        names, opposite = self._session.schema.landmarks, self._session.schema.mirror_order()
        self.table.blockSignals(True)
        self.table.setRowCount(len(names))
        for landmark, other in enumerate(opposite):
            mirror = QTableWidgetItem("" if other == landmark else names[other])
            mirror.setFlags(mirror.flags() & ~Qt.ItemFlag.ItemIsEditable)
            self.table.setItem(landmark, 0, QTableWidgetItem(names[landmark]))
            self.table.setItem(landmark, 1, mirror)
        self.table.blockSignals(False)
        self._follow()

    def _follow(self) -> None:
        if (landmark := self._bench.editor.selected) is None:
            self.table.clearSelection()
        else:
            self.table.selectRow(landmark)
