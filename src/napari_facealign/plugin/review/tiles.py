"""A square crop of an object, turned upright, with its points. It may be drawn on any thread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPen

from ...labels import Points, State
from ...labels.plane import to_complex
from ...workflow.picture import Picture
from ..loupe import to_image
from ..overlay import LOOKS

_MARGIN = 1.2


class Style(NamedTuple):
    side: int
    reference: Points | None  # a shape that stands upright
    edges: Sequence[tuple[int, int]]
    contrast: list[float] | None
    state: State = State.PROPOSED


class Tile(NamedTuple):
    image: QImage
    shapes: Points  # (N, K, 2), in the tile


def draw_tile(picture: Picture, shapes: Points, style: Style) -> Tile:
    """The crop holds all of the (N, K, 2) `shapes`, and is turned to suit the first."""
    points = to_complex(shapes)
    turn = _turn(points[0], style.reference)
    turned = points[np.isfinite(points)] / turn
    if len(turned) < 2:  # nothing to frame, so show the whole image
        turned = np.array([0, complex(*picture.size)])
    low = complex(turned.real.min(), turned.imag.min())
    high = complex(turned.real.max(), turned.imag.max())
    span = max(_MARGIN * (high - low).real, _MARGIN * (high - low).imag, 32)
    centre, zoom = (low + high) / 2 * turn, style.side / span
    placed = (points - centre) / turn * zoom + style.side * (0.5 + 0.5j)

    image = QImage(style.side, style.side, QImage.Format.Format_RGB32)
    image.fill(QColor("#202020"))
    painter = QPainter(image)
    hints = QPainter.RenderHint
    painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
    painter.translate(style.side / 2, style.side / 2)
    painter.rotate(-float(np.angle(turn, deg=True)))
    _draw_pixels(painter, picture, centre, span, style)
    painter.resetTransform()
    for shape in placed:
        _draw_shape(painter, shape, style)
    painter.end()
    return Tile(image, np.stack([placed.real, placed.imag], axis=-1))


def as_usually_turned(reference: Points | None, shapes: Sequence[Points]) -> Points | None:
    """The reference at the shapes' mean angle, since its own is only that of one label."""
    if reference is None:
        return None
    total = np.sum([_turn(shape @ (1, 1j), reference) for shape in shapes])
    turned = reference @ (1, 1j) * np.exp(1j * np.angle(total))
    return np.column_stack([turned.real, turned.imag])


def _turn(shape: NDArray[Any], reference: Points | None) -> complex:
    """The rotation, as a unit complex number, that carries the reference onto a complex shape."""
    if reference is None or (both := np.isfinite(shape + reference[:, 0])).sum() < 2:
        return 1
    upright = reference[both] @ (1, 1j)
    return complex(np.exp(1j * np.angle(np.vdot(upright - upright.mean(), shape[both]))))


def _draw_pixels(
    painter: QPainter, picture: Picture, centre: complex, span: float, style: Style
) -> None:
    """With `centre` at the painter's origin."""
    zoom, middle = style.side / span, np.array([centre.real, centre.imag])
    step = max(1, int(0.5 / zoom))
    left, top = np.maximum(middle - 0.75 * span, 0).astype(int).tolist()
    right, bottom = np.maximum(middle + 0.75 * span, 0).astype(int).tolist()
    piece = picture.levels[0][top:bottom:step, left:right:step]
    if piece.size:
        painter.scale(zoom, zoom)
        painter.translate(left - step / 2 - centre.real, top - step / 2 - centre.imag)
        painter.scale(step, step)
        painter.drawImage(0, 0, to_image(piece, style.contrast))


def _draw_shape(painter: QPainter, shape: NDArray[Any], style: Style) -> None:
    places = {i: QPointF(z.real, z.imag) for i, z in enumerate(shape.tolist()) if z == z}
    painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
    for first, second in style.edges:
        if first in places and second in places:
            painter.drawLine(places[first], places[second])
    size = 4 if len(shape) <= 30 else 2.6 if len(shape) <= 100 else 2
    for colour, width in (("#b0000000", size + 1.4), (LOOKS[style.state].colour, size)):
        painter.setPen(QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        for place in places.values():
            painter.drawPoint(place)
