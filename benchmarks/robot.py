"""A user for the real window: xdotool moves the mouse and presses keys on an X display."""

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import napari
import numpy as np
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QApplication, QWidget
from shared_data import dataset

from napari_facealign.labels import Points, Schema
from napari_facealign.plugin.axes import from_napari
from napari_facealign.plugin.launch import open_in


class Dataset:
    """The first images of a shared dataset, copied to `folder`, and their true points."""

    def __init__(self, name: str, folder: Path, count: int) -> None:
        data = dataset(name)
        self.facts = facts = data.meta
        self.schema = Schema(facts["landmarks"], facts["edges"], facts["mirror"])
        self.truth: dict[str, Points] = {}
        folder.mkdir(parents=True, exist_ok=True)
        for number, item in enumerate(facts["items"][:count], 1):
            source = data.folder / "images" / item["image"]
            copy = f"{name}_{number:02}{source.suffix}"
            shutil.copyfile(source, folder / copy)
            self.truth[copy] = data.truth(number - 1)


class Robot:
    def __init__(self, size: tuple[int, int] = (1366, 768)) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.set_geometry(0, 0, *size)

    def open(self, folder: Path) -> None:
        self.dock = open_in(self.viewer, folder)
        self.until(lambda: not (self.dock.loader.busy or self.dock.bench.busy))
        self.bench, self.editor = self.dock.bench, self.dock.bench.editor
        self.session = self.editor.session
        self.window = self.dock.window()
        self.canvas = next(
            child for child in self.window.findChildren(QWidget) if child.inherits("QOpenGLWidget")
        )
        self.window.activateWindow()
        self.until(lambda: self.session.page is not None and self.bench.canvas.up_to_date)

    def until(self, done: Callable[[], object], timeout: float = 300) -> None:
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
        self.until(lambda: not self.dock.loader.busy)
        self.until(lambda: not (self.session.busy or self.editor.refitter.busy or self.bench.busy))
        self.until(lambda: not (training and self.session.trainer.busy))
        self.pause(0.03)
        self.until(lambda: not self.session.busy)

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
