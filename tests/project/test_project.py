from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import tifffile

import napari_facealign as fa
from napari_facealign.labels import Schema, State
from napari_facealign.project import (
    ConflictError,
    ImageDetails,
    ImageKey,
    Project,
    ProjectError,
    Record,
    Stage,
)


def proposal(image, value=50.0, count=3, **more):
    return Record.proposal(ImageKey(image), np.full((count, 2), value), **more)


def test_the_project_is_public():
    assert fa.Project is Project


def test_labels_belong_to_their_image_after_reopening(project, label, starts):
    project.save("a.bmp", [label("a.bmp", 1 / 3)])
    project.save("c.bmp", [label("c.bmp", 3), label("c.bmp", 4)])
    project.position = ImageKey("c.bmp")
    with Project(project.path) as again:
        assert starts(again) == {"a.bmp": [1 / 3], "c.bmp": [3, 4]}
        assert (again.position, again.schema) == (("c.bmp", 0), project.schema)


def test_a_point_marked_missing_stays_missing(project, label):
    (record,) = project.save("a.bmp", [label("a.bmp")])
    record.states[1] = State.MISSING
    project.save("a.bmp", [record])
    assert np.isnan(project.labels().instances[0].points[1]).all()
    assert project.summary("a.bmp").stage is Stage.DONE


def test_the_first_proposal_outlives_the_corrections(project):
    project.propose([proposal("a.bmp", model_version="v1", confidence=np.array([0.25, 0.5, 1]))])
    (record,) = project.load("a.bmp")
    record.points[0], record.states[0] = (1, 2), State.PLACED
    project.save("a.bmp", [replace(record, drags=1, seconds=2.5).accepted("R. Ö'Neil")])
    (record,) = project.load("a.bmp")
    assert record.states.tolist() == [State.PLACED, State.ACCEPTED, State.ACCEPTED]
    assert (record.first_proposal == 50).all()
    assert record.confidence.tolist() == [0.25, 0.5, 1]
    assert (record.model_version, record.annotator) == ("v1", "R. Ö'Neil")
    assert [effort[1:] for effort in project.efforts()] == [(1, 2.5)]


def test_proposals_never_touch_a_persons_work(project, label, starts):
    started = proposal("a.bmp", 1)
    started.states[2] = State.PLACED
    project.save("a.bmp", [started])
    project.set_details(["b.bmp"], skipped=True)
    for value in (7, 8):
        assert project.propose(proposal(f"{n}.bmp", value, model_version="v") for n in "abc") == 1
    assert starts(project) == {"a.bmp": [1], "c.bmp": [8]}
    assert project.proposed_by("v") == {("c.bmp", 0)}
    assert project.label_stamps() == {}
    assert project.clear_proposals() == 1
    assert starts(project) == {"a.bmp": [1]}
    with pytest.raises(ProjectError, match="not proposed"):
        project.propose([label("c.bmp")])


def test_proposals_are_exported_only_when_asked_for(project, label):
    project.save("a.bmp", [label("a.bmp")])
    project.propose([proposal("b.bmp")])
    assert [i.image for i in project.labels().instances] == ["a.bmp"]
    assert len(project.labels(include_proposals=True).instances) == 2


def test_a_late_landmark_is_reviewed_alone(project, label):
    (before,) = project.save("a.bmp", [label("a.bmp")])
    stamps = project.label_stamps()
    project.add_landmark("chin")
    assert project.load("a.bmp")[0].pending.tolist() == [False, False, False, True]
    assert project.summary("a.bmp").stage is Stage.REVIEW

    project.propose([replace(proposal("a.bmp", count=4), id=before.id)])
    (record,) = project.load("a.bmp")
    assert record.points.tolist() == [*before.points.tolist(), [50, 50]]
    assert np.isnan(record.confirmed_points[3]).all()
    assert project.label_stamps() == stamps

    project.save("a.bmp", [record.accepted()])
    assert project.summary("a.bmp").stage is Stage.DONE
    assert project.label_stamps() != stamps


def test_removing_a_landmark_keeps_the_others_and_can_be_undone(project, label):
    project.save("a.bmp", [label("a.bmp")])
    schema, ids = project.schema, project.landmark_ids
    project.select_landmarks([2, 0])
    project.rename_landmark(0, "R")
    assert project.schema == Schema(["R", "left"], mirror=[(1, 0)])
    assert project.removed_landmarks() == {1: "tip"}
    (record,) = project.load("a.bmp")
    record.points[0] = 9
    project.save("a.bmp", [record])
    project.set_schema(schema, ids)
    assert project.load("a.bmp")[0].points.tolist() == [[0, 1], [2, 3], [9, 9]]


def test_a_new_landmark_does_not_inherit_the_points_of_a_removed_namesake(project, label):
    project.save("a.bmp", [label("a.bmp")])
    project.select_landmarks([0, 2])
    project.add_landmark("tip")
    assert np.isnan(project.load("a.bmp")[0].points[2]).all()


def test_stages(project, label):
    project.propose([proposal("a.bmp", score=0.5), proposal("a.bmp", score=0.25)])
    project.save("b.bmp", [label("b.bmp"), proposal("b.bmp")])
    project.save("c.bmp", [label("c.bmp")])
    project.set_details(["c.bmp"], skipped=True, scale=0.5, unit="mm")
    assert project.overview() == {
        ("a.bmp", 0): (Stage.PROPOSED, 2, 0.25),
        ("b.bmp", 0): (Stage.STARTED, 2, None),
        ("c.bmp", 0): (Stage.SKIPPED, 1, None),
    }
    assert project.details("c.bmp") == ImageDetails(0.5, "mm", skipped=True)
    assert [record.image for record in project.records(project.label_stamps())] == ["b.bmp"]


def test_a_failed_transaction_leaves_nothing(project, label, starts):
    project.load("a.bmp")
    with pytest.raises(ProjectError, match="4 landmarks"), project.transaction():
        project.save("a.bmp", [label("a.bmp")])
        project.add_landmark("chin")
        project.save("b.bmp", [label("b.bmp")])
    assert (starts(project), len(project.schema)) == ({}, 3)
    project.save("a.bmp", [label("a.bmp")])


def test_blind_points_are_kept_apart(project, label, starts):
    (record,) = project.save("a.bmp", [label("a.bmp")])
    recheck = project.add_recheck(record, record.points + 5, "second")
    project.select_landmarks([2, 1, 0])
    ((first, second),) = project.rechecks()
    assert (second.points - first.points == 5).all()
    assert (second.annotator, starts(project)) == ("second", {"a.bmp": [4]})
    project.delete_recheck(recheck)
    assert project.rechecks() == []


def test_stacks_are_counted_once(project, folder):
    tifffile.imwrite(folder / "s.tif", np.zeros((2, 20, 30), np.uint8))
    (folder / "t.tif").write_bytes(b"damaged")
    assert project.images(quick=True)[3:] == [("s.tif", 0), ("t.tif", 0)]
    assert project.images()[3:] == [("s.tif", 0), ("s.tif", 1), ("t.tif", 0)]
    assert project.images(quick=True) == project.images()


def test_two_windows_cannot_overwrite_each_other(project, label, starts):
    with Project(project.folder) as other:
        assert project.load("a.bmp") == other.load("a.bmp") == []
        other.save("a.bmp", [label("a.bmp", 1)])
        with pytest.raises(ConflictError, match=r"a\.bmp"):
            project.save("a.bmp", [label("a.bmp", 2)])
        project.save("a.bmp", [*project.load("a.bmp"), label("a.bmp", 2)])

        other.select_landmarks([2, 1, 0])
        project.save("b.bmp", [label("b.bmp")])  # still in the order that this window shows
        assert starts(other) == {"a.bmp": [5, 6], "b.bmp": [4]}
        with pytest.raises(ConflictError):
            project.add_landmark("chin")


def test_a_prediction_beside_a_window_is_no_conflict(project, label, starts):
    project.load("a.bmp")
    with Project(project.folder) as other:
        other.propose([proposal("a.bmp")])
    project.save("a.bmp", [label("a.bmp", 1)])
    assert starts(project) == {"a.bmp": [1]}


def test_threads_share_a_project(project, label):
    def work(frame):
        project.save(ImageKey("a.bmp", frame), [label("a.bmp", frame)])
        return project.load(ImageKey("a.bmp", frame))[0].points[0, 0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(20))) == list(range(20))


@pytest.mark.parametrize("name", ["../a.bmp", "/a.bmp", "x/../../a.bmp", "..\\a.bmp", "", "\udce9"])
def test_a_name_that_cannot_be_stored_is_refused(project, label, name):
    with pytest.raises(ProjectError):
        project.save(name, [label(name)])


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_a_scale_is_positive(project, scale):
    with pytest.raises(ProjectError, match="positive"):
        project.set_details(["a.bmp"], scale=scale)
