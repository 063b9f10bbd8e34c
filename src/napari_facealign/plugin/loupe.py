"""What floats beside the mouse: a landmark's name, and a magnified view while dragging."""

import numpy as np
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QColor, QCursor, QImage, QPainter, QPen, QPixmap
from qtpy.QtWidgets import QLabel, QWidget

from ..images import Pixels
from ..labels import Points
from ..workflow.picture import Picture

_SIDE = 150
_MAGNIFICATION = 3


def to_image(pixels: Pixels, contrast: list[float] | None = None) -> QImage:
    """A small piece of one of a picture's levels, as the canvas would show it."""
    low, high, gamma = contrast or (0, 1, 1)
    values = ((pixels / np.iinfo(pixels.dtype).max - low) / (high - low)).clip(0, 1) ** gamma
    data = (values * 255).round().astype(np.uint8).tobytes()
    height, width = pixels.shape[:2]
    return QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()


class Loupe(QLabel):
    def __init__(self, dock: QWidget) -> None:
        super().__init__(dock)
        self._dock = dock
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setStyleSheet("background: black; color: white; padding: 2px")
        self.hide()

    def name(self, text: str) -> None:
        self.setText(text)
        self._float(14)

    def magnify(
        self, picture: Picture, xy: Points, zoom: float, contrast: list[float] | None
    ) -> None:
        zoom *= _MAGNIFICATION
        level = int(np.clip(-np.log2(zoom), 0, len(picture.levels) - 1))
        step = 2**level
        centre, zoom = (xy + 0.5) / step, zoom * step  # from the level's top-left corner
        reach = _SIDE / 2 / zoom + 2
        left, top = np.maximum(centre - reach, 0).astype(int)
        right, bottom = np.maximum(centre + reach, 0).astype(int)
        piece = picture.levels[level][top:bottom, left:right]

        view = QPixmap(_SIDE, _SIDE)
        view.fill(QColor("black"))
        painter = QPainter(view)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.translate(_SIDE / 2, _SIDE / 2)
        if piece.size:
            painter.save()
            painter.scale(zoom, zoom)
            painter.drawImage(QPointF(left - centre[0], top - centre[1]), to_image(piece, contrast))
            painter.restore()
        for colour, width in (("black", 3), ("white", 1)):
            painter.setPen(QPen(QColor(colour), width))
            for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                painter.drawLine(5 * x, 5 * y, 16 * x, 16 * y)
        painter.end()
        self.setPixmap(view)
        self._float(36)

    def _float(self, gap: int) -> None:
        """Sit above and to the right of the mouse, or wherever else there is room."""
        window = self._dock.parentWidget() or self._dock
        while (above := window.parentWidget()) is not None:  # past a floating dock's own window
            window = above
        if self.parentWidget() is not window:
            self.setParent(window)
        self.adjustSize()
        mouse = window.mapFromGlobal(QCursor.pos())
        x, y = mouse.x() + gap, mouse.y() - gap - self.height()
        if x + self.width() > window.width():
            x = mouse.x() - gap - self.width()
        self.move(QPoint(x, y if y > 0 else mouse.y() + gap))
        self.show()
        self.raise_()
