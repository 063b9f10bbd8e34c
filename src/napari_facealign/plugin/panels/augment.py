"""Choose how copies are changed, see some of them at once, and write the enlarged set."""

from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

import numpy as np
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QFileDialog, QFormLayout, QGridLayout, QLabel, QSlider, QSpinBox, QWidget

from ...augmentation import Recipe, Reshaper
from ...labels import Instance
from ...workflow.augmented_set import Augmenter
from ...workflow.augmenting import augment, finished_labels, labelled_images, learn_shapes
from ...workflow.worker import Worker
from ..bench import Bench
from ..thumbnails import thumbnail
from ..widgets import button, label, row, stack
from .exchange import format_box

_COLUMNS, _ROWS, _SIDE = 3, 2, 90
_STEPS = 1000  # of a slider
_PREVIEW_PIXELS = 500  # along the longer side; larger images are thinned out first
_POLL_MS = 30


class AugmentPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._worker = Worker("preview", bench.say)
        self._stale = True
        self._shapes: tuple[object, Reshaper | None] = (None, None)
        self.views = [QLabel() for _ in range(_COLUMNS * _ROWS)]
        self.hint = label("Drawing copies…")
        grid = QGridLayout(preview := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for number, view in enumerate(self.views):
            view.setAlignment(Qt.AlignmentFlag.AlignCenter)
            view.setFixedSize(_SIDE, _SIDE)
            grid.addWidget(view, *divmod(number, _COLUMNS))
        form = QFormLayout(settings := QWidget())
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(2)
        self._amounts: dict[str, float] = asdict(Recipe())
        self.sliders = {
            setting.name: self._add_slider(form, setting.name, **setting.metadata)
            for setting in fields(Recipe)
        }
        self.copies = _add_number(
            form, "Copies of each", 10, 10_000, "Changed copies of each image"
        )
        self.validation = _add_number(form, "Validation, %", 0, 90, "The share that is held out")
        self.seed = _add_number(form, "Seed", 0, 999_999, "The same seed gives the same copies")
        self.format = format_box("csv")
        write = button(bench, "Write set…", "Write the images, copies and labels", self._choose)
        stack(self, preview, self.hint, settings, row(self.format, write))
        self.seed.valueChanged.connect(self._outdate)
        self._session.opened.connect(self._outdate)
        self._session.landmarks_changed.connect(self._outdate)
        self.destroyed.connect(partial(_stop, self._worker))
        timer = QTimer(self)
        timer.timeout.connect(self._poll)
        timer.start(_POLL_MS)

    @property
    def busy(self) -> bool:
        return self._stale or self._worker.busy

    def write_to(self, out: Path) -> None:
        work = partial(
            augment,
            self._session.project,
            out,
            self.copies.value(),
            self.format.currentText(),
            self.seed.value(),
            recipe=self._recipe(),
            validation=self.validation.value() / 100,
        )
        self._bench.run(lambda bar: work(progress=bar), lambda r: self._bench.say("\n".join(r[:4])))

    def _choose(self) -> None:
        start = str(self._session.project.folder.parent)
        if folder := QFileDialog.getExistingDirectory(self, "Write the set into", start):
            self.write_to(Path(folder))

    def _add_slider(self, form: QFormLayout, name: str, most: float, meaning: str) -> QSlider:
        slider, value = QSlider(Qt.Orientation.Horizontal), QLabel(f"{self._amounts[name]:g}")
        slider.setRange(0, _STEPS)
        slider.setValue(round(self._amounts[name] / most * _STEPS))
        slider.setToolTip(meaning)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        value.setFixedWidth(42)

        def moved(position: int) -> None:
            self._amounts[name] = min(float(f"{position / _STEPS * most:.2g}"), most)
            value.setText(f"{self._amounts[name]:g}")
            self._outdate()

        slider.valueChanged.connect(moved)
        form.addRow(name.capitalize(), row(slider, value))
        return slider

    def _recipe(self) -> Recipe:
        return Recipe(**self._amounts)

    def _outdate(self, *_: object) -> None:
        self._stale = True

    def _poll(self) -> None:
        """Draw one preview at a time, so that a dragged slider never builds up a queue."""
        self._worker.poll()
        open_now = self._bench.is_open and self._bench.session is self._session
        if self._stale and open_now and self.isVisible() and not self._worker.busy:
            self._stale = False
            self._worker.submit(self._drawer(), self._show)

    def _drawer(self) -> Callable[[], list[QImage]]:
        project, page = self._session.project, self._session.page
        shown = {record.id for record in (page.records if page else ()) if record.id is not None}
        recipe, seed = self._recipe(), self.seed.value()
        saved = self._session.saver.caught_up()

        def draw() -> list[QImage]:
            saved.result()
            if not (stamps := project.label_stamps()):
                return []
            if self._shapes[0] != (stamps, project.schema):
                groups = labelled_images(finished_labels(project))
                self._shapes = (stamps, project.schema), learn_shapes(groups, project.schema)
            # The image on screen if it is accepted, or else the last one that was.
            records = list(project.records(shown & stamps.keys() or list(stamps)[-1:]))
            pixels = project.read_image(records[0].key)
            step = -(-max(pixels.shape[:2]) // _PREVIEW_PIXELS)
            small = [
                Instance(r.image, r.confirmed_points / step, r.states, r.frame) for r in records
            ]
            pixels = pixels[::step, ::step].copy()
            augmenter = Augmenter(project.schema, recipe, seed, self._shapes[1])
            copies = (augmenter.copy(pixels, small, n + 1) for n in range(len(self.views)))
            return [
                thumbnail(picture, np.concatenate([one.points for one in moved]), _SIDE)
                for picture, moved, _ in copies
            ]

        return draw

    def _show(self, pictures: list[QImage]) -> None:
        self.hint.setText("Accept an image to see copies of it.")
        self.hint.setVisible(not pictures)
        for view, picture in zip(self.views, pictures or [QImage()] * len(self.views), strict=True):
            view.setPixmap(QPixmap.fromImage(picture))


def _add_number(form: QFormLayout, text: str, value: int, most: int, tip: str) -> QSpinBox:
    box = QSpinBox()
    box.setRange(0, most)
    box.setValue(value)
    box.setToolTip(tip)
    form.addRow(text, box)
    return box


def _stop(worker: Worker, *_: object) -> None:
    worker.abandon()
