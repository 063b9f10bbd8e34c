import time

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QWidget

from napari_facealign.plugin.axes import from_napari
from napari_facealign.plugin.launch import open_in

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Window:
    """A shown napari window, worked through Qt's own mouse and key events."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot, self.dock = viewer, qtbot, None

    bench = property(lambda self: self.dock.bench)
    editor = property(lambda self: self.bench.editor)
    session = property(lambda self: self.bench.session)
    record = property(lambda self: self.editor.record)

    def open(self, folder):
        self.dock = open_in(self.viewer, folder)
        return self.find_canvas()

    def find_canvas(self):
        top = self.dock.window()
        self.canvas = next(w for w in top.findChildren(QWidget) if w.inherits("QOpenGLWidget"))
        top.activateWindow()
        self.qtbot.waitUntil(top.isActiveWindow)
        self.canvas.setFocus()
        self.settle()
        return self

    def settle(self):
        """Wait for all but training."""
        deadline = time.monotonic() + 300
        QTest.qWait(15)  # napari passes mouse moves on after a pause
        while not self.is_idle():
            assert time.monotonic() < deadline
            QApplication.processEvents()
            time.sleep(0.002)
        QApplication.processEvents()

    def is_idle(self):
        if self.dock.loader.busy or self.bench.busy:
            return False
        if self.bench.is_open:
            self.editor.wait_until_idle(training=False)
        return self.bench.canvas.up_to_date

    def key(self, name):
        QTest.keySequence(QApplication.focusWidget() or self.dock.window(), QKeySequence(name))
        self.settle()

    def pixel(self, xy):
        """Where a point of the image is in the window."""
        camera = self.viewer.scene.camera
        middle = np.array([self.canvas.width(), self.canvas.height()]) / 2
        x, y = ((xy - from_napari(camera.center)) * camera.zoom + middle).round()
        return self.canvas.mapTo(self.dock.window(), QPoint(int(x), int(y)))

    def hover(self, xy):
        QTest.mouseMove(self.dock.window().windowHandle(), self.pixel(xy))
        self.settle()

    def press(self, xy, modifier=PLAIN):
        self.hover(xy)
        QTest.mousePress(self.dock.window().windowHandle(), LEFT, modifier, self.pixel(xy))

    def release(self, xy):
        QTest.mouseRelease(self.dock.window().windowHandle(), LEFT, PLAIN, self.pixel(xy))
        self.settle()

    def click(self, xy):
        self.press(xy)
        self.release(xy)

    def drag(self, start, end, modifier=PLAIN):
        self.press(start, modifier)
        self.hover(end)
        self.release(end)

    def push(self, text):
        """Click the dock's button that has this text."""
        buttons = [w for w in self.dock.findChildren(QWidget) if w.inherits("QAbstractButton")]
        QTest.mouseClick(next(b for b in buttons if b.text() == text and b.isVisible()), LEFT)
        self.settle()


@pytest.fixture
def window(make_napari_viewer, qtbot, manual_trainer):
    """Call `open(folder)` first. It learns only on `window.session.trainer.catch_up()`."""
    viewer = make_napari_viewer(show=True)
    viewer.window.set_geometry(0, 0, 1366, 768)
    window = Window(viewer, qtbot)
    yield window
    viewer.window.remove_dock_widget("all")
    window.viewer = window.dock = window.canvas = None
    qtbot.wait(10)
