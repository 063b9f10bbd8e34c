import numpy as np
import pytest

from napari_facealign.labels import Instance, Labels, Schema, State
from napari_facealign.project import Project, ProjectError, Stage


def labels(images, start=10.0, names=("left", "tip", "right"), **more):
    points = start + np.arange(2.0 * len(names)).reshape(-1, 2)
    states = np.full(len(names), State.PLACED, np.uint8)
    return Labels(Schema(names), [Instance(f"{n}.bmp", points, states, **more) for n in images])


def test_an_import_gives_a_new_project_its_landmarks_until_undone(folder):
    incoming = labels("a", identity="fly 1", category="wing", box=(1, 2, 3, 4), scale=0.5)
    incoming.schema = Schema("xyz", [(0, 1)], [(0, 2)])
    with Project(folder) as project:
        project.import_labels(incoming, title="wings.tps")
        (record,) = project.load("a.bmp")
        assert project.schema == incoming.schema
        assert (record.identity, record.category, record.box) == ("fly 1", "wing", (1, 2, 3, 4))
        assert (record.origin, record.scale) == ("wings.tps", 0.5)
        assert list(project.label_stamps()) == [record.id]
        project.undo_import()
        assert (len(project.schema), project.details("a.bmp").scale) == (0, None)
        with pytest.raises(ProjectError, match="no import"):
            project.undo_import()


def test_landmarks_are_matched_by_name(project):
    report = project.import_labels(labels("a", names=["right", "chin", "left"]))
    (record,) = project.load("a.bmp")
    assert report.added_landmarks == ["chin"]
    np.testing.assert_array_equal(record.points[:, 0], [14, np.nan, 10, 12])
    assert record.pending.tolist() == [False, True, False, False]


def test_a_persons_points_are_replaced_only_when_told(project, label, starts):
    project.save("a.bmp", [label("a.bmp", 1)])
    assert project.import_labels(labels("ab")).kept == [("a.bmp", 0)]
    assert project.import_labels(labels("a"), as_proposals=True, overwrite=True).images == 0
    assert starts(project) == {"a.bmp": [1], "b.bmp": [10]}
    assert len(project.import_labels(labels("ab", 20), overwrite=True).replaced) == 2
    assert starts(project) == {"a.bmp": [20], "b.bmp": [20]}

    with Project(project.folder) as later:
        later.undo_import()
        assert starts(later) == {"a.bmp": [1], "b.bmp": [10]}
        later.undo_import()
        assert (starts(later), later.import_titles()) == ({"a.bmp": [1]}, [])


def test_undo_keeps_what_was_edited_since(project, starts):
    project.import_labels(labels("abc"))
    (record,) = project.load("b.bmp")
    record.points[0, 0] = 77
    project.save("b.bmp", [record])
    project.set_details(["c.bmp"], scale=2, unit="mm")
    assert project.undo_import().kept == [("b.bmp", 0)]
    assert starts(project) == {"b.bmp": [77]}
    assert project.details("c.bmp")[:2] == (2, "mm")


def test_another_models_output_comes_in_as_proposals(project):
    project.import_labels(labels("a"), as_proposals=True)
    assert project.summary("a.bmp").stage is Stage.PROPOSED
    assert project.label_stamps() == {}


def test_an_import_is_all_or_nothing(project, starts):
    incoming = labels("ab", names=["left", "chin"])
    incoming.instances += labels("c").instances
    with pytest.raises(ProjectError, match=r"c\.bmp"):
        project.import_labels(incoming)
    assert (starts(project), len(project.schema), project.import_titles()) == ({}, 3, [])
