import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_facealign.labels import FaceAlignError
from napari_facealign.project import Record
from napari_facealign.workflow.review.folds import split


def record(image, frame=0, subject=None):
    return Record(image, np.zeros((1, 2)), np.ones(1, np.uint8), frame, subject=subject)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([None, "ann", "bo", "0"]), st.integers(1, 9))))
def test_no_subject_or_video_is_on_both_sides(files):
    records = [
        record(str(number), frame, subject)
        for number, (subject, frames) in enumerate([(None, 1), ("cy", 2), *files])
        for frame in range(frames)
    ]
    parts = split(records)
    assert sorted(id(r) for fold in parts.folds for r in fold) == sorted(map(id, records))
    for index, fold in enumerate(parts.folds):
        training = parts.training(index)
        assert fold and len(training) == len(records) - len(fold)
        assert not {r.image for r in fold} & {r.image for r in training}
        assert {r.subject for r in fold} & {r.subject for r in training} <= {None}


def test_a_lone_video_is_cut_into_runs_that_keep_a_frame_whole():
    parts = split([record("v.mp4", frame // 2) for frame in range(20)])
    assert parts.in_blocks
    assert [[r.frame for r in fold] for fold in parts.folds[:2]] == [[0, 0, 1, 1], [2, 2, 3, 3]]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_one_image_is_too_few(count):
    with pytest.raises(FaceAlignError, match="at least two images"):
        split([record("a.png") for _ in range(count)])
