import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from napari_facealign import State
from napari_facealign.formats import FORMATS
from napari_facealign.project import Project, has_project

OURS = "image,frame,instance,landmark,x,y,state\n"
POINTS = {"a.png": [[1, 2], [30, 4]], "sub/a.png": [[5, 6], [7, 18]], "sub/b.png": [[9, 9], [2, 3]]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos" / "sub").mkdir(parents=True)
    for number, name in enumerate(POINTS):
        Image.new("L", (40, 20 + 10 * number), number).save(tmp_path / "photos" / name)
    return tmp_path / "photos"


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def labelled(folder, save, facealign):
    rows = [
        f"{image},0,0,{name},{x},{y},placed\n"
        for image, points in POINTS.items()
        for name, (x, y) in zip(("nose", "eye"), points, strict=True)
    ]
    assert facealign("import", folder, save("first.csv", OURS + "".join(rows)))[0] == 0
    return folder


def stored(folder):
    with Project(folder, create=False) as project:
        return {record.image: record.points.round(6).tolist() for record in project.records()}


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_out_and_in_again(labelled, facealign, tmp_path, name, inside):
    format = FORMATS[name]
    out = (labelled / "sub" if inside else tmp_path) / (
        "out" + format.suffix * (format.file_per == "set")
    )
    assert facealign("export", labelled, out, "--format", name)[0] == 0
    assert facealign("import", labelled, "--undo")[0] == 0
    assert stored(labelled) == {}
    assert facealign("import", labelled, out)[1].startswith("Imported 3 instances on 3 images")
    assert stored(labelled) == POINTS


def test_a_table_must_say_which_way_y_runs(folder, save, facealign):
    table = save("t.csv", "id,x1,y1,x2,y2\nb,1,2,3,4\n")
    code, _, error = facealign("import", folder, table)
    assert code == 1 and "--y-axis" in error and not has_project(folder)
    facealign("import", folder, table, "--y-axis", "up")
    assert stored(folder) == {"sub/b.png": [[1, 38], [3, 36]]}


def test_lists_what_it_could_not_place(folder, save, facealign):
    names = ["C:\\old\\b.png", "gone.png", "D:\\x\\a.png"]
    text = "".join(f"LM=2\n1 39\n2 2\nIMAGE={name}\n" for name in names)
    _, out, _ = facealign("import", folder, save("w.tps", text + "LM=2\n0 0\n0 0\nID=a.png"))
    assert stored(folder) == {"sub/b.png": [[1, 1], [2, 38]]}
    assert "no such image (1):\n  gone.png" in out
    assert "x/a.png: a.png, sub/a.png" in out
    assert "0 0 (1):\n  a.png" in out


def test_a_file_in_a_subfolder_means_the_images_beside_it(folder, facealign):
    (folder / "sub" / "w.tps").write_text("LM=1\n1 2\nIMAGE=a.png")
    facealign("import", folder, folder / "sub" / "w.tps")
    assert stored(folder) == {"sub/a.png": [[1, 28]]}


def test_several_files_are_all_or_nothing(folder, save, facealign):
    good = save("a.pts", "n_points: 2\n{\n1 1\n2 2\n}")
    named = save("n.csv", OURS + "b.png,0,0,p,1,2,placed\nb.png,0,0,q,3,4,placed\n")
    assert facealign("import", folder, good, save("bad.tps", "LM=2\n1 1"))[0] == 1
    assert not has_project(folder)
    assert facealign("import", folder, good, named)[0] == 0
    assert stored(folder) == {"a.png": [[0, 0], [1, 1]], "sub/b.png": [[1, 2], [3, 4]]}


def test_a_persons_points_give_way_only_when_told(labelled, save, facealign):
    other = save("o.csv", OURS + "a.png,0,0,eye,8,8,placed\na.png,0,0,nose,7,7,placed\n")
    for options in ([], ["--as-proposals", "--overwrite"]):
        assert "labelled them already" in facealign("import", labelled, other, *options)[1]
        assert stored(labelled) == POINTS
    facealign("import", labelled, other, "--overwrite")
    assert stored(labelled)["a.png"] == [[7, 7], [8, 8]]
    facealign("import", labelled, "--undo")
    assert stored(labelled) == POINTS


def test_proposals_leave_only_when_asked(folder, save, facealign, tmp_path):
    facealign("import", folder, save("o.csv", OURS + "a.png,0,0,p,8,8,placed\n"), "--as-proposals")
    assert "--include-proposals" in facealign("export", folder, tmp_path / "e.csv")[2]
    facealign("export", folder, tmp_path / "e.csv", "--include-proposals", "--provenance")
    assert (tmp_path / "e.csv").read_text() == OURS + "a.png,0,0,p,8.0,8.0,proposed\n"
    (row,) = csv.DictReader((tmp_path / "e.provenance.csv").read_text().splitlines())
    assert (row["state"], row["proposed_x"], row["imported_from"]) == ("proposed", "8.0", "o.csv")


def test_kinds_of_object_and_other_image_sizes(folder, save, facealign):
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": 80, "height": 40}],
        "categories": [{"id": n, "name": name, "keypoints": [name]} for n, name in enumerate("pq")],
        "annotations": [{"image_id": 1, "category_id": n, "keypoints": [n, 5, 2]} for n in (0, 1)],
    }
    path = save("c.json", json.dumps(document))
    assert "'p', 'q'" in facealign("import", folder, path)[2]
    assert "(80, 40) in the file" in facealign("import", folder, path, "--category", "q")[1]
    with Project(folder) as project:
        (record,) = project.records()
    np.testing.assert_array_equal([*record.points[0], *record.states], [1, 5, State.PROPOSED])


def test_numbers_that_are_no_place_on_the_image(folder, save, facealign):
    header = "id,x1,y1,x2,y2,x3,y3\n"
    aligned = save("gpa.csv", header + "b,-0.3,0.1,0.2,0.4,0.1,-0.5")
    assert "not pixels" in facealign("import", folder, aligned, "--y-axis", "up")[2]
    coded = save("t.csv", header + "b,9999,9999,-1,-1,7,7")
    assert "as missing" in facealign("import", folder, coded, "--y-axis", "up")[1]
    np.testing.assert_array_equal(stored(folder)["sub/b.png"], [[np.nan] * 2] * 2 + [[7, 33]])
    below = save("w.tps", "LM=3\n5 -5\n6 -6\n7 -7\nID=a.png")
    assert "a.png: most points lie outside" in facealign("import", folder, below)[1]
    with Project(folder) as project:
        assert set(project.load("a.png")[0].states) == {State.PROPOSED}


def test_export_names_the_images_that_went_or_changed(labelled, facealign, tmp_path):
    (labelled / "a.png").unlink()
    Image.new("L", (40, 40), 99).save(labelled / "sub" / "b.png")
    code, out, _ = facealign("export", labelled, tmp_path / "e.tps")
    assert code == 0 and (tmp_path / "e.tps").read_text().count("LM=") == 2
    assert "needs the image's size (1):" in out and "after it was labelled (1):\n  sub/b.png" in out


def test_export_replaces_only_its_own_unchanged_files(labelled, facealign, tmp_path, save):
    out = tmp_path / "e.csv"
    assert facealign("export", labelled, out)[0] == 0
    assert facealign("export", labelled, out, "--format", "wide-csv")[0] == 0
    out.write_text("edited")
    assert "--overwrite" in facealign("export", labelled, out)[2]
    assert out.read_text() == "edited"
    assert facealign("export", labelled, out, "--overwrite")[0] == 0
    for precious in ("landmarks.facealign", "a.png"):
        options = ["--format", "csv", "--overwrite"]
        assert facealign("export", labelled, labelled / precious, *options)[0] == 1


def test_export_to_a_folder_clears_its_stale_files(labelled, facealign, tmp_path):
    facealign("export", labelled, tmp_path / "out", "--format", "pts")
    shutil.copy(tmp_path / "out" / "a.pts", tmp_path / "out" / "mine.pts")
    with Project(labelled) as project:
        project.save("a.png", [])
    facealign("export", labelled, tmp_path / "out", "--format", "pts")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["mine.pts", "sub"]


def test_a_failed_export_leaves_the_old_one(labelled, facealign, tmp_path, monkeypatch):
    out = tmp_path / "out" / "e.csv"
    facealign("export", labelled, out)
    before = out.read_text()

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("napari_facealign.formats.long_csv.spell", full)
    assert "No space left" in facealign("export", labelled, out)[2]
    assert [path.read_text() for path in out.parent.iterdir()] == [before]
