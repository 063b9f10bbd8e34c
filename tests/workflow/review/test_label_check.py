import numpy as np
import pytest
from PIL import Image, ImageOps

from napari_facealign.labels import FaceAlignError, Schema, State
from napari_facealign.project import Project, Record
from napari_facealign.workflow.review.label_check import Evidence, check_labels, rank


def test_planted_faults_rank_first_and_are_named_but_a_reflected_specimen_is_no_fault(
    labelled, faces
):
    shapes = [faces.truth(n) for n in range(1, 25)]
    shapes[2][[5, 10]] = shapes[2][[10, 5]]
    shapes[8][7] += (10, 22)
    shapes[13][:, 1] = 2 * shapes[13][:, 1].mean() - shapes[13][:, 1]
    shapes[17][1] = np.nan
    shapes[19] += (35, 10)
    folder = labelled(shapes)
    with Image.open(folder / "face_05.jpg") as image:
        reflected = ImageOps.mirror(image)
    reflected.save(folder / "face_05.jpg", quality=95)
    (folder / "face_24.jpg").unlink()
    with Project(folder) as project:
        project.set_schema(Schema(project.schema.landmarks))
        (record,) = project.load("face_05.jpg")
        record.points[:, 0] = reflected.width - 1 - record.points[:, 0]
        project.save("face_05.jpg", [record])
        result, names = check_labels(project), project.schema.landmarks
    found = {s.record.image: s.describe(names) for s in result.ranking[:4]}
    assert found.pop("face_03.jpg") in ("f and k swapped", "k and f swapped")
    assert found == {
        "face_09.jpg": "h misplaced",
        "face_14.jpg": "mirrored",
        "face_20.jpg": "whole shape off",
    }
    assert result.summary.endswith("of 23 labels stand out. 1 could not be read.")


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_fault_stands_out_among_very_few_landmarks(count):
    rng, evidence = np.random.default_rng(0), []
    expected = np.array([(0, 0), (9, 1), (8, 7), (1, 5)], float)[:count]
    for number in range(20):
        distance = rng.uniform(0.01, 0.03, count)
        distance[0] += 0.2 * (number == 7)
        record = Record(str(number), expected + distance[:, None], np.full(count, State.PLACED))
        evidence.append(Evidence(record, expected, distance, np.ones(count)))
    first, second, *_ = rank(evidence)
    assert (first.record.image, first.describe("abcd")) == ("7", "a misplaced")
    assert second.describe("abcd").startswith("probably fine")


def test_too_few_labels_are_refused(labelled, faces):
    with Project(labelled([faces.truth(1)])) as project, pytest.raises(FaceAlignError, match="8"):
        check_labels(project)
