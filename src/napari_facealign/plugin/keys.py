"""Shortcuts that win over napari's own, but never over typing or a control that has the focus."""

from functools import partial

from qtpy.QtCore import QObject, Qt
from qtpy.QtGui import QKeySequence, QShortcut  # type: ignore[attr-defined]
from qtpy.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QTextEdit

from .bench import Bench
from .commands import COMMANDS, perform

_TYPING = (QAbstractSpinBox, QLineEdit, QPlainTextEdit, QTextEdit)
_OF_A_CONTROL = {"Space", "Left", "Right", "Up", "Down"}


class Keys(QObject):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench.dock)
        self._bench = bench
        self._shortcuts = {}
        for name, command in COMMANDS.items():
            for key in command.keys.split():
                shortcut = QShortcut(QKeySequence(key), bench.dock)
                # Application-wide, so that they also work when the dock floats.
                shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
                shortcut.setAutoRepeat(command.repeats)
                shortcut.activated.connect(partial(self.perform, name))
                self._shortcuts[key] = shortcut, command.opens
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self.update)
        bench.viewer.layers.selection.events.active.connect(self.update)
        bench.switched.connect(self.update)
        self.update()

    def perform(self, name: str) -> None:
        perform(self._bench, name)

    def detach(self) -> None:
        self._bench.viewer.layers.selection.events.active.disconnect(self.update)

    def update(self, *_: object) -> None:
        dock, focus = self._bench.dock, QApplication.focusWidget()
        window, ours = QApplication.activeWindow(), dock.window()
        in_window = ours is not None and window in (None, ours, ours.parentWidget())
        in_window = in_window and QApplication.activePopupWidget() is None
        in_dock = focus is not None and dock.isAncestorOf(focus)
        typing = isinstance(focus, _TYPING)
        tabbed_to = in_dock and focus is not None and focus.focusPolicy() == Qt.FocusPolicy.TabFocus
        tabbed_to = tabbed_to and all(focus is not fold.heading for fold in dock.folds.values())
        for key, (shortcut, opens) in self._shortcuts.items():
            taken = typing or (tabbed_to and key in _OF_A_CONTROL)
            free = not taken or (in_dock and key == "Esc")
            shortcut.setEnabled(in_window and free and (opens or self._bench.canvas.in_use))
