"""A small picture of where the landmark in question belongs."""

import numpy as np
from qtpy.QtCore import QPointF, QRectF
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ..labels import Points, State
from .bench import Bench
from .loupe import to_image
from .overlay import LOOKS

_HEIGHT = 104


class Guide(QWidget):
    """Shows the image accepted last or, failing that, only the shape."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._example: tuple[Points, QImage, QRectF] | None = None
        self.setFixedHeight(_HEIGHT)
        self.setToolTip("Where the next or selected landmark belongs")
        bench.session.opened.connect(self._remember)
        self._page = bench.session.page

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._bench.is_open:
            return
        editor, prompt = self._bench.editor, self._bench.prompt
        shape, schema = editor.session.last_shape, editor.session.schema
        wanted = editor.selected if editor.next_to_place is None else editor.next_to_place
        if prompt is not None and prompt.guide is not None:
            template, landmarks = prompt.guide
            shape, schema, wanted = template.points, template.schema, landmarks[len(prompt.answers)]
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
        if self._example is not None and np.array_equal(self._example[0], shape, equal_nan=True):
            painter.save()
            painter.scale(zoom, zoom)
            painter.translate(*-low)
            painter.setOpacity(0.7)
            painter.drawImage(self._example[2], self._example[1])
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

    def _remember(self) -> None:
        """Keep a thumbnail of the page just left, if it was the one accepted last."""
        session = self._bench.session
        page, self._page, shape = self._page, session.page, session.last_shape
        if not (page and page.picture and page.records and shape is page.records[0].points):
            return
        low, high = _bounds(shape)
        left, top = np.maximum(low, 0).astype(int)
        right, bottom = np.maximum(high, 0).astype(int)
        step = max(1, int((high - low).max() / 160))
        piece = page.picture.levels[0][top:bottom:step, left:right:step]
        if piece.size:
            where = QRectF(left, top, piece.shape[1] * step, piece.shape[0] * step)
            self._example = shape, to_image(piece, session.settings["contrast"]), where


def _bounds(shape: Points) -> tuple[Points, Points]:
    low, high = np.nanmin(shape, axis=0), np.nanmax(shape, axis=0)
    margin = 0.08 * (high - low).max() or 50
    return low - margin, high + margin
