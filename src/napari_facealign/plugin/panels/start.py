"""The ways to begin. With no project open, this is all that the dock shows."""

from qtpy.QtWidgets import QWidget

from ..bench import Bench
from ..commands import COMMANDS
from ..widgets import command_button, stack


class StartPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        stack(self, *(command_button(bench, name) for name, c in COMMANDS.items() if c.opens))
