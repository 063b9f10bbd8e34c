"""Small pieces that the dock and its panels are made of."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from .bench import Bench
from .commands import COMMANDS, perform


def label(text: str = "") -> QLabel:
    """Wrapped, and plain so that a file's name is never taken for markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setMinimumWidth(1)  # a long name must not widen the dock
    return widget


def button(bench: Bench, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    """A button that leaves the keyboard with the canvas, and shows any FaceAlignError."""
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda *_: bench.attempt(action))
    return widget


def command_button(bench: Bench, name: str, text: str | None = None) -> QPushButton:
    tip = f"{COMMANDS[name].tip} ({key_of(name)})"
    return button(bench, text or name, tip, partial(perform, bench, name))


def key_of(name: str) -> str:
    """A command's main key, as this system writes it."""
    key = QKeySequence(COMMANDS[name].keys.split()[0])
    return key.toString(QKeySequence.SequenceFormat.NativeText)


def row(*widgets: QWidget) -> QWidget:
    parent = QWidget()
    _fill(QHBoxLayout(parent), widgets)
    return parent


def stack(parent: QWidget, *widgets: QWidget) -> QVBoxLayout:
    """Lay `widgets` out down `parent`."""
    layout = QVBoxLayout(parent)
    _fill(layout, widgets)
    return layout


def _fill(layout: QHBoxLayout | QVBoxLayout, widgets: tuple[QWidget, ...]) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
