"""A button for each command that is not in the loop, the image's scale, and who is labelling."""

from qtpy.QtWidgets import QLineEdit, QWidget

from ..bench import Bench
from ..widgets import command_button, label, row, stack

_ROWS = (
    ("Least certain", "Occluded", "Unpin"),
    ("Propose again", "Three clicks", "Flip"),
    ("Frame", "Hide points", "Live refit"),
    ("Add instance", "Remove instance"),
    ("Respace", "Set scale", "Rescan"),
)


class ToolsPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._session = session = bench.session
        self.scale = label()
        self.annotator = QLineEdit(session.settings["annotator"] or "")
        self.annotator.setPlaceholderText("Your name (optional)")
        self.annotator.setToolTip("Stored with each instance that you accept")
        self.annotator.textEdited.connect(lambda name: session.keep("annotator", name.strip()))
        self.annotator.returnPressed.connect(self.annotator.clearFocus)
        stack(
            self,
            label("Shift+drag moves the whole shape. Ctrl+drag turns and scales it."),
            *(row(*(command_button(bench, name) for name in names)) for names in _ROWS),
            self.scale,
            self.annotator,
        )
        session.opened.connect(self._show_scale)
        self._show_scale()

    def _show_scale(self) -> None:
        if (page := self._session.page) is not None and (details := page.details) is not None:
            size = f"{details.scale:.5g} {details.unit or 'units'}" if details.scale else "not set"
            self.scale.setText(f"Pixel size: {size}")
