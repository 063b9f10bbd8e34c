"""Runs `facealign open FOLDER`, and answers each line of input with what the window shows."""

import json
import sys
import threading
from queue import SimpleQueue

import napari
from napari.qt import get_qapp
from qtpy.QtCore import QPoint, QTimer
from qtpy.QtWidgets import QWidget

from napari_facealign.cli import main

questions = SimpleQueue()


def answer():
    if questions.empty() or (viewer := napari.current_viewer()) is None:
        return
    (dock,) = viewer.window.dock_widgets.values()
    if dock.loop is None:
        return
    questions.get()
    top, editor, camera = dock.window(), dock.bench.editor, viewer.scene.camera
    top.activateWindow()  # there may be no window manager to do it
    canvas = next(w for w in top.findChildren(QWidget) if w.inherits("QOpenGLWidget"))
    corner = canvas.mapToGlobal(QPoint(0, 0))
    layer = next((layer for layer in viewer.layers if layer.name == "Landmarks"), None)
    shown = {
        "idle": top.isActiveWindow()
        and dock.bench.canvas.up_to_date
        and not (editor.session.busy or editor.refitter.busy),
        "heading": dock.loop.heading.text(),
        "status": dock.loop.status.text(),
        "points": layer.data[:, ::-1].tolist() if layer else [],
        "symbols": [str(symbol) for symbol in layer.symbol] if layer else [],
        "zoom": camera.zoom,
        "origin": [
            corner.x() + canvas.width() / 2 - camera.center[-1] * camera.zoom,
            corner.y() + canvas.height() / 2 - camera.center[-2] * camera.zoom,
        ],
    }
    print(json.dumps(shown), flush=True)


threading.Thread(target=lambda: [questions.put(line) for line in sys.stdin], daemon=True).start()
application = get_qapp()
timer = QTimer()
timer.timeout.connect(answer)
timer.start(50)
main(["open", sys.argv[1]])
