"""The layers that show points and edges. They are a picture of the labels, never their store."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from napari import Viewer
from napari.layers import Layer, Vectors
from napari.layers import Points as PointsLayer
from numpy.typing import NDArray
from qtpy.QtGui import QColor

from ..labels import Points, Schema, State
from ..project import Record
from ..project.record import Mask
from ..workflow.editor import Editor
from .axes import to_napari


class Look(NamedTuple):
    colour: str  # from Okabe and Ito's palette for colour-blind readers
    symbol: str
    glyph: str
    size: float = 1.0


LOOKS = {
    State.PROPOSED: Look("#ffb000", "disc", "●"),
    State.PLACED: Look("#56b4e9", "diamond", "◆", 1.25),
    State.ACCEPTED: Look("#00c48c", "square", "■", 0.9),
    State.OCCLUDED: Look("#cc79a7", "triangle_up", "▲", 1.3),
    State.MISSING: Look("#aaaaaa", "x", "✖", 1.3),
}
_COLOURS = np.array([QColor(LOOKS[state].colour).getRgbF() for state in State])
_SYMBOLS = np.array([LOOKS[state].symbol for state in State])
_SIZES = np.array([LOOKS[state].size for state in State])


class Overlay:
    def __init__(self, viewer: Viewer) -> None:
        self.points: PointsLayer | None = None
        self.edges: Vectors | None = None
        self.marks = np.zeros((0, 2))  # where the user has clicked, of the clicks asked for
        self._viewer = viewer
        self._style = b""
        self._screen_sizes = np.zeros(0)

    def add_layer(self) -> bool:
        """Add one of the two layers to the viewer, and say whether any was lacking."""
        if self.edges is None or self.edges not in self._viewer.layers:
            self.edges = Vectors(
                ndim=2, name="Edges", vector_style="line", edge_color="white", opacity=0.55
            )
            self._viewer.add_layer(self.edges)
        elif self.points is None or self.points not in self._viewer.layers:
            self.points = PointsLayer(ndim=2, name="Landmarks", border_width=0.09)
            self._viewer.add_layer(self.points)
            self._style = b""
        else:
            return False
        return True

    def draw(self, editor: Editor) -> None:
        records = editor.session.page.records if editor.session.page else ()
        positions = [editor.positions(record) for record in records]
        self.show(editor.session.schema, records, positions, editor.active, editor.selected)

    def show(
        self,
        schema: Schema,
        records: Sequence[Record],
        positions: Sequence[Points],
        current: int = 0,
        chosen: int | None = None,
    ) -> None:
        """Draw instances at `positions`, marking the `chosen` landmark of the `current` one."""
        while self.add_layer():
            pass
        shapes = np.reshape(positions, (len(records), len(schema), 2))
        states = np.array([record.states for record in records], np.uint8).ravel()
        ends = np.array(schema.edges, int).reshape(-1, 2)
        lines = [record.points[ends] for record in records]
        lines += [np.stack([c[:-1], c[1:]], axis=1) for r in records for c in r.curves]
        self._draw_edges(np.concatenate([np.zeros((0, 2, 2)), *lines]))

        instance, landmark = np.indices(shapes.shape[:2]).reshape(2, -1)
        active = instance == current
        selected = active & (landmark == chosen)
        places = np.concatenate([shapes.reshape(-1, 2), self.marks])
        extra = (0, len(self.marks))
        states = np.pad(states, extra, constant_values=State.PLACED)
        active, selected = (
            np.pad(mask, extra, constant_values=True) for mask in (active, selected)
        )
        shown = np.isfinite(places[:, 0])
        layer = self.points
        assert layer is not None
        data = to_napari(places[shown])
        if data.shape != layer.data.shape:
            layer.data = data
        style = np.array([states, active, selected], np.uint8)[:, shown].tobytes()
        with layer.events.blocker_all():  # or napari rebuilds the markers for each property
            layer.data[:] = data
            if style != self._style and shown.any():
                self._restyle(layer, states[shown], active[shown], selected[shown], len(schema))
            self.zoomed()
        self._style = style
        _refresh(layer)

    def zoomed(self) -> None:
        """Keep sizes constant on screen."""
        zoom = self._viewer.scene.camera.zoom
        if self.points is not None and len(self.points.data) == len(self._screen_sizes) > 0:
            sizes = self._screen_sizes / zoom
            if not np.allclose(self.points.size, sizes, rtol=0.1):
                self.points.size = sizes
        if self.edges is not None and not np.isclose(self.edges.edge_width, 1.2 / zoom, rtol=0.2):
            self.edges.edge_width = 1.2 / zoom

    def set_visible(self, visible: bool) -> None:
        for layer in (self.points, self.edges):
            if layer is not None and layer.visible != visible:
                layer.visible = visible

    @property
    def visible(self) -> bool:
        return self.points is None or bool(self.points.visible)

    def _restyle(
        self,
        layer: PointsLayer,
        states: NDArray[np.uint8],
        active: Mask,
        selected: Mask,
        count: int,
    ) -> None:
        colours = _COLOURS[states]
        colours[:, 3] = np.where(active, 1, 0.55)
        layer.face_color[:] = colours
        layer.border_color[:] = np.where(selected[:, None], (1, 1, 1, 1), (0, 0, 0, 0.8))
        layer.symbol = _SYMBOLS[states]
        usual = 10 if count <= 30 else 8 if count <= 100 else 7
        self._screen_sizes = _SIZES[states] * np.where(selected, 14, usual)

    def _draw_edges(self, lines: Points) -> None:
        lines = to_napari(lines[np.isfinite(lines).all(axis=(1, 2))])
        lines[:, 1] -= lines[:, 0]
        assert self.edges is not None
        if lines.shape != self.edges.data.shape:
            self.edges.data = lines
        elif not np.array_equal(lines, self.edges.data):
            self.edges.data[:] = lines
            _refresh(self.edges)


def _refresh(layer: Layer) -> None:
    """Show data that was changed in place, which costs a third of setting it."""
    layer.refresh(thumbnail=False, extent=False, highlight=False)
