"""A user for the real window: xdotool moves the mouse and presses keys on an X display."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import napari
import numpy as np
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QApplication, QWidget

from napari_facealign.labels import Points
from napari_facealign.plugin.axes import from_napari
from napari_facealign.plugin.launch import open_in


class Robot:
    def __init__(self, size: tuple[int, int] = (1366, 768)) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.set_geometry(0, 0, *size)
        widgets = QApplication.allWidgets()
        self.canvas = next(w for w in widgets if w.inherits("QOpenGLWidget") and w.isVisible())
        self.window = self.canvas.window()
        self.window.activateWindow()

    bench = property(lambda self: self.dock.bench)
    editor = property(lambda self: self.bench.editor)
    session = property(lambda self: self.bench.session)

    @property
    def busy(self) -> bool:
        """Whether anything but training is under way."""
        from napari_facealign.plugin.job import Job

        if self.dock.loader.busy or self.bench.busy or not self.bench.canvas.up_to_date:
            return True
        jobs = any(job.busy for job in self.dock.findChildren(Job))
        return self.bench.is_open and (jobs or self.session.busy or self.editor.refitter.busy)

    def open(self, folder: Path) -> None:
        self.dock = open_in(self.viewer, folder)
        self.until(lambda: not (self.dock.loader.busy or self.dock.bench.busy))
        self.until(lambda: self.session.page is not None and self.bench.canvas.up_to_date)

    def until(self, done: Callable[[], object], timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while not done():
            if time.monotonic() > deadline:
                raise TimeoutError(f"The dock says: {self.dock.message.text()}")
            QApplication.processEvents()
            time.sleep(0.001)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def settle(self, *, training: bool = False) -> None:
        """Wait as long as a person would look."""
        self.pause(0.03)
        self.until(lambda: not (self.busy or (training and self.session.trainer.busy)))
        self.pause(0.03)
        self.until(lambda: not self.busy)

    def send(self, *words: object) -> None:
        process = subprocess.Popen(["xdotool", *map(str, words)])
        self.until(lambda: process.poll() is not None)
        self.pause(0.01)

    def key(self, name: str) -> None:
        self.send("key", name)

    def on_screen(self, xy: Points) -> Points:
        camera = self.viewer.scene.camera
        corner = self.canvas.mapToGlobal(QPoint(0, 0))
        middle = (corner.x() + self.canvas.width() / 2, corner.y() + self.canvas.height() / 2)
        return np.asarray((xy - from_napari(camera.center)) * camera.zoom + middle)

    def sees(self, xy: Points) -> bool:
        place = self.canvas.mapFromGlobal(QPoint(*self.on_screen(xy).round().astype(int).tolist()))
        return bool(self.canvas.rect().contains(place))

    def move(self, xy: Points, *then: object) -> None:
        self.send("mousemove", *self.on_screen(xy).round().astype(int), *then)

    def click(self, xy: Points) -> None:
        self.move(xy, "click", "--delay", 1, 1)

    def press(self, widget: QWidget) -> None:
        middle = widget.mapToGlobal(widget.rect().center())
        self.send("mousemove", middle.x(), middle.y(), "click", 1)

    def drag(self, start: Points, end: Points, *, steps: int = 1, release: bool = True) -> None:
        self.move(start, "mousedown", 1)
        for place in np.linspace(start, end, steps + 1)[1:]:
            self.move(place)
        if release:
            self.send("mouseup", 1)

    def screenshot(self, path: Path | str) -> None:
        self.pause(0.3)
        self.window.grab().save(str(path))
