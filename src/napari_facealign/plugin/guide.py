"""A small picture of where the landmark in question belongs."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import QPointF, QRectF
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ..images import ImageError
from ..labels import Points, State
from ..project import ImageKey, Record
from ..workflow.picture import Picture
from .bench import Bench
from .job import Job
from .loupe import to_image
from .overlay import LOOKS

_HEIGHT = 104


class Example(NamedTuple):
    key: ImageKey
    image: QImage
    where: QRectF  # in the whole image


class Guide(QWidget):
    """Shows the image accepted last or, failing that, only the shape."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._example: Example | None = None
        self._wanted: ImageKey | None = None
        self._job = Job(bench, quiet=True)
        self._job.setParent(self)
        self.setFixedHeight(_HEIGHT)
        self.setToolTip("Where the next, selected or pointed-at landmark belongs")
        bench.session.opened.connect(self._follow)
        self._page = bench.session.page
        bench.gestures.hover_changed.connect(self._repaint)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._bench.is_open:
            return
        editor, prompt = self._bench.editor, self._bench.prompt
        shape, schema = editor.session.last_shape, editor.session.schema
        hovered = self._bench.gestures.hovered
        candidates = (editor.next_to_place, hovered[1] if hovered else None, editor.selected)
        wanted = next((landmark for landmark in candidates if landmark is not None), None)
        example, label = self._example, editor.session.last_label
        if prompt is not None and prompt.guide is not None:
            template, landmarks = prompt.guide
            wanted = landmarks[len(prompt.answers)]
            if shape is None or schema != template.schema or np.isnan(shape[wanted, 0]):
                example, shape, schema = None, template.points, template.schema
        elif shape is None and editor.record is not None:
            shape = editor.record.points
        if shape is None or len(shape) != len(schema) or not np.isfinite(shape).any():
            return
        low, high = _bounds(shape)
        zoom = ((self.width(), self.height()) / (high - low)).min()
        painter = QPainter(self)
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.fillRect(QRectF(0, 0, *((high - low) * zoom)), QColor("#202020"))
        if example is not None and label is not None and example.key == label.key:
            painter.save()
            painter.scale(zoom, zoom)
            painter.translate(*-low)
            painter.setOpacity(0.7)
            painter.drawImage(example.where, example.image)
            painter.restore()
        places = {i: QPointF(*xy) for i, xy in enumerate((shape - low) * zoom) if xy[0] == xy[0]}
        painter.setPen(QPen(QColor(255, 255, 255, 130), 1))
        for first, second in schema.edges:
            if first in places and second in places:
                painter.drawLine(places[first], places[second])
        colour = QColor(LOOKS[State.PLACED].colour)
        painter.setPen(QPen(colour, 4 if len(shape) <= 30 else 2))
        for place in places.values():
            painter.drawPoint(place)
        if wanted in places:
            painter.setPen(QPen(QColor(LOOKS[State.PROPOSED].colour), 2.5))
            painter.drawEllipse(places[wanted], 5, 5)
        painter.end()

    def _follow(self) -> None:
        """Get a thumbnail of the image accepted last, which is usually the one just left."""
        session = self._bench.session
        left, self._page, label = self._page, session.page, session.last_label
        if label is None or label.key == self._wanted:
            return
        self._wanted, contrast = label.key, session.settings["contrast"]

        def read(_: object) -> Example | None:
            with suppress(ImageError):  # the shape alone must do
                return _example(Picture(session.project.read_image(label.key)), label, contrast)
            return None

        if left is not None and left.key == label.key and left.picture is not None:
            self._job.stop()
            self._take(_example(left.picture, label, contrast))
        else:
            self._job.start(read, self._take)

    def _repaint(self) -> None:
        self.update()

    def _take(self, example: Example | None) -> None:
        self._example = example
        self._repaint()


def _example(picture: Picture, label: Record, contrast: list[float] | None) -> Example | None:
    low, high = _bounds(label.points)
    left, top = np.maximum(low, 0).astype(int)
    right, bottom = np.maximum(high, 0).astype(int)
    step = max(1, int((high - low).max() / 160))
    piece = picture.levels[0][top:bottom:step, left:right:step]
    where = QRectF(left, top, piece.shape[1] * step, piece.shape[0] * step)
    return Example(label.key, to_image(piece, contrast), where) if piece.size else None


def _bounds(shape: Points) -> tuple[Points, Points]:
    low, high = np.nanmin(shape, axis=0), np.nanmax(shape, axis=0)
    margin = 0.08 * (high - low).max() or 50
    return low - margin, high + margin
