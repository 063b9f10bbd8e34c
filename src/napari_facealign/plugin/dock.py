"""The one dock widget: the loop's controls in view, and the rest folded away."""

from functools import partial
from inspect import unwrap
from typing import Any, cast

from napari import Viewer
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QApplication, QProgressBar, QScrollArea, QSizePolicy, QWidget

from .bench import Bench
from .keys import Keys
from .loop import Loop
from .panels import PANELS
from .start import StartPanel
from .widgets import Fold, label, stack

_WELCOME = (
    "Open a folder of images and label the first. From then on each image comes with a "
    "proposal, and you drag only the points that are wrong."
)


class Dock(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        # napari hands plugins a checking proxy, which is too slow to use on every mouse move.
        self.bench = bench = Bench(cast(Viewer, unwrap(cast(Any, napari_viewer))), self)
        self.loop: Loop | None = None
        self.folds: dict[str, Fold] = {}
        self.message = label()
        self.message.setStyleSheet("background: #ffe08a; color: black; padding: 4px")
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._progress = QProgressBar()
        self._top = QWidget()
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        self._layout = stack(self, self._top, self.message, self._progress)
        self._layout.addWidget(self._scroll, 1)
        self._layout.setContentsMargins(6, 4, 6, 4)
        self._progress.hide()
        self.setMinimumWidth(300)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self._keys = Keys(bench)
        bench.said.connect(self._say)
        bench.progressed.connect(self._show_progress)
        bench.switched.connect(self._rebuild)
        self.destroyed.connect(partial(_close, bench))
        if (application := QApplication.instance()) is not None:
            application.aboutToQuit.connect(self._quit)
        self._rebuild()

    def sizeHint(self) -> QSize:
        return QSize(320, 600)

    def changeEvent(self, event: QEvent) -> None:
        # napari sends a removed dock no close event: it only takes its parent away.
        if event.type() == QEvent.Type.ParentChange and self.parentWidget() is None:
            self._keys.detach()
            self.bench.gestures.detach()
            self.bench.loupe.hide()
            try:
                self.bench.close()
            finally:
                self.bench.canvas.remove_layers()
                self.deleteLater()
        super().changeEvent(event)

    def unfold(self, title: str) -> QWidget:
        """Show a panel, and return it."""
        fold = self.folds[title]
        if fold.panel is None or fold.panel.isHidden():
            fold.toggle()
        assert fold.panel is not None
        return fold.panel

    def _quit(self) -> None:
        self.bench.close()

    def _rebuild(self) -> None:
        bench, body = self.bench, QWidget()
        self.loop = Loop(bench) if bench.is_open else None
        self.folds = {title: Fold(bench, title, make) for title, make in PANELS if bench.is_open}
        stack(body, *self.folds.values() or [StartPanel(bench)]).addStretch()
        top = self.loop or label(_WELCOME)
        self._layout.replaceWidget(self._top, top)
        self._top.hide()
        self._top.deleteLater()
        self._top = top
        self._scroll.setWidget(body)
        self._say("")

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.setVisible(bool(text))

    def _show_progress(self, progress: tuple[int, int] | None) -> None:
        self._progress.setVisible(progress is not None)
        if progress is not None:
            self._progress.setRange(0, progress[1])
            self._progress.setValue(progress[0])


def _close(bench: Bench, *_: object) -> None:
    bench.close()
