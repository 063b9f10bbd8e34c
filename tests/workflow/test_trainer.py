import subprocess
import sys
import time

import psutil
import pytest

from napari_facealign import engine
from napari_facealign.labels import FaceAlignError
from napari_facealign.project import Project
from napari_facealign.workflow import edits
from napari_facealign.workflow.training import Learner, seed_path, train_project


def test_the_trainer_learns_each_label_and_is_restarted_if_it_dies(label_faces, sit):
    label_faces(1)
    editor = sit()
    session = editor.session
    assert len(session.model.ids) == 1 and editor.record.model_version
    trainer = psutil.Process(session.trainer.pid)
    assert trainer.nice() != psutil.Process().nice() or trainer.nice() == 19
    trainer.kill()
    editor.accept()
    editor.wait_until_idle()
    assert "trainer stopped" in editor.problems[0]
    assert len(session.model.ids) == 2


def test_the_trainer_does_not_outlive_a_killed_parent(faces):
    program = (
        "import sys; from napari_facealign.workflow.session import Session;"
        "print(Session(sys.argv[1]).trainer.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, faces.folder], **pipes) as parent:
        trainer = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if trainer.status() == psutil.STATUS_ZOMBIE:
                raise psutil.ZombieProcess(trainer.pid)
            time.sleep(0.02)


def test_only_new_and_edited_labels_are_read_again(label_faces, faces, monkeypatch):
    label_faces(1, 2)
    with Project(faces.folder) as project:
        learner = Learner(project)
        assert learner.step() and not learner.step()
        read, read_image = [], project.read_image
        monkeypatch.setattr(project, "read_image", lambda k: read.append(k[0]) or read_image(k))
        label_faces(3)
        project.save("face_01.jpg", [edits.placed(project.load("face_01.jpg")[0], 0, (60, 60))])
        assert learner.step()
        assert sorted(read) == ["face_01.jpg", "face_03.jpg"]
        assert set(learner.model.ids) == set(learner.wanted())

        again = Learner(project)
        again.resume()
        assert not again.step()
        project.set_details(project.images(), skipped=True)
        assert again.step() and again.model is None and not project.model_path.exists()


def test_a_damaged_model_is_rebuilt_without_the_images_that_cannot_be_read(label_faces, faces):
    label_faces(1, 2, 3)
    (faces.folder / "face_01.jpg").unlink()
    (faces.folder / "face_02.jpg").write_bytes(b"junk")
    with Project(faces.folder) as project:
        project.model_path.write_bytes(b"junk")
        learner = Learner(project)
        learner.resume()
        assert learner.step() and not learner.step()
        assert len(engine.load_model(project.model_path).ids) == 1
        assert sorted(key.image for key in learner.unreadable) == ["face_01.jpg", "face_02.jpg"]


def test_a_reopened_model_takes_up_an_edit(label_faces, faces, monkeypatch):
    monkeypatch.setattr("napari_facealign.workflow.training._FEW", 1)
    label_faces(1, 2)
    with Project(faces.folder) as project:
        train_project(project)
        project.save("face_01.jpg", [])
        learner = Learner(project)
        learner.resume()
        assert learner.step() and list(learner.model.ids) == list(learner.wanted())


def test_a_seed_model_serves_from_the_start_and_is_built_on(label_faces, faces):
    label_faces(1)
    with Project(faces.folder) as project:
        (seed_id,) = train_project(project).ids
        project.model_path.rename(seed_path(project))
        project.save("face_01.jpg", [])
        learner = Learner(project)
        assert learner.step() and not learner.step() and learner.model.ids == (seed_id,)
        label_faces(2)
        assert learner.step() and not learner.step()
        assert learner.model.ids == (seed_id, *learner.wanted())


def test_training_with_no_labels_says_what_to_do(faces):
    with Project(faces.folder) as project, pytest.raises(FaceAlignError, match="Label or import"):
        train_project(project)


def test_labels_are_learned_once_their_files_are_back_or_renamed(label_faces, faces, tmp_path):
    label_faces(1, 2, 3)
    away = (faces.folder / "face_02.jpg").rename(tmp_path / "away.jpg")
    (faces.folder / "face_03.jpg").rename(faces.folder / "renamed.jpg")
    with Project(faces.folder) as project:
        learner = Learner(project)
        assert learner.step() and not learner.step() and len(learner.model.ids) == 1
        away.rename(faces.folder / "face_02.jpg")
        project.scan()
        assert learner.step() and len(learner.model.ids) == 3
