"""The one dock widget: the loop's controls in view, and the rest folded away.

It appears at once and fills when the rest has been imported, so it imports little itself.
"""

from collections.abc import Callable
from functools import cached_property, partial
from inspect import unwrap
from typing import TYPE_CHECKING, Any, cast

from napari import Viewer
from qtpy.QtCore import QEvent, QSize, Qt, QTimer
from qtpy.QtWidgets import (
    QApplication,
    QLabel,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from .loading import Loader
from .panels import IMAGES, PANELS

if TYPE_CHECKING:
    from .bench import Bench
    from .folds import Fold
    from .loop import Loop

_POLL_MS, _LAYOUT_MS = 8, 50
_WELCOME = (
    "Open a folder of images and label the first. From then on each image comes with a "
    "proposal, and you drag only the points that are wrong."
)
_FOCUS_RING = ", ".join(
    f"Q{kind}:focus" for kind in ("PushButton", "ComboBox", "CheckBox", "Slider")
)


class Dock(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        # napari hands plugins a checking proxy, which is too slow to use on every mouse move.
        self._viewer = cast(Viewer, unwrap(cast(Any, napari_viewer)))
        self.loop: Loop | None = None
        self.folds: dict[str, Fold] = {}
        self.message = QLabel()
        self.message.setStyleSheet("background: #ffe08a; color: black; padding: 4px")
        self.message.setTextFormat(Qt.TextFormat.PlainText)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setWordWrap(True)
        self.message.setMinimumWidth(1)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._progress = QProgressBar()
        self._top: QWidget = QLabel("Starting…")
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._layout = QVBoxLayout(self)
        for widget in (self._top, self.message, self._progress):
            self._layout.addWidget(widget)
        self._layout.addWidget(self._scroll, 1)
        self._layout.setContentsMargins(6, 4, 6, 4)
        self._layout.setSpacing(4)
        self.message.hide()
        self._progress.hide()
        self.setStyleSheet(f"{_FOCUS_RING} {{ border: 1px solid #0091ea }}")
        self.setMinimumWidth(300)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

        self.loader = Loader(self._say)
        self._viewer.layers.events.removed.connect(self.loader.release)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.loader.poll)
        self._timer.start(_POLL_MS)
        self.loader.prepare_for_layers()
        self.when_ready(lambda _: None)

    @cached_property
    def bench(self) -> "Bench":
        """Asked for before the dock has filled, this waits for it."""
        from .bench import Bench
        from .keys import Keys

        bench = Bench(self._viewer, self)
        self.keys = Keys(bench)
        bench.said.connect(self._say)
        bench.progressed.connect(self._show_progress)
        bench.switched.connect(partial(self._rebuild, bench))
        self._timer.timeout.connect(bench.poll)
        self.destroyed.connect(lambda *_: bench.close())
        application = cast(QApplication, QApplication.instance())
        application.aboutToQuit.connect(self._quit)
        application.applicationStateChanged.connect(self._look_again)
        self._rebuild(bench)
        return bench

    def when_ready(self, then: Callable[["Bench"], object]) -> None:
        for module in (".keys", ".folds", ".panels.start"):
            self.loader.after(module, lambda: None)
        self.loader.after(".loop", lambda: self.bench.attempt(partial(then, self.bench)))

    def sizeHint(self) -> QSize:
        return QSize(320, 600)

    def changeEvent(self, event: QEvent) -> None:
        # napari sends a removed dock no close event: it only takes its parent away.
        if event.type() == QEvent.Type.ParentChange and self.parentWidget() is None:
            self._timer.stop()
            self.deleteLater()
            if "bench" in vars(self):
                self.keys.detach()
                self.bench.detach()
        super().changeEvent(event)

    def unfold(self, title: str) -> QWidget:
        """Show a panel and return it, waiting for its imports if need be."""
        return self.folds[title].unfold()

    def reveal(self, widget: QWidget) -> None:
        """Scroll as much of a widget into view as fits, its top first, once it is laid out."""

        def scroll() -> None:
            top = widget.mapTo(cast(QWidget, self._scroll.widget()), widget.rect().topLeft()).y()
            for y in (top + widget.height(), top):
                self._scroll.ensureVisible(0, y, 0, 0)

        laid_out = QTimer(widget)
        laid_out.timeout.connect(scroll)
        laid_out.timeout.connect(laid_out.deleteLater)
        laid_out.start(_LAYOUT_MS)

    def _quit(self) -> None:
        self.bench.close()

    def _look_again(self, state: Qt.ApplicationState) -> None:
        """Whoever comes back from another program may have changed the files there."""
        if state == Qt.ApplicationState.ApplicationActive and self.bench.is_open:
            self.bench.session.catalogue.look_again()

    def _rebuild(self, bench: "Bench") -> None:
        from .folds import Fold
        from .loop import Loop
        from .panels.start import StartPanel
        from .widgets import label, stack

        self.loop = Loop(bench) if bench.is_open else None
        self.folds = {title: Fold(bench, title) for title in PANELS if bench.is_open}
        stack(body := QWidget(), *self.folds.values() or [StartPanel(bench)]).addStretch()
        top = self.loop or label(_WELCOME)
        bench.gestures.unhover()
        self._layout.replaceWidget(self._top, top)
        self._top.hide()
        self._top.deleteLater()
        self._top = top
        self._scroll.setWidget(body)
        self._say("")
        if bench.is_open and bench.session.settings["order"]:
            self.folds[IMAGES].toggle()  # it keeps the list in that order

    def _say(self, text: object) -> None:
        self.message.setText(str(text))
        self.message.setVisible(bool(text))

    def _show_progress(self, progress: tuple[int, int] | None) -> None:
        self._progress.setVisible(progress is not None)
        if progress is not None:
            self._progress.setRange(0, progress[1])
            self._progress.setValue(progress[0])
