"""The loop's few controls, which are always in view."""

from magicgui.widgets import ComboBox
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QWidget

from ..workflow.templates import TEMPLATES
from . import hints
from .bench import Bench
from .guide import Guide
from .overlay import LOOKS
from .widgets import command_button, label, row, stack


class Loop(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.heading, self.hint, self.selection, self.status = (label() for _ in range(4))
        self.heading.setStyleSheet("font-weight: bold")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setToolTip(
            "Images finished, instances that the model has learned, and your recent drags"
        )
        self.template = ComboBox(
            choices=list(TEMPLATES), value=bench.template, tooltip="A ready set of landmarks"
        )
        self.template.native.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.template.changed.connect(lambda name: setattr(bench, "template", name))
        self.use_template = command_button(bench, "Use template")
        self._templates = row(self.template.native, self.use_template)
        self._guide = Guide(bench)
        self._undo, self._redo = command_button(bench, "Undo"), command_button(bench, "Redo")
        accept = command_button(bench, "Accept")
        accept.setStyleSheet("font-weight: bold")
        stack(
            self,
            self.heading,
            self.hint,
            self._templates,
            row(self._guide, _legend()),
            self.selection,
            row(command_button(bench, "Previous"), accept, command_button(bench, "Next")),
            row(self._undo, self._redo, *(command_button(bench, n) for n in ("Missing", "Skip"))),
            self.status,
        )
        session = bench.session
        for signal in (session.opened, session.edited, session.status_changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        bench = self._bench
        if not bench.is_open or (bench.editor.dragging and self._is_current()):
            return
        session = bench.session
        # A steady height keeps the buttons from moving under the mouse.
        self.hint.setMinimumHeight(3 * self.hint.fontMetrics().lineSpacing() + 4)
        self.heading.setText(hints.heading(session))
        self.hint.setText(hints.hint(bench))
        self.selection.setText(hints.selection(bench) or " ")
        self.status.setText(hints.status(session))
        self._templates.setVisible(bool(session.key) and not session.worklist.accepted)
        self._undo.setEnabled(bool(session.history.done))
        self._redo.setEnabled(bool(session.history.undone))
        self._guide.update()

    def _is_current(self) -> bool:
        return self.selection.text() == hints.selection(self._bench)


def _legend() -> QLabel:
    lines = [
        f'<span style="color: {look.colour}">{look.glyph}</span> {state.name.lower()}'
        for state, look in LOOKS.items()
    ]
    legend = QLabel("<br>".join(lines))
    legend.setFixedWidth(104)
    # The colours are made for a dark ground, in either theme.
    legend.setStyleSheet("background: #202020; color: white; padding-left: 6px")
    return legend
