import pytest

from napari_facealign.labels import FaceAlignError, Labels, Schema
from napari_facealign.workflow.matching import LandmarkRule, match_images, match_landmarks

IMAGES = ["top.png", "a/top.png", "a/same.png", "b/same.png", "b/Cafe\u0301.JPG", "w(1.0).jpg"]


@pytest.mark.parametrize(
    ("written", "image"),
    [
        ("top.png", "top.png"),
        ("a/top", "a/top.png"),
        ("Users/me/b/same.png", "b/same.png"),
        ("old/café.jpg", "b/Cafe\u0301.JPG"),
        ("w(1.0)", "w(1.0).jpg"),
    ],
)
def test_finds_the_image(written, image):
    assert match_images([written], IMAGES).found == {written: image}


def test_never_guesses_between_namesakes():
    matches = match_images(["same.png", "c/same.png", "gone.png", "top.jpg"], IMAGES)
    assert not matches.found
    assert matches.ambiguous["same.png"] == matches.ambiguous["c/same.png"] == IMAGES[2:4]
    assert matches.unmatched == ["gone.png", "top.jpg"]


def test_two_records_cannot_claim_one_image():
    written = ["data/v1/img0.png", "data/v2/img0.png"]
    assert list(match_images(written, ["img0.png"]).ambiguous) == written
    matches = match_images(written, ["v2/img0.png"])
    assert (matches.found, matches.unmatched) == ({written[1]: "v2/img0.png"}, written[:1])


@pytest.mark.parametrize(
    ("theirs", "named", "ours", "rule", "result"),
    [
        (["Eye", "nose"], True, ["nose", "eye"], None, ["eye", "nose"]),
        (["1", "2"], False, ["2", "1"], None, ["2", "1"]),
        (["1", "2"], True, ["2", "1"], None, ["1", "2"]),
        (["0", "1"], True, ["1", "2"], None, ["1", "2"]),
        (["a", "b"], True, ["p", "q"], LandmarkRule.POSITION, ["p", "q"]),
        (["a", "q"], True, ["p", "q"], LandmarkRule.ADD, ["a", "q"]),
    ],
)
def test_landmarks(theirs, named, ours, rule, result):
    labels = Labels(Schema(theirs), named=named)
    assert match_landmarks(labels, Schema(ours), rule).landmarks == result


def test_landmarks_that_do_not_fit_are_refused():
    with pytest.raises(FaceAlignError, match="no landmark named 'a'"):
        match_landmarks(Labels(Schema(["a", "q"])), Schema(["p", "q"]), None)
    with pytest.raises(FaceAlignError, match="has 3 landmarks"):
        match_landmarks(Labels(Schema.numbered(3), named=False), Schema.numbered(4), None)
