import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from napari_facealign.labels import FaceAlignError, State
from napari_facealign.project import ImageKey, Stage

pytestmark = pytest.mark.usefixtures("manual_trainer")


def stored(editor, instance=0):
    editor.wait_until_idle()
    return editor.session.project.load(editor.session.key)[instance]


def test_a_drag_pins_one_point_and_the_proposed_ones_follow(proposed, drag):
    before = proposed.record.points
    drag(proposed, 0, before[0] + (3, 2))
    drag(proposed, 1, before[1] + (0, 8))
    record = stored(proposed)
    assert_array_equal(record.points[:2], np.add(before[:2], [(3, 2), (0, 8)]))
    assert record.states.tolist() == [State.PLACED] * 2 + [State.PROPOSED] * 10
    assert abs(record.points - before)[2:].max() > 0
    assert_array_equal(record.points, proposed.record.points)
    assert_array_equal(record.first_proposal, before)
    assert record.drags == 2


def test_without_the_live_refit_only_the_dragged_point_moves(proposed, drag):
    proposed.session.keep("follow", False)
    before = proposed.record.points
    drag(proposed, 0, before[0] + 9)
    assert_array_equal(stored(proposed).points[1:], before[1:])


def test_accepted_points_move_only_when_dragged(proposed, drag, faces):
    proposed.session.step(-1)
    proposed.wait_until_idle()
    drag(proposed, 0, (5, 5))
    proposed.propose_again()
    assert_array_equal(stored(proposed).points[1:], faces.truth(1)[1:])


def test_accepting_records_how_the_label_was_made(proposed, drag):
    proposed.session.keep("annotator", "A. N.")
    drag(proposed, 3, proposed.record.points[3] + 2)
    shown = proposed.record.points
    proposed.accept()
    proposed.wait_until_idle()
    (record,) = proposed.session.project.load("face_02.jpg")
    assert_array_equal(record.points, shown)
    assert sorted(record.states) == [State.PLACED] + [State.ACCEPTED] * 11
    assert (record.annotator, record.drags) == ("A. N.", 1)
    assert record.accepted_at and record.model_version
    assert proposed.session.key.image == "face_03.jpg"
    assert proposed.session.catalogue.recent_drags == 1


def test_a_refit_that_arrives_after_enter_changes_nothing(proposed):
    proposed.select(0)
    proposed.nudge(20, 20)
    shown = proposed.record.points
    proposed.accept()
    proposed.wait_until_idle()
    assert_array_equal(proposed.session.project.load("face_02.jpg")[0].points, shown)
    assert proposed.session.project.load("face_03.jpg") == []


def test_leaving_in_mid_drag_finishes_it_on_the_image_where_it_began(proposed):
    proposed.select(2)
    proposed.begin_drag()
    proposed.drag_point(np.array([50.0, 60.0]))
    proposed.session.step(1)
    proposed.wait_until_idle()
    untouched = proposed.record.points
    proposed.drag_point(np.array([70.0, 80.0]))
    proposed.end_drag()
    proposed.wait_until_idle()
    assert_array_equal(proposed.record.points, untouched)
    assert_array_equal(proposed.session.project.load("face_02.jpg")[0].points[2], (50, 60))


def test_a_cancelled_drag_leaves_no_trace(proposed):
    before = proposed.record
    proposed.select(2)
    proposed.begin_drag()
    proposed.drag_point(np.array([50.0, 60.0]))
    proposed.cancel_drag()
    proposed.wait_until_idle()
    assert proposed.record is before
    assert not proposed.session.history.done


def test_a_missing_point_keeps_its_slot_and_can_be_filled_again(proposed, drag, sit, faces):
    proposed.session.step(-1)
    proposed.wait_until_idle()
    proposed.select(5)
    proposed.mark_missing()
    editor = sit()
    expected = faces.truth(1)
    expected[5] = np.nan
    assert_array_equal(editor.record.points, expected)
    assert np.isnan(editor.session.project.labels().instances[0].points[5]).all()
    editor.select(5)
    editor.place(np.array([7.0, 8.0]))
    assert_array_equal(stored(editor).points[5], (7, 8))


def test_a_missing_point_can_be_picked_up_where_it_would_be(proposed):
    position = proposed.record.points[7]
    proposed.select(7)
    proposed.mark_missing()
    assert proposed.pick(position, 8) == (0, 7)


def test_occluded_survives_a_drag_and_unpin_frees_the_point(proposed, drag):
    start = proposed.record.points[4]
    proposed.select(4)
    proposed.toggle_occluded()
    drag(proposed, 4, start + 6)
    assert stored(proposed).states[4] == State.OCCLUDED
    proposed.unpin()
    record = stored(proposed)
    assert record.states[4] == State.PROPOSED
    assert np.linalg.norm(record.points[4] - start) < 4


def test_the_least_certain_points_come_in_turn(proposed):
    visited = []
    for _ in range(3):
        proposed.select_least_certain()
        visited.append(proposed.selected)
    assert visited == np.argsort(proposed.record.confidence, kind="stable")[:3].tolist()


def test_the_whole_shape_moves_and_flips(proposed):
    before = proposed.record.points
    proposed.begin_drag()
    proposed.drag_shape(lambda points: points + 3)
    proposed.drag_shape(lambda points: points + 10)
    proposed.end_drag()
    assert_array_equal(stored(proposed).points, before + 10)
    proposed.flip()
    flipped = stored(proposed).points
    assert flipped[0, 0] < flipped[2, 0] and flipped[0, 1] == before[2, 1] + 10
    proposed.flip()
    assert_allclose(stored(proposed).points, before + 10)


def test_respacing_evens_out_an_outline(proposed, drag):
    for landmark, x in enumerate((100, 110, 200)):
        drag(proposed, landmark, (x, 50))
    proposed.respace(0, 2)
    assert_allclose(stored(proposed).points[:3], [(100, 50), (150, 50), (200, 50)], atol=0.01)


def test_a_click_proposes_another_instance(proposed, faces):
    face = Image.open(faces.folder / "face_01.jpg")
    Image.fromarray(np.hstack([face, face])).save(faces.folder / "pair.png")
    proposed.session.go_to(ImageKey("pair.png"))
    proposed.session.catalogue.rescan()
    proposed.wait_until_idle()
    shapes = [faces.truth(1), np.add(faces.truth(1), (face.width, 0))]
    if proposed.record.points[0, 0] > face.width:
        shapes.reverse()
    proposed.add_instance(shapes[1].mean(axis=0))
    for instance, shape in enumerate(shapes):
        assert_allclose(stored(proposed, instance).points, shape, atol=4)
    assert proposed.active == 1
    proposed.remove_instance()
    assert_allclose(stored(proposed, -1).points, shapes[0], atol=4)


def test_before_any_model_the_last_shape_stands_in_but_cannot_just_be_accepted(
    label_faces, sit, drag, faces
):
    label_faces(1)
    editor = sit()
    assert_array_equal(editor.record.points, faces.truth(1))
    with pytest.raises(FaceAlignError, match="Drag it into place"):
        editor.accept()
    drag(editor, 5, faces.truth(1)[5] + (30, 0))
    assert_allclose(editor.record.points, np.add(faces.truth(1), (30, 0)), atol=3)
    editor.session.undo()
    editor.wait_until_idle()
    assert editor.session.project.load("face_02.jpg") == []


def test_a_skipped_image_is_passed_over_and_can_be_taken_back(proposed):
    key = proposed.session.key
    proposed.toggle_skipped()
    proposed.wait_until_idle()
    assert proposed.session.project.summary(key) == (Stage.SKIPPED, 0, None)
    assert proposed.session.worklist.next_open(ImageKey("face_01.jpg")) != key
    proposed.session.go_to(key)
    proposed.toggle_skipped()
    proposed.wait_until_idle()
    assert proposed.record.model_version
    assert not proposed.session.project.details(key).skipped
