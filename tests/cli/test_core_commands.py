import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import napari_facealign as fa
from napari_facealign.labels import State
from napari_facealign.project import Project, Record
from napari_facealign.workflow.sample import sample_folder


@pytest.fixture
def folder(tmp_path):
    for shade, name in enumerate("abc"):
        Image.new("L", (30, 20), shade).save(tmp_path / f"{name}.png")
    return tmp_path


@pytest.fixture
def labelled(folder):
    with Project(folder) as project:
        project.add_landmark("tip")
        for name, drags in [("a.png", 1), ("b.png", 0)]:
            record = Record(name, np.ones((1, 2)), np.array([State.PLACED]), drags=drags)
            project.save(name, [record.accepted()])
    return folder


def test_status_of_a_new_folder_creates_nothing(facealign, folder):
    code, output, _ = facealign("status", folder)
    assert (code, len(list(folder.iterdir()))) == (0, 3)
    assert "3 (3 empty)" in output


def test_status_counts_the_work_and_names_missing_files(facealign, labelled):
    (labelled / "b.png").unlink()
    facts = json.loads(facealign("status", labelled, "--json")[1])
    assert (facts["images"], facts["stages"]["done"], facts["stages"]["empty"]) == (2, 1, 1)
    assert (facts["landmarks"], facts["recent_drags"]) == (["tip"], 0.5)
    assert "Missing    b.png" in facealign("status", labelled)[1]


@pytest.mark.parametrize("command", ["open", "restore", "status", "train"])
def test_bad_input_is_one_line_that_names_it(facealign, tmp_path, command):
    code, output, error = facealign(command, tmp_path / "[no] such")
    assert (code, output, error.count("\n")) == (1, "", 1)
    assert "[no] such: there is no such folder" in error


def test_one_command_brings_back_a_damaged_project(facealign, labelled):
    (labelled / "landmarks.facealign").write_bytes(b"not a database" * 99)
    code, _, error = facealign("status", labelled)
    assert code == 1
    assert "facealign restore" in error
    assert ".backup" in facealign("restore", labelled, "--list")[1]
    assert facealign("restore", labelled)[0] == 0
    assert "2 done" in facealign("status", labelled)[1]


def test_a_deleted_project_points_to_its_backups(facealign, labelled):
    (labelled / "landmarks.facealign").unlink()
    assert "facealign restore" in facealign("status", labelled)[1]
    assert "facealign restore" in facealign("train", labelled)[2]


@pytest.mark.parametrize("name", ["a.png", "landmarks.facealign"])
def test_a_model_never_takes_the_place_of_another_kind_of_file(facealign, labelled, name):
    before = (labelled / name).read_bytes()
    code, _, error = facealign("train", labelled, "--output", labelled / name)
    assert (code, (labelled / name).read_bytes()) == (1, before)
    assert "is not a model" in error


@pytest.mark.parametrize("out", ["x" * 300 + ".csv", "a.png/under a file.csv"], ids=len)
def test_a_path_that_the_system_refuses_is_one_line(facealign, labelled, out):
    code, _, error = facealign("export", labelled, labelled / out)
    assert (code, error.count("\n")) == (1, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_names_that_cannot_be_stored_cost_only_their_own_images(facealign, faces):
    with Project(faces.folder) as project:
        project.set_schema(fa.Schema.numbered(12))
        record = Record("face_01.jpg", faces.truth(1), np.full(12, State.PLACED))
        project.save(record.key, [record.accepted()])
        project.set_setting("method", "asm")
        (faces.folder / "face_02.jpg").rename(faces.folder / os.fsdecode(b"caf\xe9.jpg"))
        (faces.folder / "face_03.jpg").rename(faces.folder / "\\x.jpg")
        with pytest.raises(fa.FaceAlignError, match="Rename the file"):
            project.read_image(os.fsdecode(b"caf\xe9.jpg"))
    code, output, error = facealign("predict", faces.folder)
    assert (code, "on 3 images" in output, "Skipped (2)" in error) == (0, True, True)


def test_names_that_the_terminal_cannot_spell_do_not_stop_a_command(labelled):
    (labelled / "a.png").rename(labelled / "图.png")
    command = [sys.executable, "-c", "from napari_facealign.cli import main; main()"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.check_output([*command, "status", labelled], env=environment)
    assert b"a.png -> \\u56fe.png" in output


def test_status_loads_nothing_heavy(labelled):
    script = (
        "import sys; from napari_facealign.cli import app;"
        "app(['status', sys.argv[1]], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, labelled], text=True).split()
    assert "sqlite3" in loaded
    assert not {"napari", "qtpy", "numba", "scipy", "skimage", "PIL", "rich"} & set(loaded)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_the_demo_says_when_there_is_no_screen(facealign, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    code, _, error = facealign("demo")
    assert code == 1
    assert "no screen" in error


def test_the_demo_says_when_there_is_no_qt(facealign, monkeypatch):
    monkeypatch.setattr("napari_facealign.cli.window.find_spec", lambda name: None)
    code, _, error = facealign("demo")
    assert code == 1
    assert "pip install PySide6-Essentials" in error


def test_train_needs_labels(facealign, folder):
    Project(folder).close()
    code, _, error = facealign("train", folder)
    assert code == 1
    assert "no accepted labels" in error


def test_train_saves_a_model_that_aligns(facealign, tmp_path):
    folder = shutil.copytree(sample_folder(), tmp_path / "faces")
    labels = fa.read(folder / "landmarks.csv")
    del labels.instances[3:]
    with Project(folder) as project:
        project.import_labels(labels)
        image = project.read_image(labels.instances[0].image)
    (folder / "face_03.jpg").unlink()
    code, out, error = facealign("train", folder, "--method", "asm", "--output", tmp_path / "m.npz")
    assert (code, "asm on 2 labels" in out, "face_03.jpg is missing" in error) == (0, True, True)
    points = fa.load_model(tmp_path / "m.npz").align(image).points
    assert np.abs(points - labels.instances[0].points).mean() < 3
    assert json.loads(facealign("status", folder, "--json")[1])["model"]
