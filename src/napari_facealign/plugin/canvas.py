"""Keep napari's layers and camera in step with the editor."""

import numpy as np
from napari import Viewer
from napari.layers import Layer
from qtpy.QtCore import QObject, QTimer

from ..labels import Points
from ..project import ImageKey
from ..workflow.editor import Editor
from .axes import from_napari, to_napari
from .backdrop import Backdrop
from .overlay import Overlay

_HELP = "Enter accepts; 1 to 9 open the panels"  # napari's own names keys that are now ours
_TURN_MS = 20
_MARGIN = 0.125  # around an object, as a fraction of its size


class Canvas:
    def __init__(self, viewer: Viewer, parent: QObject) -> None:
        self.backdrop = Backdrop(viewer, parent)
        self.overlay = Overlay(viewer)
        self._viewer = viewer
        self._editor: Editor | None = None
        self._key: ImageKey | None = None
        self._awaits_object = False
        self._on_object = self._framing = False
        self._prepared: list[Layer] = []
        self._prepared_for: Editor | None = None
        # One gesture may change the session several times, but is drawn only once.
        self._redraw = QTimer(parent)
        self._redraw.setSingleShot(True)
        self._redraw.timeout.connect(self.draw)
        viewer.scene.camera.events.zoom.connect(self._zoomed)

    @property
    def layers(self) -> list[Layer]:
        ours = (self.backdrop.layer, self.overlay.edges, self.overlay.points)
        return [layer for layer in ours if layer is not None and layer in self._viewer.layers]

    @property
    def in_front(self) -> bool:
        """False while the user works on a layer of their own, whose keys and mouse are its own."""
        active = self._viewer.layers.selection.active
        return active is None or active in self.layers

    @property
    def in_use(self) -> bool:
        return self._editor is not None and self.in_front

    @property
    def zoom(self) -> float:
        return float(self._viewer.scene.camera.zoom)

    def attach(self, editor: Editor | None) -> None:
        self._editor, self._key = editor, None
        self.backdrop.forget()
        self.overlay.marks = np.zeros((0, 2))
        if editor is not None:
            editor.session.opened.connect(self._outdated, unique=True)
            editor.session.edited.connect(self._outdated, unique=True)

    @property
    def up_to_date(self) -> bool:
        return not self._redraw.isActive()

    def flush(self) -> None:
        """Draw now what is outdated, so that the dock and the canvas reach the screen together."""
        if not self.up_to_date and self._redraw.interval() == 0:
            self.draw()

    def hide_layers(self) -> None:
        """Between projects the layers are kept, since napari may crash if they come and go."""
        for layer in self.layers:
            layer.visible = False

    def remove_layers(self) -> None:
        for layer in self.layers:
            layer.locked = False
            self._viewer.layers.remove(layer)

    def draw(self) -> None:
        self._redraw.stop()
        if (editor := self._editor) is None:
            return
        page = editor.session.page
        if page is None or page.picture is None:
            if len(self.layers) == 3 and editor.session.key != self._key:  # no points linger
                self.overlay.draw(editor)
            return
        had = len(self.layers)
        self.backdrop.show(editor.session, page.picture)
        if had < 3:  # napari is slow to add a layer, so the window gets a turn after each
            if len(self.layers) == had:
                self.overlay.add_layer()
            else:
                self.frame(on_object=False)
            self._redraw.start(_TURN_MS)
            return
        if editor is not self._prepared_for:
            self._prepared_for, self._prepared = editor, []
            if not (image := self.layers[0]).visible:  # and slow to show one again
                image.visible = True
                self.frame(on_object=False)
                self._redraw.start(_TURN_MS)
                return
        if self.layers != self._prepared:
            self._prepare_layers()
        self._framing = True  # the overlay takes up the new zoom as it is drawn
        if page.key != self._key:
            self._key, self._awaits_object = page.key, page.content.provisional
            self.overlay.set_visible(True)
            self.frame(on_object=not page.content.provisional)
        elif self._awaits_object and not page.content.provisional:
            self._awaits_object = False
            if editor.record and editor.record.model_version and not editor.dragging:
                self.frame(on_object=True)
        self._framing = False
        self.overlay.draw(editor)

    def mark(self, places: list[Points]) -> None:
        if places or len(self.overlay.marks):
            self.overlay.marks = np.reshape(places, (-1, 2))
            self._outdated()

    def frame_next(self) -> None:
        """Frame the object when the page is next drawn."""
        self._key = None

    def toggle_frame(self) -> None:
        self.frame(on_object=not self._on_object)

    def frame(self, *, on_object: bool) -> None:
        """Fill the view with the instances, or with the whole image."""
        page = self._editor.session.page if self._editor else None
        if page is None or page.picture is None:
            return
        size = np.array(page.picture.size, float)
        points = np.concatenate([np.zeros((0, 2)), *(record.points for record in page.records)])
        points = points[np.isfinite(points[:, 0])]
        self._on_object = on_object and len(points) > 2
        centre, span = (size - 1) / 2, size * 1.02
        if self._on_object:
            low, high = points.min(axis=0), points.max(axis=0)
            margin = np.maximum((high - low) * _MARGIN, (max(64, size.min() / 5) - high + low) / 2)
            edge = 0.02 * size  # past the image there is nothing to see but stray points
            low = np.maximum(low - margin, np.minimum(low, 0) - edge)
            high = np.minimum(high + margin, np.maximum(high, size) + edge)
            centre, span = (low + high) / 2, high - low
        self.look_at(centre, span)

    def look_at(self, centre: Points, span: Points) -> None:
        """Fill the view with this much of the image, upright, flat and in one piece."""
        viewer, camera = self._viewer, self._viewer.scene.camera
        plain = (
            (viewer.dims, "ndisplay", 2),
            (viewer.dims, "order", tuple(range(viewer.dims.ndim))),
            (viewer.canvas.grid, "enabled", False),
            (camera, "orientation2d", ("down", "right")),
        )
        for model, name, value in plain:
            if getattr(model, name) != value:  # napari is slow to set even the same value
                setattr(model, name, value)
        camera.center = tuple(to_napari(centre))
        camera.zoom = float((self._view_size() / span).min())

    def reveal(self, xy: Points) -> None:
        """Pan to a point if it is out of sight."""
        camera = self._viewer.scene.camera
        offset = abs(xy - from_napari(camera.center)) * self.zoom
        if (offset > 0.47 * self._view_size()).any():
            camera.center = tuple(to_napari(xy))

    def _outdated(self) -> None:
        if self._editor is not None and self.up_to_date:
            # In a drag, a refit is drawn with the next move of the mouse, if that comes soon.
            self._redraw.start(_TURN_MS if self._editor.dragging else 0)

    def _view_size(self) -> Points:
        return from_napari(self._viewer.canvas.size)

    def _zoomed(self) -> None:
        if self._editor is not None:
            if not self._framing:
                self.overlay.zoomed()
            self.backdrop.zoomed()

    def _prepare_layers(self) -> None:
        layers, self._prepared = self._viewer.layers, self.layers
        in_place = list(layers)[-3:] == self._prepared
        for layer in self._prepared:
            if not in_place:
                layers.move(layers.index(layer), len(layers))
            if not layer.visible:
                layer.visible = True
            if not layer.locked:
                layer.locked, layer.help = True, _HELP
                layer.events.mode.connect(lambda event: setattr(event.source, "mode", "pan_zoom"))
        layers.selection.active = self.backdrop.layer  # its controls hold the contrast
