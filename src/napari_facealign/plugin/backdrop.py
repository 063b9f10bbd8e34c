"""The image layer: one picture at a time, as sharp as the zoom needs."""

import numpy as np
from napari import Viewer
from napari.layers import Image
from qtpy.QtCore import QObject, QTimer

from ..images import Pixels
from ..workflow.picture import Picture
from ..workflow.session import Session
from .launch import IMAGE_LAYER

_SETTLE_MS = 200


class Backdrop(QObject):
    """A large picture first appears reduced, because its full size is slow to reach the screen.

    Contrast and gamma are set in napari's own controls. They are kept as fractions of each
    picture's range, so they carry over between images and sittings.
    """

    def __init__(self, viewer: Viewer, parent: QObject) -> None:
        super().__init__(parent)
        self.layer: Image | None = None
        self._viewer = viewer
        self._session: Session | None = None
        self._picture: Picture | None = None
        self._level = 0
        self._buffer: Pixels | None = None
        self._showing = False
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.timeout.connect(self._sharpen)

    def show(self, session: Session, picture: Picture) -> None:
        if picture is not self._picture or self.layer not in self._viewer.layers:
            self._session, self._picture = session, picture
            self._show_level(len(picture.levels) - 1)
            self._settled.start(_SETTLE_MS)

    def zoomed(self) -> None:
        if self._level:
            self._settled.start(_SETTLE_MS)

    def forget(self) -> None:
        self._session = self._picture = None

    def _sharpen(self) -> None:
        needed = max(0, int(np.floor(-np.log2(self._viewer.scene.camera.zoom) + 0.25)))
        if self.layer is not None and self.layer in self._viewer.layers:
            if needed < self._level:
                self._show_level(needed)
            self.layer.refresh(data_displayed=False, extent=False)  # its thumbnail

    def _show_level(self, level: int) -> None:
        if self._picture is None or self._session is None:
            return
        self._level, self._showing = level, True
        pixels, step = self._picture.levels[level], 2**level
        layer = self._layer_with(pixels)
        if layer.scale[0] != step:
            layer.scale, layer.translate = (step, step), ((step - 1) / 2,) * 2
        low, high, gamma = self._session.settings["contrast"] or (0, 1, 1)
        top = np.iinfo(pixels.dtype).max
        if tuple(layer.contrast_limits_range) != (0, top):
            layer.contrast_limits_range = (0, top)
        if not np.allclose([*layer.contrast_limits, layer.gamma], [low * top, high * top, gamma]):
            layer.contrast_limits, layer.gamma = (low * top, high * top), gamma
        self._showing = False

    def _layer_with(self, pixels: Pixels) -> Image:
        layers = self._viewer.layers
        given = [layer for layer in layers if layer.metadata.get("facealign") is True]
        for spare in given[1:]:  # from opening the sample a second time
            layers.remove(spare)
        if self.layer is None or self.layer not in layers:
            self.layer = given[0] if given else self._viewer.add_image(pixels, **IMAGE_LAYER)
            self.layer.events.contrast_limits.connect(self._keep_contrast)
            self.layer.events.gamma.connect(self._keep_contrast)
        buffer = self._buffer if self.layer.data is self._buffer else None
        if buffer is not None and (buffer.shape, buffer.dtype) == (pixels.shape, pixels.dtype):
            buffer[:] = pixels  # far cheaper for napari than new data
            self.layer.refresh(thumbnail=False, extent=False)
        else:
            is_quick = self._picture is not None and pixels is self._picture.levels[-1]
            self._buffer = pixels.copy() if is_quick else None
            self.layer.data = pixels if self._buffer is None else self._buffer
        return self.layer

    def _keep_contrast(self) -> None:
        if not self._showing and self.layer is not None and self._session is not None:
            low, high = np.divide(self.layer.contrast_limits, np.iinfo(self.layer.dtype).max)
            self._session.keep("contrast", [float(low), float(high), float(self.layer.gamma)])
