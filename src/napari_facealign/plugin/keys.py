"""Shortcuts that win over napari's own, but never over typing."""

from functools import partial

from qtpy.QtCore import QObject, Qt
from qtpy.QtGui import QKeySequence, QShortcut  # type: ignore[attr-defined]
from qtpy.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QTextEdit

from .bench import Bench
from .commands import COMMANDS, perform

_TYPING = (QAbstractSpinBox, QLineEdit, QPlainTextEdit, QTextEdit)


class Keys(QObject):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench.dock)
        self._bench = bench
        self._shortcuts = []
        for name, command in COMMANDS.items():
            for key in command.keys.split():
                shortcut = QShortcut(QKeySequence(key), bench.dock)
                # Application-wide, so that they also work when the dock floats.
                shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
                shortcut.setAutoRepeat(command.repeats)
                shortcut.activated.connect(partial(perform, bench, name))
                self._shortcuts.append(shortcut)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self.update)
        bench.viewer.layers.selection.events.active.connect(self.update)
        bench.switched.connect(self.update)
        self.update()

    def detach(self) -> None:
        self._bench.viewer.layers.selection.events.active.disconnect(self.update)

    def update(self, *_: object) -> None:
        window, ours = QApplication.activeWindow(), self._bench.dock.window()
        in_window = ours is not None and window in (None, ours, ours.parentWidget())
        typing = isinstance(QApplication.focusWidget(), _TYPING)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(self._bench.canvas.in_use and in_window and not typing)
