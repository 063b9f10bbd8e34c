"""A heading with a panel folded under it, and the keyboard's way through that panel."""

from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QSizePolicy,
    QSlider,
    QWidget,
)

from .bench import Bench
from .panels import PANELS
from .widgets import button, key_of, stack

_PRESSED = (QAbstractButton, QComboBox, QSlider)
_TYPED = (QAbstractSpinBox, QLineEdit)


class Fold(QWidget):
    def __init__(self, bench: Bench, title: str) -> None:
        super().__init__()
        self.panel: QWidget | None = None
        self._bench, self._title, self._key = bench, title, key_of(title)
        module, self._class = PANELS[title].split(":")
        self._module = f".panels.{module}"
        self.heading = button(bench, "", f"Show or hide this panel ({self._key})", self.toggle)
        self.heading.setStyleSheet("text-align: left; background: transparent; font-weight: bold")
        self._layout = stack(self, self.heading)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._mark("▸")

    def toggle(self) -> None:
        if self.panel is None or self.panel.isHidden():
            self.use(lambda _: None)
        else:
            self.panel.hide()
            self._mark("▸")

    def enter(self) -> None:
        """Toggle by the keyboard, after which Tab goes through the panel's controls."""
        self.heading.setFocus()
        self.toggle()

    def use(self, then: Callable[[Any], object]) -> None:
        """Unfold without holding up the window, and pass the panel to `then`."""
        bench, session = self._bench, self._bench.session

        def imported() -> None:
            if bench.is_open and bench.session is session:
                bench.attempt(lambda: then(self.unfold()))

        bench.dock.loader.after(self._module, imported)

    def unfold(self) -> QWidget:
        if self.panel is None:
            self.panel = getattr(import_module(self._module, __package__), self._class)(self._bench)
            self._layout.addWidget(self.panel)
        self.panel.show()
        self._mark("▾")
        self.link_controls()
        self._bench.dock.reveal(self)
        return self.panel

    def link_controls(self) -> None:
        """Let Tab reach each control, and say so where it has no key of its own."""
        controls = [w for w in self.findChildren(QWidget) if _is_control(w, self.window())]
        for control in controls:
            if isinstance(control, _PRESSED):  # a click leaves the keyboard with the canvas
                control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if (tip := control.toolTip()) and not tip.endswith(")"):
                control.setToolTip(f"{tip} ({self._key}, then Tab)")
        for first, second in pairwise(controls):
            QWidget.setTabOrder(first, second)

    def _mark(self, arrow: str) -> None:
        self.heading.setText(f"{arrow} {self._title}")


def _is_control(widget: QWidget, window: QWidget | None) -> bool:
    """Not counting the parts of a control, or what is in a dialog."""
    is_part = isinstance(widget.parentWidget(), (*_TYPED, QAbstractItemView, QScrollBar))
    return isinstance(widget, _PRESSED + _TYPED) and not is_part and widget.window() is window
