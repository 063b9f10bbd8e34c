import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from napari_facealign.labels import State
from napari_facealign.project import ImageKey, Stage
from napari_facealign.workflow import landmark_edits
from napari_facealign.workflow.worklist import View

pytestmark = pytest.mark.usefixtures("manual_trainer")


def test_quick_clicks_define_the_landmarks_and_undo_one_at_a_time(sit, faces):
    editor = sit()
    assert editor.defining
    for point in faces.truth(1):
        landmark_edits.add(editor.session, point)
    for _ in range(12):
        editor.session.undo()
    editor.wait_until_idle()
    assert len(editor.session.schema) == 0 and editor.record is None
    for _ in range(3):
        editor.session.redo()
    editor = sit()
    assert editor.session.schema.landmarks == ["1", "2", "3"]
    assert_array_equal(editor.record.points, faces.truth(1)[:3])
    editor.accept()
    editor.wait_until_idle()
    assert not editor.defining


def test_cutting_and_reordering_keeps_names_with_points_and_retires_the_model(proposed, faces):
    session, order = proposed.session, [11, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    landmark_edits.rearrange(session, order)
    landmark_edits.rename(session, 0, " corner ")
    proposed.wait_until_idle()
    assert session.schema.landmarks == ["corner", *"abcdefghi"]
    assert session.model is None and len(proposed.record.points) == 10
    assert_array_equal(session.project.load("face_01.jpg")[0].points, faces.truth(1)[order])
    landmark_edits.bring_back(session, 9, "j")
    proposed.wait_until_idle()
    assert_array_equal(session.project.load("face_01.jpg")[0].points[-1], faces.truth(1)[9])
    for _ in range(3):
        session.undo()
    proposed.wait_until_idle()
    assert_array_equal(session.project.load("face_01.jpg")[0].points, faces.truth(1))
    assert session.model is not None


def test_a_refused_change_is_explained_and_is_not_an_undo_step(proposed):
    landmark_edits.rename(proposed.session, 0, "b")
    proposed.wait_until_idle()
    assert "'b' is used more than once" in proposed.problems[0]
    assert not proposed.session.history.done and proposed.record is not None


def test_edges_and_mirror_pairs_toggle(proposed):
    session = proposed.session
    for change, pair in [
        (landmark_edits.toggle_edge, (1, 0)),
        (landmark_edits.toggle_edge, (3, 4)),
        (landmark_edits.toggle_mirror, (0, 3)),
        (landmark_edits.toggle_mirror, (9, 6)),
    ]:
        change(session, pair)
        proposed.wait_until_idle()
    assert session.schema.edges == ((1, 2), (3, 4))
    assert session.schema.mirror == ((7, 8), (10, 11), (0, 3))


def test_a_late_landmark_is_proposed_on_finished_images_and_nothing_else_moves(
    label_faces, sit, faces
):
    def between_the_eyes(number):
        return faces.truth(number)[[7, 8]].mean(axis=0)

    label_faces(1, 2, 3, 4)
    editor = sit()
    session = editor.session
    session.go_to(ImageKey("face_01.jpg"))
    editor.wait_until_idle()
    landmark_edits.add(session, between_the_eyes(1))
    session.catalogue.arrange(View(stages=(Stage.REVIEW,)))
    editor.wait_until_idle()
    editor.accept()
    editor.wait_until_idle()
    assert (session.key.image, editor.next_to_place) == ("face_02.jpg", 12)
    editor.place(between_the_eyes(2))
    editor.accept()
    editor.wait_until_idle()
    session.trainer.catch_up()
    editor.wait_until_idle()
    assert editor.selected == 12 and editor.record.states[12] == State.PROPOSED
    assert_allclose(editor.record.points[12], between_the_eyes(3), atol=5)
    editor.accept()
    editor.wait_until_idle()
    (third,), (fourth,) = (session.project.load(f"face_0{n}.jpg") for n in (3, 4))
    assert third.states.tolist() == [State.PLACED] * 12 + [State.ACCEPTED]
    assert_array_equal(third.points[:12], faces.truth(3))
    assert np.isnan(fourth.points[12]).all()
