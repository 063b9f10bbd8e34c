"""What a release has stored must open in every later one. Never regenerate a fixture."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from napari_facealign.labels import Schema
from napari_facealign.project import ImageDetails, Project, ScanReport
from napari_facealign.workflow.training import Learner


@pytest.fixture
def released(tmp_path):
    fixture = Path(__file__).parent / "fixtures" / "format-1"
    with Project(shutil.copytree(fixture, tmp_path / "copy"), create=False) as project:
        yield project


def test_format_1_landmarks_and_images(released):
    assert released.schema == Schema(["tip é", "left", "right", "late"], [(1, 0), (0, 2)], [(1, 2)])
    assert released.removed_landmarks() == {1: "old"}
    assert released.position == ("stack.tif", 1)
    assert released.details("a.png") == ImageDetails(0.5, "mm", "s1")
    assert {key: summary.stage for key, summary in released.overview().items()} == {
        ("a.png", 0): "review",
        ("c.png", 0): "proposed",
        ("skipped.png", 0): "skipped",
        ("stack.tif", 1): "started",
        ("sub/b.png", 0): "done",
    }
    assert (released.read_image(released.position) == 1).all()


def test_format_1_points_and_their_history(released):
    ((record, blind),) = released.rechecks()
    assert_array_equal(record.points, [[7, 8], [1.5, 2.25], [5, 6], [nan, nan]])
    assert_array_equal(record.states, [4, 2, 3, 0])
    assert_array_equal(record.first_proposal, [[7, 8], [1, 2], [5, 6], [nan, nan]])
    assert_array_equal(record.confidence, [1, 0.25, 0.75, nan])
    assert_array_equal(record.curves, [[[0, 0], [1, 2]]])
    assert_array_equal(blind.points, record.points + 1)
    assert (record.annotator, record.model_version, record.score) == ("tester", "m1", 1.5)
    stamps = released.label_stamps()
    released.save(record.key, [record])
    assert released.label_stamps() == stamps  # or every saved model would be out of date
    assert released.efforts() == [(1_800_000_000, 2, 3.5)]


def test_format_1_import_can_still_be_undone(released):
    imported = [(r.identity, r.category, r.box, r.origin) for r in released.load("sub/b.png")]
    assert imported == [(f"fly {n}", "wing", (1, 2, 3, 4), "wings.tps") for n in (10, 11)]
    released.undo_import()
    (record,) = released.load("sub/b.png")
    assert np.nanmax(record.points) == 9


def test_format_1_fingerprints_still_find_a_renamed_file(released):
    (released.folder / "a.png").rename(released.folder / "z.png")
    assert released.scan() == ScanReport(renamed={"a.png": "z.png"})


def test_format_1_model_is_up_to_date_and_proposes(released):
    learner = Learner(released)
    learner.resume()
    assert (learner.model.schema, len(learner.model.ids)) == (released.schema, 3)
    assert not learner.step()
    assert np.isfinite(learner.model.align(released.read_image("a.png")).points).all()
