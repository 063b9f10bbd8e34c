"""Opening, the keyboard's way through the dock, and napari in its less usual states."""

import subprocess
import sys

import numpy as np
import pytest
from napari.settings import get_settings
from numpy.testing import assert_allclose
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
from qtpy.QtTest import QTest
from qtpy.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTableView,
)

from napari_facealign.labels import State
from napari_facealign.plugin import opening
from napari_facealign.plugin.launch import open_in
from napari_facealign.plugin.overlay import LOOKS
from napari_facealign.project import Project


def test_what_napari_imports_on_the_windows_thread_is_light():
    code = (
        "import sys, napari_facealign.plugin.dock, napari_facealign.plugin.launch;"
        "print(*(m for m in sys.modules if m.startswith('napari_facealign.')))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("engine", "project", "images", "formats", "bench")
    assert not [name for name in loaded if set(name.split(".")) & set(heavy)]


def test_the_empty_dock_opens_the_samples_by_key_and_napari_by_menu(
    window, faces, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(opening, "copy_london", lambda _: faces.folder)
    _, window.dock = window.viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")
    window.find_canvas().key("Ctrl+Shift+D")
    assert len(window.session.worklist.keys) == 30
    window.viewer.open_sample("napari-facealign", "london")
    window.settle()
    assert window.session.project.folder == faces.folder
    assert "DeBruine" in window.dock.message.text()
    assert [layer.name for layer in window.viewer.layers] == ["Image", "Edges", "Landmarks"]


def test_a_bad_path_is_named_and_a_dock_removed_while_opening_closes_up(
    window, faces, tmp_path, monkeypatch
):
    window.dock = open_in(window.viewer, tmp_path / "nowhere")
    window.settle()
    assert "nowhere" in window.dock.message.text() and not window.bench.is_open
    closed, close = [], Project.close
    monkeypatch.setattr(Project, "close", lambda project: closed.append(close(project)))
    window.bench.open(faces.folder)
    window.viewer.window.remove_dock_widget(window.dock)
    assert len(closed) == 1


def test_every_control_names_a_key_and_tab_reaches_those_with_none_of_their_own(window, faces):
    dock = window.open(faces.folder).dock
    for digit, fold in enumerate(dock.folds.values(), 1):
        window.key(str(digit))
        kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider, QSpinBox)
        controls = {
            control
            for kind in kinds
            for control in fold.panel.findChildren(kind)
            if control.isVisible()
            and not isinstance(control.parent(), (QLineEdit, QSpinBox, QTableView))
        }
        assert controls and all(control.toolTip().endswith(")") for control in controls)
        reached = set()
        for _ in controls:
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
            reached.add(QApplication.focusWidget())
        assert reached == controls
        window.key("Esc")
        window.key(str(digit))
        assert fold.panel.isHidden()


def test_a_control_with_the_focus_gets_space_and_arrows_until_esc(window, labelled, faces):
    window.open(labelled([faces.truth(1)])).key("A")
    window.key("E")
    before = window.record.points
    window.key("1")
    images = window.dock.unfold("Images")
    images.stages.setFocus()
    window.key("Down")
    assert images.stages.currentText() == "To do" and window.record.points is before
    window.key("Esc")
    window.key("E")
    window.key("Down")
    assert window.record.points[0, 1] > before[0, 1]


def test_import_and_export_start_no_process_that_would_run_the_users_script_again(
    window, labelled, faces, tmp_path, monkeypatch
):
    started = []
    monkeypatch.setattr("napari_facealign.workflow.headers._WORTH_A_PROCESS", 1)
    monkeypatch.setattr(
        "napari_facealign.workflow.headers.helping_process", lambda: started.append(1)
    )
    panel = window.open(labelled([faces.truth(1)])).dock.unfold("Import and export")
    panel.format.setCurrentText("coco")
    panel.export_to(out := tmp_path / "labels.json")
    window.settle()
    panel.import_files([out])
    window.settle()
    assert out.exists() and not started


def test_the_order_is_remembered(window, labelled, faces):
    window.open(labelled([faces.truth(1)], images=12))
    for _ in range(2):
        window.key("Y")
    window.open(faces.folder)
    assert window.dock.folds["Images"].panel.order.choice.currentText() == "Most different first"
    window.qtbot.waitUntil(lambda: window.session.worklist.shown != window.session.worklist.keys)


@pytest.mark.parametrize("slices_in_background", [False, True])
def test_a_drag_is_drawn_where_it_ends_whatever_napari_was_showing(
    window, labelled, faces, slices_in_background
):
    viewer = window.viewer
    get_settings().experimental.async_ = slices_in_background
    viewer.add_image(np.zeros((3, 40, 50)), scale=(5, 2, 2))
    viewer.dims.update({"order": (2, 1, 0), "ndisplay": 3})
    viewer.canvas.grid.enabled = True
    viewer.scene.camera.orientation2d = ("up", "left")
    window.open(labelled([faces.truth(1)]))
    start = window.record.points[5]
    window.drag(start, end := start + 12)
    assert_allclose(window.record.points[5], end, atol=1)
    window.qtbot.waitUntil(lambda: all(layer.loaded for layer in viewer.layers))
    window.hover(end + 30)
    shot = window.dock.window().grab().toImage()
    seen = shot.pixelColor(window.pixel(end) * shot.devicePixelRatio())
    assert_allclose(seen.getRgb(), QColor(LOOKS[State.PLACED].colour).getRgb(), atol=10)

    viewer.layers.selection.active = viewer.layers[0]
    assert "Select “Image”" in window.dock.loop.hint.text()
