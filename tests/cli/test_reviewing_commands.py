import csv

import pytest

from napari_facealign.project import ImageKey, Project
from napari_facealign.workflow.review.subjects import by_pattern


def subjects_in(folder):
    with Project(folder) as project:
        return [project.details(key).subject for key in project.images()]


def test_evaluate_finds_the_noisy_landmark_and_changes_nothing(facealign, labelled, faces):
    shapes = [faces.truth(n) for n in range(1, 9)]
    for index, shape in enumerate(shapes):
        shape[1, 1] += 25 * (-1) ** index
    with Project(labelled(shapes)) as project:
        for half in (0, 1):
            project.set_details(project.images()[half::2], subject=str(half), scale=0.5, unit="mm")
        for record in list(project.records())[:3]:
            project.add_recheck(record, record.points)
        stamps, model = project.label_stamps(), project.model_path

    code, out, err = facealign("evaluate", faces.folder)
    assert (code, err) == (0, "") and "8 labels in 2 folds, with each of 2 subjects" in out
    assert "On 3 pairs" in out and "drags per image" in out
    written = model.with_name("evaluation")
    assert {p.name for p in written.iterdir()} == {"errors.csv", "drags.svg", "blind.csv"}
    rows = {
        r["landmark"]: r for r in csv.DictReader((written / "errors.csv").read_text().split("\n"))
    }
    # Each subject has the point on its own side, so only a model that never saw it is so far off.
    assert float(rows["b"]["median px"]) == pytest.approx(50, abs=12)
    assert float(rows["b"]["median mm"]) == pytest.approx(float(rows["b"]["median px"]) / 2, 1e-4)
    assert float(rows["b"]["to drag %"]) == 100 and float(rows["g"]["median px"]) < 12
    with Project(faces.folder) as project:
        assert project.label_stamps() == stamps and not model.exists()


def test_evaluate_says_what_it_assumed_and_keeps_other_files(facealign, labelled, faces, tmp_path):
    (tmp_path / "errors.csv").write_text("precious")
    folder = labelled([faces.truth(1), faces.truth(2)])
    code, out, err = facealign("evaluate", folder, "--output", tmp_path)
    assert code == 1 and "--overwrite" in err and "No subjects are set" in out
    assert (tmp_path / "errors.csv").read_text() == "precious"
    assert "tolerance" in facealign("evaluate", folder, "--tolerance", "nan")[2]
    (folder / "face_02.jpg").unlink()
    code, _, err = facealign("evaluate", folder)
    assert code == 1 and "face_02.jpg" in err


@pytest.mark.parametrize("command", ["evaluate", "check", "subjects"])
def test_a_folder_with_no_project_gets_none(facealign, faces, command):
    code, _, err = facealign(command, faces.folder)
    assert code == 1 and "no project yet" in err and len(list(faces.folder.iterdir())) == 6


@pytest.mark.parametrize(
    ("pattern", "image", "subject"),
    [
        ("{subject}-*", "day/11-6m-2.jpg", "11"),
        ("{subject}/*", "site/ann/1.png", "ann"),
        ("{subject}\\*\\*", "site/ann/1.png", "site"),
        ("*_{subject}", "wing_b.2.TIF", "b.2"),
        ("M({subject})*.tif", "m(7) left.TIF", "7"),
    ],
)
def test_patterns(pattern, image, subject):
    assert by_pattern([image], pattern) == {image: subject}


def test_subjects_come_from_names_or_a_table(facealign, labelled, faces, tmp_path):
    folder, table = labelled([faces.truth(1)]), tmp_path / "who.csv"
    assert "Subjects (6)" in facealign("subjects", folder, "--pattern", "face_{subject}")[1]
    for bad in ("cat_{subject}", "face_*"):
        assert facealign("subjects", folder, "--pattern", bad)[0] == 1
    assert subjects_in(folder) == ["01", "02", "03", "04", "05", "06"]
    with Project(folder) as project:
        assert project.load(ImageKey("face_01.jpg"))[0].subject == "01"

    facealign("subjects", folder, "--clear")
    table.write_text(
        "Our faces\n\nSubject;File name\nann;face_01\n;\nann;FACE_03.JPG\nbo;gone.jpg\n"
    )
    code, out, _ = facealign("subjects", folder, "--table", table)
    assert code == 0 and "ann: 2 images" in out and "gone.jpg" in out
    table.write_text("image,subject\nface_02,a\nface_02,b\n")
    assert "both 'a' and 'b'" in facealign("subjects", folder, "--table", table)[2]
    assert "absent.csv" in facealign("subjects", folder, "--table", "absent.csv")[2]
    assert subjects_in(folder) == ["ann", None, "ann", None, None, None]
