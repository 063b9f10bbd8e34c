"""Add, rename, remove and reorder the landmarks, and edit their edges and mirror pairs."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QHeaderView, QMenu, QTableWidget, QTableWidgetItem, QWidget

from ...labels import FaceAlignError
from ...workflow import landmark_edits
from ..actions import selecting
from ..bench import Bench
from ..widgets import button, command_button, row, stack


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
        remove_tip = "Remove the selected landmark from every image. Restore brings it back."
        stack(
            self,
            table,
            row(
                command_button(bench, "Add landmark", "Add"),
                button(bench, "Remove", remove_tip, self.remove),
                button(bench, "Restore", "Bring back a removed landmark", self._offer_removed),
                button(bench, "Up", "Move the selected landmark up", partial(self.shift, -1)),
                button(bench, "Down", "Move the selected landmark down", partial(self.shift, 1)),
            ),
            row(*(command_button(bench, n) for n in ("Edge", "Mirror pair", "Suggest pairs"))),
        )
        self._session.landmarks_changed.connect(self._fill)
        self._session.edited.connect(self._follow)
        self._session.opened.connect(self._follow)
        self._fill()

    def remove(self) -> None:
        order = list(range(len(self._session.schema)))
        del order[self._selected()]
        self._bench.editor.select(None)
        landmark_edits.rearrange(self._session, order)

    def shift(self, step: int) -> None:
        order, landmark = list(range(len(self._session.schema))), self._selected()
        if landmark + step in order and self._session.page is not None:
            order.insert(landmark + step, order.pop(landmark))
            landmark_edits.rearrange(self._session, order)
            self._bench.editor.selected = landmark + step

    def _selected(self) -> int:
        if (landmark := self._bench.editor.selected) is None:
            raise FaceAlignError("Select a landmark first.")
        return landmark

    def _offer_removed(self) -> None:
        if not (removed := self._session.project.removed_landmarks()):
            raise FaceAlignError("No landmark has been removed.")
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for landmark_id, name in removed.items():
            restore = partial(landmark_edits.bring_back, self._session, landmark_id, name)
            menu.addAction(name.replace("&", "&&"), restore)
        menu.popup(self.cursor().pos())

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
