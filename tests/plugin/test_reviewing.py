from dataclasses import replace

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog

from napari_facealign.labels import State
from napari_facealign.plugin.job import Job
from napari_facealign.plugin.review.tiles import Style, draw_tile
from napari_facealign.project import ImageKey, Project, Record, Stage
from napari_facealign.workflow.picture import Picture
from napari_facealign.workflow.review import blind


def finish_jobs(window):
    window.settle()
    window.qtbot.waitUntil(
        lambda: not any(job.busy for job in window.dock.findChildren(Job)), timeout=300_000
    )
    window.settle()


def press(window, key):
    window.key(key)
    finish_jobs(window)


def done(window):
    overview = window.session.project.overview()
    return {key.image for key, summary in overview.items() if summary.stage is Stage.DONE}


def open_sheet(window):
    press(window, "G")
    sheet = window.dock.unfold("Review").sheet
    window.qtbot.waitUntil(sheet.isActiveWindow)
    return sheet


def click_tile(sheet, index, click=QTest.mouseClick):
    middle = sheet.grid.visualItemRect(sheet.grid.item(index)).center()
    click(sheet.grid.viewport(), Qt.MouseButton.LeftButton, pos=middle)


@pytest.mark.parametrize("side", [60, 900])
def test_a_tile_is_upright_and_its_points_stay_on_their_marks(qapp, side):
    upright = np.array([(0, 0), (1, 0), (1, 0.6), (0, 0.6)])
    turned = (upright @ (1, 1j) - 0.5) * side * np.exp(0.7j) + side * (1 + 1j)
    points = np.column_stack([turned.real, turned.imag])
    y, x = np.indices((2 * side, 2 * side))
    pixels = 255 * (abs(x + 1j * y - turned[2]) < side / 12).astype(np.uint8)
    tile = draw_tile(Picture(pixels), points[None], Style(120, upright, (), None))
    np.testing.assert_allclose(tile.shapes[0], [(10, 30), (110, 30), (110, 90), (10, 90)])
    blue = np.array([[tile.image.pixelColor(x, y).blue() for x in range(120)] for y in range(120)])
    np.testing.assert_allclose(np.argwhere(blue > 200).mean(axis=0) + 0.5, (90, 110), atol=0.4)


def test_the_sheet_accepts_what_is_ticked_in_one_undoable_step(window, labelled, faces):
    window.open(labelled([faces.truth(1), faces.truth(2)], images=24))
    press(window, "G")
    assert "no model yet" in window.dock.message.text()
    window.session.trainer.catch_up()
    (faces.folder / "face_24.jpg").write_bytes(b"not a picture")
    sheet = open_sheet(window)
    shown = sheet.cells
    scores = [cell.records[0].score for cell in shown]
    assert sheet.pages == 2 and len(shown) == 18 and scores == sorted(scores)
    assert not sheet.grid.verticalScrollBar().maximum() and sheet.height() < 740

    press(window, "Return")  # with nothing ticked
    assert len(done(window)) == 2 and sheet.page == 0
    press(window, "Ctrl+A")
    for index in (0, 3):
        click_tile(sheet, index)
    press(window, "Return")
    taken = [cell for index, cell in enumerate(shown) if index not in (0, 3)]
    assert done(window) == {"face_01.jpg", "face_02.jpg", *(cell.key.image for cell in taken)}
    (stored,) = window.session.project.load(taken[0].key)
    np.testing.assert_array_equal(stored.points, taken[0].records[0].points)
    assert (stored.states == State.ACCEPTED).all() and stored.model_version
    assert sheet.page == 1 and len(sheet.cells) == 3

    press(window, "A")
    press(window, "Ctrl+A")
    assert len(sheet.grid.selectedItems()) == 2
    press(window, "Ctrl+Z")
    assert len(list(window.session.project.records())) == 2

    click_tile(sheet, 5)
    click_tile(sheet, 5, QTest.mouseDClick)
    window.settle()
    assert window.session.key == shown[5].key and not sheet.isVisible()


def test_stored_proposals_need_no_model_and_a_change_of_landmarks_closes_the_sheet(
    window, labelled, faces
):
    with Project(labelled([faces.truth(1)])) as project:
        project.propose(
            Record.proposal(ImageKey(f"face_0{n}.jpg"), faces.truth(n), score=1 / n) for n in (2, 3)
        )
    sheet = open_sheet(window.open(faces.folder))
    assert [cell.key.image for cell in sheet.cells] == ["face_03.jpg", "face_02.jpg"]
    project = window.session.project
    window.session.perform(lambda: project.add_landmark("m"), lambda: None)
    window.settle()
    assert window.dock.unfold("Review").sheet is None


def test_the_check_leads_to_a_misplaced_point_and_the_plot_follows_the_work(
    window, labelled, faces
):
    shapes = [faces.truth(n) for n in range(1, 9)]
    shapes[6][10] += (-25, 20)
    with Project(labelled(shapes, images=9)) as project:
        for drags, record in zip([12, 7, 8, 4, 3, 4, 1, 2], project.records(), strict=True):
            project.save(record.key, [replace(record, drags=drags)])
    window.open(faces.folder)
    window.key("V")
    window.push("Stop")
    finish_jobs(window)
    panel = window.dock.unfold("Review")
    assert not panel.suspects.count() and not window.dock.message.text()

    press(window, "V")
    assert panel.suspects.item(0).text().endswith("face_07.jpg: k misplaced")
    press(window, "V")
    assert (window.session.key.image, window.editor.selected) == ("face_07.jpg", 10)

    assert len(panel.plot.drags) == 8
    window.session.go_to(ImageKey("face_09.jpg"))
    window.settle()
    window.drag(window.record.points[5], window.record.points[5] + 15)
    window.key("Return")
    window.settle()
    assert panel.plot.drags[8:] == [1] and not panel.plot.grab().isNull()


def test_enter_follows_a_suggested_order(window, labelled, faces):
    window.open(labelled([faces.truth(1)], images=8))
    press(window, "Y")
    assert "once there is a model" in window.dock.message.text()
    window.session.trainer.catch_up()
    finish_jobs(window)
    model, read = window.session.model, window.session.project.read_image
    others = [ImageKey(f"face_0{n}.jpg") for n in range(3, 9)]
    others.sort(key=lambda key: model.align(read(key)).score)
    visited = []
    for _ in range(2):
        press(window, "Return")
        visited.append(window.session.key)
    assert visited == others[:2]
    press(window, "Y")
    press(window, "A")
    assert window.session.key == others[0]
    press(window, "Y")
    assert window.session.worklist.shown == window.session.worklist.keys


def test_a_blind_check_shows_no_label_changes_none_and_can_be_resumed(
    window, labelled, faces, tmp_path, monkeypatch
):
    window.open(labelled([faces.truth(n) for n in range(1, 5)]))
    project = window.session.project
    before = project.label_stamps()

    def current():
        (record,) = project.records(blind.waiting(project)[:1])
        return record

    press(window, "B")
    panel, truth = window.dock.unfold("Blind check"), current().points
    assert not len(window.viewer.layers["Landmarks"].data) and not window.dock.loop.isVisible()
    np.testing.assert_array_equal(window.viewer.layers[0].data, project.read_image(current().key))
    for xy in (truth[0] + 9, truth[1], truth[5]):
        window.click(xy)
    window.key("Ctrl+Z")
    window.drag(truth[0] + 9, truth[0])
    for key in ("S", "D", "X", "Return"):  # the loop's keys are off, and the image is not finished
        press(window, key)
    assert "1 of 3" in panel.desk.heading.text() and "“c”" in panel.desk.hint.text()

    press(window, "Esc")
    assert len(window.viewer.layers["Landmarks"].data) == 12
    window.push("Resume (3 left)")
    finish_jobs(window)
    for start in (2, 0, 0):
        for xy in current().points[start:7]:
            window.click(xy)
        for _ in range(5):
            window.key("M")
        press(window, "Return")

    assert project.label_stamps() == before and panel.desk is None
    for first, second in blind.pairs(project):
        np.testing.assert_allclose(second.points[:7], first.points[:7], atol=1)
        assert np.isnan(second.points[7:]).all()
    assert panel.words.text().startswith("On 3 pairs") and panel.table.rowCount() == 12
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "b.csv"), ""))
    window.push("Save…")
    assert len((tmp_path / "b.csv").read_text().splitlines()) == 14
    here = window.session.key
    window.key("D")
    assert window.session.key != here


def test_opening_another_project_ends_a_blind_check(window, labelled, faces):
    window.open(labelled([faces.truth(n) for n in range(1, 4)]))
    hooks = len(window.viewer.mouse_drag_callbacks)
    press(window, "B")
    window.open(faces.folder)
    window.qtbot.wait(50)
    assert len(window.viewer.layers["Landmarks"].data) == 12
    assert len(window.viewer.mouse_drag_callbacks) == hooks
    press(window, "B")  # and the dock is removed in the middle of this one
    assert window.dock.unfold("Blind check").desk is not None
