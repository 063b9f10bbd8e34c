import threading
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from napari_facealign.labels import FaceAlignError, State
from napari_facealign.project import ImageKey, Project, ProjectError, Stage
from napari_facealign.workflow import edits, landmark_edits, scale
from napari_facealign.workflow.arrays import save_frames
from napari_facealign.workflow.worklist import View

pytestmark = pytest.mark.usefixtures("manual_trainer")


def visit(editor, name, frame=0):
    editor.session.go_to(ImageKey(name, frame))
    editor.wait_until_idle()
    return editor.record


def test_labels_stay_with_their_images_and_reopening_resumes(label_faces, sit, drag, faces):
    label_faces(1, 3)
    editor = sit()
    visit(editor, "face_05.jpg")
    drag(editor, 0, (11, 12))
    editor = sit()
    assert editor.session.key == ("face_05.jpg", 0)
    assert_array_equal(editor.record.points[0], (11, 12))
    assert editor.session.project.load("face_02.jpg") == []
    for number in (1, 3):
        assert_array_equal(visit(editor, f"face_0{number}.jpg").points, faces.truth(number))


def test_undo_takes_back_exactly_one_edit_on_screen_and_on_disk(proposed, drag):
    session = proposed.session
    drag(proposed, 0, proposed.record.points[0] + 4)
    first = proposed.record.points
    drag(proposed, 1, first[1] + 4)
    second = proposed.record.points
    session.undo()
    visit(proposed, "face_06.jpg")
    assert_array_equal(visit(proposed, "face_02.jpg").points, first)
    assert_array_equal(session.project.load("face_02.jpg")[0].points, first)
    visit(proposed, "face_06.jpg")
    session.redo()
    proposed.wait_until_idle()
    assert session.key.image == "face_02.jpg"
    assert_array_equal(proposed.record.points, second)
    assert_array_equal(session.project.load("face_02.jpg")[0].points, second)


def test_undoing_enter_goes_back_and_unlearns(proposed):
    proposed.accept()
    proposed.session.undo()
    proposed.wait_until_idle()
    assert proposed.session.key.image == "face_02.jpg"
    assert (proposed.record.states == State.PROPOSED).all()
    assert len(proposed.session.project.label_stamps()) == 1
    assert proposed.session.worklist.next_open(ImageKey("face_01.jpg")).image == "face_02.jpg"


def test_a_new_model_leaves_the_current_points_alone_but_improves_the_next(proposed, label_faces):
    shown = proposed.record
    label_faces(5, 6)
    proposed.session.trainer.catch_up()
    proposed.wait_until_idle()
    assert proposed.record is shown
    proposed.accept()
    assert proposed.record.model_version != shown.model_version  # and it was ready at once


def test_an_unreadable_image_is_named_and_passed_over(label_faces, sit, drag, faces):
    label_faces(1)
    (faces.folder / "face_02.jpg").write_bytes(b"\xff\xd8 cut short")
    editor = sit()
    assert editor.session.key.image == "face_03.jpg"
    assert "face_02.jpg" in editor.problems[0]
    drag(editor, 0, (11, 12))
    assert_array_equal(editor.session.project.load("face_03.jpg")[0].points[0], (11, 12))


def test_a_deleted_file_is_named_and_a_renamed_one_keeps_its_labels(label_faces, sit, faces):
    label_faces(1, 2)
    editor = sit()
    visit(editor, "face_02.jpg")
    (faces.folder / "face_01.jpg").unlink()
    (faces.folder / "face_02.jpg").rename(faces.folder / "z.jpg")
    editor.session.catalogue.rescan()
    editor.wait_until_idle()
    assert any("face_01.jpg" in problem for problem in editor.problems)
    assert editor.session.key.image == "z.jpg"
    assert_array_equal(editor.record.points, faces.truth(2))


def test_the_image_on_screen_follows_its_file_however_slowly_the_list_is_read(
    label_faces, sit, faces, monkeypatch
):
    label_faces(1, 2)
    editor = sit()
    visit(editor, "face_02.jpg")
    overview = editor.session.project.overview
    monkeypatch.setattr(editor.session.project, "overview", lambda: time.sleep(0.2) or overview())
    (faces.folder / "face_02.jpg").rename(faces.folder / "z.jpg")
    editor.session.catalogue.rescan()
    editor.wait_until_idle()
    assert editor.session.page.key == editor.session.project.position == ImageKey("z.jpg")
    assert not editor.problems


def test_looking_again_finds_new_files_and_keeps_the_undo_history(label_faces, sit, faces):
    label_faces(1)
    Image.new("RGB", (321, 300)).save(faces.folder / "face_01.jpg")
    editor = sit()
    visit(editor, "face_02.jpg")
    editor.toggle_skipped()
    told = len(editor.problems)
    Image.new("RGB", (50, 50)).save(faces.folder / "new.jpg")
    editor.session.catalogue.look_again()
    editor.wait_until_idle()
    assert editor.session.worklist.keys[-1].image == "new.jpg"
    assert len(editor.session.history.done) == 1 and len(editor.problems) == told


def test_a_replaced_file_is_shown_anew_and_waits_for_review(label_faces, sit, faces):
    label_faces(1)
    editor = sit()
    visit(editor, "face_01.jpg")
    Image.new("RGB", (321, 300)).save(faces.folder / "face_01.jpg")
    editor.session.catalogue.rescan()
    editor.wait_until_idle()
    assert editor.session.page.picture.size == (321, 300)
    assert editor.session.worklist.counts[Stage.REVIEW] == 1
    editor.accept()
    editor.wait_until_idle()
    assert editor.session.worklist.counts[Stage.DONE] == 1


@pytest.mark.parametrize("seed", range(4))
def test_any_hurried_work_can_be_undone_and_redone(proposed, seed):
    editor, session, rng = proposed, proposed.session, np.random.default_rng(seed)

    def disk():
        editor.wait_until_idle()
        project = session.project
        work = [
            (r.image, r.confirmed_points.tobytes(), r.accepted_at)
            for r in project.records()
            if edits.pins(r)
        ]
        skipped = [key for key in project.images() if project.details(key).skipped]
        return project.schema, sorted(work, key=repr), skipped

    def drag():
        editor.begin_drag()
        editor.drag_point(rng.uniform(50, 200, 2))

    gestures = [
        *(drag, editor.end_drag, editor.accept, editor.mark_missing, editor.unpin, editor.flip),
        *(editor.toggle_skipped, editor.remove_instance, editor.propose_again, editor.cancel_drag),
        *(session.undo, session.redo, lambda: editor.nudge(1, 2), editor.select_next_instance),
        lambda: session.step(rng.choice([-1, 1])),
        lambda: editor.add_instance(rng.uniform(50, 200, 2)),
        lambda: landmark_edits.add(session, rng.uniform(50, 200, 2), editor.active),
        lambda: landmark_edits.rename(session, 0, str(rng.random())),
    ]
    start = disk()
    for _ in range(150):
        if not editor.dragging:
            editor.select(int(rng.integers(12)))
        with suppress(FaceAlignError):
            rng.choice(gestures)()
        time.sleep(rng.choice([0, 0, 0.01]))
        editor.poll()
    editor.finish()
    end, steps = disk(), len(session.history.done)
    assert end != start
    assert session.worklist.summaries == session.project.overview()
    for _ in range(steps):
        session.undo()
    assert disk() == start
    for _ in range(steps):
        session.redo()
    assert disk() == end
    assert not [text for text in editor.problems if "Label one object" not in text]


def test_an_edit_is_not_called_saved_until_it_is(label_faces, sit, monkeypatch):
    label_faces(1)
    editor = sit()
    disk, save = threading.Event(), Project.save
    monkeypatch.setattr(Project, "save", lambda *args: disk.wait(30) and save(*args))
    editor.select(0)
    for _ in range(20):
        editor.nudge(1, 0)
    editor.accept()
    editor.poll()
    assert editor.session.saver.pending and editor.session.worklist.accepted == 1
    disk.set()
    editor.wait_until_idle()
    assert not editor.session.saver.pending and editor.session.worklist.accepted == 2


def test_a_failed_save_is_reported_and_the_screen_shows_the_disk(
    label_faces, sit, drag, faces, monkeypatch
):
    def full(*_):
        raise ProjectError("The disk is full.")

    label_faces(1)
    editor = sit()
    visit(editor, "face_01.jpg")
    with monkeypatch.context() as patch:
        patch.setattr(Project, "save", full)
        drag(editor, 0, (1, 2))
    assert editor.problems == ["Not saved. The disk is full."]
    assert_array_equal(editor.record.points, faces.truth(1))
    drag(editor, 0, (3, 4))
    assert_array_equal(editor.session.project.load("face_01.jpg")[0].points[0], (3, 4))


def test_another_windows_edit_is_never_overwritten(label_faces, sit, drag, faces):
    label_faces(1)
    editor = sit()
    visit(editor, "face_01.jpg")
    with Project(faces.folder) as other:
        other.save("face_01.jpg", [edits.placed(other.load("face_01.jpg")[0], 3, (9, 9))])
    drag(editor, 0, (1, 2))
    assert "changed elsewhere" in editor.problems[0]
    assert_array_equal(editor.record.points[[0, 3]], [faces.truth(1)[0], (9, 9)])


def test_edits_that_wait_for_the_disk_share_a_transaction_but_not_a_conflict(
    label_faces, sit, faces
):
    label_faces(1, 2)
    editor = sit()
    session, disk_free = editor.session, threading.Event()
    visit(editor, "face_01.jpg")
    with Project(faces.folder) as other:
        other.save(
            "face_01.jpg", [replace(r, points=r.points + 9) for r in other.load("face_01.jpg")]
        )
    session.saver.worker.submit(disk_free.wait)
    for step in (1, -1, 1, -1):
        editor.select(0)
        editor.nudge(1, 0)
        session.step(step)
    disk_free.set()
    editor.wait_until_idle()
    assert len([problem for problem in editor.problems if "face_01.jpg" in problem]) == 1
    for number, moved in ((1, (9, 9)), (2, (2, 0))):
        (record,) = session.project.load(f"face_0{number}.jpg")
        np.testing.assert_allclose(record.points[0], faces.truth(number)[0] + moved)


def test_enter_keeps_to_the_filter_and_the_order(proposed):
    first = [ImageKey(f"face_0{n}.jpg") for n in (1, 2, 6, 4)]
    proposed.session.catalogue.arrange(View(stages=(Stage.EMPTY,), first=first))
    visited = []
    for _ in range(5):
        proposed.wait_until_idle()
        visited.append(proposed.session.key.image[6])
        proposed.accept()
    proposed.wait_until_idle()
    assert "".join(visited) == "26435"
    assert proposed.session.worklist.next_open(None) is None


def test_every_instance_of_a_frame_starts_from_the_frame_before(proposed, faces):
    face = np.asarray(Image.open(faces.folder / "face_01.jpg"))
    film = np.array([np.roll(np.hstack([face, face]), 3 * n, axis=1) for n in range(3)])
    save_frames(faces.folder, "film", film, True, lambda *_: None)
    proposed.session.catalogue.rescan()
    on_left = visit(proposed, "film.tif").points[0, 0] < face.shape[1]
    proposed.add_instance(np.add(faces.truth(1).mean(axis=0), (on_left * face.shape[1], 0)))
    proposed.wait_until_idle()
    before = [record.points for record in proposed.session.page.records]
    proposed.accept()
    proposed.wait_until_idle()
    assert proposed.session.key == ("film.tif", 1)
    after = [record.points for record in proposed.session.page.records]
    assert len(after) == 2
    assert_allclose(after, np.add(before, (3, 0)), atol=2)


def test_a_scale_comes_from_two_clicks_or_else_from_the_tiff(label_faces, sit, drag, faces):
    pixels = np.zeros((300, 300), np.uint16)
    tifffile.imwrite(faces.folder / "x.tif", pixels, resolution=(500, 500), resolutionunit=3)
    label_faces(1)
    editor = sit()
    session = editor.session
    visit(editor, "x.tif")
    drag(editor, 0, (5, 5))
    assert session.project.details("x.tif")[:2] == (pytest.approx(0.02), "mm")
    scale.set_scale(session, session.worklist.shown, np.array([(0, 0), (30, 40)]), 10, "cm")
    editor.wait_until_idle()
    assert session.page.details[:2] == session.project.details("face_04.jpg")[:2] == (0.2, "cm")
    session.undo()
    editor.wait_until_idle()
    assert session.page.details.scale == pytest.approx(0.02)
    assert session.project.details("face_04.jpg").scale is None
