"""The canvas during a blind check: the bare image, and only the points placed just now."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...labels import Points, State
from ...project import Record
from ...workflow.picture import Picture
from ..axes import from_napari
from ..bench import Bench

_REACH = 6  # screen pixels, as is the next
_SLACK = 4
_VIEW = (1.35, 1.6)  # times the object's size
_OFF_CENTRE = 0.06  # of the object's size


class BlindCanvas:
    """Borrows the loop's layers, and takes its keys and mouse out of play, until `close`."""

    def __init__(
        self,
        bench: Bench,
        clicked: Callable[[Points], object],
        dragged: Callable[[int, Points], object],
    ) -> None:
        self._bench, self._editor = bench, bench.editor
        self._clicked, self._dragged = clicked, dragged
        self._picture: Picture | None = None
        self._points = np.zeros((0, 2))
        self._editor.finish()
        bench.ask(None)
        bench.gestures.unhover()
        bench.canvas.attach(None)
        bench.dock.keys.update()
        bench.viewer.mouse_drag_callbacks.append(self._press)
        bench.viewer.scene.camera.events.zoom.connect(self._zoomed)
        self.draw(np.full((len(bench.session.schema), 2), np.nan))

    def close(self) -> None:
        bench = self._bench
        bench.viewer.mouse_drag_callbacks.remove(self._press)
        bench.viewer.scene.camera.events.zoom.disconnect(self._zoomed)
        if bench.is_open and bench.editor is self._editor:
            bench.canvas.attach(self._editor)
            bench.canvas.draw()
            bench.dock.keys.update()

    def show(self, picture: Picture | None) -> None:
        """With None, clicks count for nothing until the next picture."""
        self._picture = picture
        if picture is not None:
            self._bench.canvas.backdrop.show(self._editor.session, picture)
            self._bench.canvas.overlay.set_visible(True)

    def draw(self, points: Points) -> None:
        self._points = points
        record = Record("", points, np.full(len(points), State.PLACED, np.uint8))
        self._bench.canvas.overlay.show(self._editor.session.schema, [record], [points])

    def frame(self, shape: Points) -> None:
        """Loosely and off centre, so that the view tells which object, but not its points."""
        if self._picture is None:
            return
        rng = np.random.default_rng()
        low, high, size = np.nanmin(shape, 0), np.nanmax(shape, 0), np.array(self._picture.size)
        span = np.maximum(high - low, max(64, size.min() / 5))
        centre = (low + high) / 2 + rng.uniform(-_OFF_CENTRE, _OFF_CENTRE, 2) * span
        self._bench.canvas.look_at(centre, span * rng.uniform(*_VIEW))

    def _zoomed(self) -> None:
        self._bench.canvas.backdrop.zoomed()
        self._bench.canvas.overlay.zoomed()

    def _press(self, viewer: Any, event: Any) -> Iterator[None]:
        """On a point it drags. Elsewhere a click places the next point, and a drag pans."""
        if event.button != 1 or (picture := self._picture) is None:
            return
        bench, start, points = self._bench, from_napari(event.position), self._points
        apart = np.nan_to_num(np.linalg.norm(points - start, axis=1), nan=np.inf)
        held = int(apart.argmin()) if apart.min() * bench.canvas.zoom <= _REACH else None
        pressed_at, moved, preview = np.array(event.pos), False, points.copy()
        viewer.scene.camera.mouse_pan = held is None
        try:
            while event.type != "mouse_release":
                yield
                moved = moved or bool(np.hypot(*(event.pos - pressed_at)) > _SLACK)
                if moved and held is not None and picture is self._picture:
                    preview[held] = points[held] + from_napari(event.position) - start
                    self.draw(preview)
                    contrast = self._editor.session.settings["contrast"]
                    bench.loupe.magnify(picture, preview[held], bench.canvas.zoom, contrast)
        finally:
            viewer.scene.camera.mouse_pan = True
            bench.loupe.hide()
        if picture is not self._picture:  # a key went on to the next image meanwhile
            return
        if not moved:
            self._clicked(start)
        elif held is not None:
            self._dragged(held, preview[held])
