import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

from napari_facealign.labels import State
from napari_facealign.plugin.axes import from_napari
from napari_facealign.plugin.commands import COMMANDS
from napari_facealign.plugin.dock import Dock
from napari_facealign.plugin.opening import open_layer
from napari_facealign.plugin.panels import PANELS
from napari_facealign.project import ImageKey, Project

CORNERS = np.array([(60.0, 60), (180, 70), (170, 190), (70, 180)])


@pytest.fixture
def clicked(window, faces):
    """A window in which four landmarks have been clicked on the first image."""
    window.open(faces.folder)
    for corner in CORNERS:
        window.click(corner)
    return window


def drawn(window):
    return from_napari(window.viewer.layers["Landmarks"].data)


def test_a_plain_drag_moves_one_point_or_pans_and_the_whole_shape_needs_a_key(clicked):
    assert_allclose(clicked.record.points, CORNERS, atol=0.5)
    before, camera = clicked.record.points, clicked.viewer.scene.camera
    centre = camera.center
    clicked.drag(before[0] + 1, before[0] + 21)
    assert_allclose(clicked.record.points - before, [(20, 20), *[(0, 0)] * 3], atol=0.5)
    assert camera.center == centre
    assert_array_equal(drawn(clicked), clicked.record.points)
    clicked.key("Ctrl+Z")
    clicked.drag(before[1] + 15, before[1] + 35)
    assert_array_equal(clicked.record.points, before)
    assert camera.center != centre
    clicked.drag(before[2], before[2] + 10, Qt.KeyboardModifier.ShiftModifier)
    assert_allclose(clicked.record.points, before + 10, atol=0.5)
    middle = before.mean(axis=0) + 10
    clicked.drag(
        np.add(middle, (80, 0)), np.add(middle, (40, 0)), Qt.KeyboardModifier.ControlModifier
    )
    assert_allclose(clicked.record.points, (before + 10 + middle) / 2, atol=1.5)


def test_a_quick_second_press_drags_and_does_not_zoom(clicked):
    zoom, handle = clicked.bench.canvas.zoom, clicked.dock.window().windowHandle()
    start, end = CORNERS[0], CORNERS[0] + 15
    clicked.hover(start)
    for event in (QTest.mousePress, QTest.mouseRelease, QTest.mousePress):
        event(handle, Qt.MouseButton.LeftButton, pos=clicked.pixel(start), delay=10)
    clicked.hover(end)
    clicked.release(end)
    assert_allclose(clicked.record.points[0], end, atol=1)
    assert clicked.bench.canvas.zoom == zoom


def test_changing_image_in_mid_drag_moves_nothing_on_the_new_one(clicked):
    clicked.key("Return")
    clicked.key("A")
    clicked.press(CORNERS[0])
    clicked.hover(CORNERS[0] + 10)
    assert clicked.bench.loupe.isVisible()
    clicked.key("D")
    untouched = clicked.record.points
    clicked.hover(CORNERS[0] + 30)
    clicked.release(CORNERS[0] + 30)
    assert_array_equal(clicked.record.points, untouched)
    first = clicked.session.project.load("face_01.jpg")[0]
    assert_allclose(first.points[0], CORNERS[0] + 10, atol=1)
    clicked.click(untouched[1])
    assert_array_equal(clicked.record.points[1], untouched[1])
    assert clicked.record.states[1] == State.PLACED


def test_every_key_runs_our_command_on_the_landmark_layer_but_not_while_typing(
    clicked, monkeypatch
):
    search = clicked.dock.unfold("Images").search
    ran, layer = [], clicked.viewer.layers["Landmarks"]
    for name, command in COMMANDS.items():
        monkeypatch.setitem(COMMANDS, name, command._replace(run=lambda _, n=name: ran.append(n)))
    clicked.viewer.layers.selection.active = layer
    layer.selected_data = {0}
    keys = [(key, name) for name, command in COMMANDS.items() for key in command.keys.split()]
    for key, _ in keys:
        clicked.key(key)
    assert ran == [name for _, name in keys]
    assert len(layer.data) == 4 and layer.mode == "pan_zoom"
    search.setFocus()
    QTest.keyClicks(search, "ads")
    clicked.key("Return")
    assert search.text() == "ads" and len(ran) == len(keys)


def test_the_guide_lists_every_key():
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"<kbd>(.+?)</kbd>", guide))
    for name, command in COMMANDS.items():
        assert name.startswith("Nudge") or name in PANELS or command.keys.split()[0] in listed


def test_keys_edit_the_point_under_the_mouse(clicked):
    clicked.key("Return")
    clicked.key("A")
    before = clicked.record.points
    clicked.hover(before[1])
    clicked.key("O")
    clicked.key("Shift+Right")
    clicked.hover(before[2])
    clicked.key("M")
    assert clicked.record.states[1:3].tolist() == [State.OCCLUDED, State.MISSING]
    assert_allclose(clicked.record.points[1] - before[1], (10 / clicked.bench.canvas.zoom, 0))
    symbols = [str(symbol) for symbol in clicked.viewer.layers["Landmarks"].symbol]
    assert symbols == ["diamond", "triangle_up", "x", "diamond"]


def test_a_template_lands_on_a_face_or_else_takes_three_clicks(window, tmp_path):
    from skimage.data import astronaut

    Image.fromarray(astronaut()).save(tmp_path / "a.png")
    Image.new("L", (400, 300)).save(tmp_path / "b.png")
    window.open(tmp_path)
    window.dock.loop.template.value = "Face, 5 points"
    window.push("Use template")
    assert_allclose(window.record.points[:2], [(203, 101), (247, 104)], atol=8)
    window.key("Ctrl+Z")
    assert len(window.session.schema) == 0
    window.key("D")
    window.push("Use template")
    template, landmarks = window.bench.prompt.guide
    face = template.on_eyes((250, 200), (170, 190))
    for landmark in landmarks:
        assert template.schema.landmarks[landmark] in window.dock.loop.hint.text()
        window.click(face[landmark])
    assert_allclose(window.record.points, face, atol=1)


def test_contrast_carries_over_between_depths_and_sittings(window, faces):
    tifffile.imwrite(faces.folder / "g.tif", np.arange(90000, dtype="f4").reshape(300, 300))
    window.open(faces.folder)
    window.viewer.layers["Image"].contrast_limits = (51, 204)
    window.session.go_to(ImageKey("g.tif"))
    window.settle()
    for _ in range(2):
        assert_allclose(window.viewer.layers["Image"].contrast_limits, (13107, 52428))
        shot = window.viewer.screenshot(canvas_only=True, flash=False)
        assert abs(int(shot[len(shot) // 2, shot.shape[1] // 2, 0]) - 128) < 4
        window.open(faces.folder)


def test_a_large_image_keeps_its_coordinates_at_every_sharpness(window, tmp_path, qtbot):
    pixels = np.zeros((3000, 4000), np.uint8)
    pixels[1000:1008, 3000:3008] = 255
    Image.fromarray(pixels).save(tmp_path / "large.png")
    layer = window.open(tmp_path).viewer.layers["Image"]
    assert len(layer.data) < 3000
    for _ in range(2):
        mark = layer.data_to_world(np.argwhere(layer.data[..., 0]).mean(axis=0))
        assert_array_equal(from_napari(mark), (3003.5, 1003.5))
        window.viewer.scene.camera.zoom = 2
        qtbot.waitUntil(lambda: len(layer.data) == 3000)


def test_deleting_the_layers_loses_nothing_and_removing_the_dock_closes_up(clicked, faces):
    for layer in list(clicked.viewer.layers):
        layer.locked = False
        clicked.viewer.layers.remove(layer)
    clicked.editor.select(0)
    clicked.settle()
    assert_allclose(drawn(clicked), CORNERS, atol=0.5)
    clicked.editor.nudge(5, 0)
    bench, hooks = clicked.bench, len(clicked.viewer.mouse_drag_callbacks)
    clicked.viewer.window.remove_dock_widget(clicked.dock)
    assert not bench.is_open and len(clicked.viewer.mouse_drag_callbacks) == hooks - 1
    with Project(faces.folder) as project:
        assert_allclose(project.load("face_01.jpg")[0].points[0], (65, 60), atol=0.5)


def test_the_panels_edit_landmarks_list_images_and_set_the_scale(clicked):
    table = clicked.dock.unfold("Landmarks").table
    table.item(0, 0).setText("<b>tip</b>")
    clicked.settle()
    clicked.click(CORNERS[0])
    clicked.push("Down")
    clicked.push("Edge")
    for corner in CORNERS[2:]:
        clicked.click(corner)
    assert [table.item(row, 0).text() for row in range(4)] == ["2", "<b>tip</b>", "3", "4"]
    assert len(clicked.viewer.layers["Edges"].data) == 1
    clicked.push("Remove")
    assert (table.rowCount(), len(clicked.viewer.layers["Edges"].data)) == (3, 0)
    clicked.push("Restore")
    menu = QApplication.activePopupWidget()
    QTest.keyClick(menu, Qt.Key.Key_Down)
    QTest.keyClick(menu, Qt.Key.Key_Return)
    clicked.settle()
    assert_allclose(clicked.record.points[3], CORNERS[3], atol=0.5)
    clicked.key("Return")

    images = clicked.dock.unfold("Images")
    images.stages.setCurrentText("Done")
    clicked.settle()
    model = images.view.model()
    assert [model.rowCount(), model.index(0, 1).data()] == [1, "done"]
    cell = images.view.visualRect(model.index(0, 0)).center()
    QTest.mouseClick(images.view.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert clicked.session.key.image == "face_01.jpg"

    clicked.key("C")
    clicked.click(np.array((120, 120)))
    assert_allclose(drawn(clicked)[4:], [(120, 120)], atol=0.5)
    clicked.session.go_to(ImageKey("face_02.jpg"))
    assert clicked.bench.prompt is None
    for key in "AC":
        clicked.key(key)
    for end in ((70, 100), (170, 100)):
        clicked.click(np.array(end))
    QTest.keyClicks(QApplication.activeModalWidget().focusWidget(), "25\r")
    clicked.settle()
    assert len(drawn(clicked)) == 4 and "mm" in clicked.dock.message.text()
    assert clicked.session.project.details("face_01.jpg").scale == pytest.approx(0.25, rel=0.01)

    for title in clicked.dock.folds:
        clicked.dock.unfold(title)
    clicked.settle()
    assert all(button.toolTip() for button in clicked.dock.findChildren(QPushButton))
    assert clicked.dock.window().minimumSizeHint().height() <= 700
    assert clicked.dock.width() <= 340


def test_the_sample_a_dropped_project_and_an_open_layer_all_open(
    window, faces, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    window.viewer.open_sample("napari-facealign", "faces")
    (window.dock,) = (w for w in window.viewer.window.dock_widgets.values() if type(w) is Dock)
    window.settle()
    assert len(window.session.worklist.keys) == 30

    Project(faces.folder).close()
    window.viewer.open(faces.folder / "landmarks.facealign", plugin="napari-facealign")
    window.settle()
    assert window.dock.loop.heading.text() == "face_01.jpg  (1 of 6)"

    stack = np.random.default_rng(0).integers(0, 255, (2, 3, 40, 50), dtype=np.uint8)
    window.viewer.add_image(stack, name="cells")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(faces.folder))
    open_layer(window.bench)
    window.settle()
    window.session.step(1)
    window.settle()
    assert window.dock.loop.heading.text() == "cells.tif, frame 1  (2 of 6)"
    assert_array_equal(window.session.page.picture.pixels, stack[0, 1])
