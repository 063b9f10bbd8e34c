"""Choosing the method, and seeing how each family is doing."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QWidget

from ...engine import METHODS
from ...workflow.families import describe_standing
from ..bench import Bench
from ..widgets import command_button, label, row, stack

_TITLES = {"auto": "Automatic", "asm": "ASM", "bam": "BAM", "sc-bam": "SC-BAM"}


class MethodPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._session = session = bench.session
        self.method, self.standing = QComboBox(), label()
        for method in METHODS:
            self.method.addItem(_TITLES[method], method)
        self.method.setCurrentIndex(self.method.findData(session.settings["method"] or "auto"))
        self.method.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.method.setToolTip(
            "Automatic trains both families, and gives each the say that it earns on your images"
        )
        self.method.activated.connect(lambda _: session.keep("method", self.method.currentData()))
        stack(self, row(self.method, command_button(bench, "Other proposal")), self.standing)
        self._shown: object = self
        session.status_changed.connect(self._show_standing)
        self._show_standing()

    def _show_standing(self) -> None:
        if (model := self._session.model) is not self._shown:
            self._shown = model
            self.standing.setText(describe_standing(model))
