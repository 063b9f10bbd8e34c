"""The mouse on the canvas. There are no modes: on a point it drags, and elsewhere it pans."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from napari import Viewer
from psygnal import Signal
from qtpy.QtWidgets import QApplication

from ..labels import Points
from ..workflow import geometry, landmark_edits
from ..workflow.editor import Editor
from .axes import from_napari

if TYPE_CHECKING:
    from .bench import Bench

_REACH = 12  # screen pixels within which a point is picked
_SLACK = 2  # screen pixels that a click may wander
_PAN_SLACK = 5


class Gestures:
    hover_changed = Signal()

    def __init__(self, bench: "Bench") -> None:
        self.hovered: tuple[int, int] | None = None  # instance and landmark
        self._bench = bench
        viewer = bench.viewer
        self._hooks: list[tuple[Any, Callable[..., object]]] = [
            (viewer.mouse_drag_callbacks, self._press),
            (viewer.mouse_move_callbacks, self._hover),
        ]
        for callbacks, hook in self._hooks:
            callbacks.append(hook)
        # A quick second press must work like any other, and not zoom as napari would have it.
        self._double_clicks = list(viewer.mouse_double_click_callbacks)
        viewer.mouse_double_click_callbacks[:] = [self._double_click]

    def detach(self) -> None:
        for callbacks, hook in self._hooks:
            callbacks.remove(hook)
        callbacks = self._bench.viewer.mouse_double_click_callbacks
        callbacks.remove(self._double_click)
        callbacks[:0] = self._double_clicks

    def unhover(self) -> None:
        self._point_at(None)

    def _point_at(self, hit: tuple[int, int] | None) -> None:
        if hit is None:
            self._bench.loupe.hide()
        else:
            self._bench.loupe.name(self._bench.session.schema.landmarks[hit[1]])
        if hit != self.hovered:
            self.hovered = hit
            self.hover_changed.emit()

    def _pick(self, xy: Points) -> tuple[int, int] | None:
        bench = self._bench
        visible = bench.canvas.overlay.visible
        return bench.editor.pick(xy, _REACH / bench.canvas.zoom) if visible else None

    def _double_click(self, viewer: Viewer, event: Any) -> None:
        if not (self._bench.is_open and self._bench.canvas.in_front):
            for callback in self._double_clicks:
                callback(viewer, event)
        elif canvas := QApplication.widgetAt(event.native.globalPosition().toPoint()):
            canvas.mousePressEvent(event.native)  # Qt sent this in place of the second press

    def _hover(self, viewer: Viewer, event: Any) -> None:
        if self._bench.canvas.in_use and not event.is_dragging:
            self._point_at(self._pick(from_napari(event.position)))

    def _press(self, viewer: Viewer, event: Any) -> Iterator[None]:
        bench = self._bench
        if not bench.canvas.in_use or event.button != 1 or "Alt" in event.modifiers:
            return
        if viewer.dims.ndisplay == 3:  # where a press is no one place in the image
            return
        self.unhover()
        editor, start, key = bench.editor, from_napari(event.position), bench.session.key
        hit, shift, control = (
            self._pick(start),
            *(m in event.modifiers for m in ("Shift", "Control")),
        )
        if bench.prompt is None and editor.record is not None and (shift or control):
            editor.select(editor.selected, hit[0] if hit else None)
            yield from self._drag(editor, event, partial(self._move_shape, editor, start, control))
            return
        if bench.prompt is None and hit is not None and not self._places_beside(start, hit):
            editor.select(hit[1], hit[0])
            assert editor.record is not None
            grip = editor.positions(editor.record)[hit[1]] - start
            self._magnify(start + grip)
            moved = yield from self._drag(editor, event, partial(self._move_point, editor, grip))
            if not moved and key == bench.session.key and editor.selected == hit[1]:
                editor.nudge(0, 0)
            return
        pressed_at, wander = np.array(event.pos), 0.0
        yield
        while event.type == "mouse_move":
            wander = max(wander, float(np.hypot(*(event.pos - pressed_at))))
            yield
        if wander <= _PAN_SLACK and bench.is_open and key == bench.session.key:
            bench.attempt(partial(self._click, editor, start, hit))

    def _places_beside(self, xy: Points, hit: tuple[int, int]) -> bool:
        """While clicking landmarks in, only a press right on a point picks it up."""
        editor = self._bench.editor
        is_clicking = editor.defining or editor.next_to_place is not None
        return is_clicking and editor.pick(xy, _REACH / 2 / self._bench.canvas.zoom) != hit

    def _drag(
        self, editor: Editor, event: Any, move: Callable[[Points], None]
    ) -> Generator[None, None, bool]:
        camera, pressed_at, moved = self._bench.viewer.scene.camera, np.array(event.pos), False
        editor.begin_drag()
        camera.mouse_pan = False
        try:
            while event.type != "mouse_release":
                yield
                moved = moved or bool(np.hypot(*(event.pos - pressed_at)) > _SLACK)
                if moved and editor.dragging:
                    move(from_napari(event.position))
        finally:
            camera.mouse_pan = True
            self._bench.loupe.hide()
            editor.end_drag()
        return moved

    def _move_point(self, editor: Editor, grip: Points, xy: Points) -> None:
        editor.drag_point(xy + grip)
        self._magnify(xy + grip)
        self._bench.canvas.draw()

    def _move_shape(self, editor: Editor, start: Points, turn: bool, xy: Points) -> None:
        editor.drag_shape(lambda p: geometry.turn(p, start, xy) if turn else p + xy - start)

    def _magnify(self, xy: Points) -> None:
        bench, page = self._bench, self._bench.session.page
        if page is not None and page.picture is not None:
            contrast = bench.session.settings["contrast"]
            bench.loupe.magnify(page.picture, xy, bench.canvas.zoom, contrast)

    def _click(self, editor: Editor, xy: Points, hit: tuple[int, int] | None) -> None:
        if self._bench.prompt is not None:
            self._bench.answer(xy, hit)
        elif editor.next_to_place is not None:
            editor.place(xy)
        elif editor.defining:
            landmark_edits.add(editor.session, xy, editor.active)
        else:
            editor.select(None)
