import gc
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """Real datasets and label files, which keep their authors' terms and so are not in here."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real datasets are not in ../shared beside the checkout")
    return folder


@pytest.fixture(autouse=True)
def own_user_data(tmp_path_factory, monkeypatch):
    """Keep tests out of the user's data folder, where projects of read-only folders go."""
    folder = tmp_path_factory.getbasetemp() / "user-data"
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: folder)


@pytest.fixture(autouse=True)
def thawed_objects():
    """A command freezes the process's objects, which would hide them from Hypothesis's checks."""
    yield
    gc.unfreeze()


@pytest.fixture
def facealign(capsys):
    """Runs a command in this process, and gives its exit code, output and error output."""
    from napari_facealign.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def faces(tmp_path):
    """`folder` holds six synthetic faces. `truth(n)` gives twelve true points of the nth."""
    import shutil
    from types import SimpleNamespace

    import numpy as np

    from napari_facealign.workflow.sample import sample_folder

    (folder := tmp_path / "faces").mkdir()
    for number in range(1, 7):
        shutil.copy(sample_folder() / f"face_{number:02}.jpg", folder)
    shapes = np.loadtxt(
        sample_folder() / "landmarks.csv", delimiter=",", skiprows=1, usecols=(4, 5)
    )
    shapes = shapes.reshape(-1, 68, 2)[:, [2, 8, 14, 19, 24, 30, 36, 39, 42, 45, 48, 54]]
    return SimpleNamespace(folder=folder, truth=lambda number: shapes[number - 1].copy())


@pytest.fixture(scope="session")
def models():
    """Models by what they learned, so that tests with the same labels train only once."""
    return {}


@pytest.fixture
def manual_trainer(monkeypatch, models):
    """Sessions start no process. They learn, in this one, on `session.trainer.catch_up()`."""
    from psygnal import Signal

    class ManualTrainer:
        changed, problem = Signal(), Signal(str)
        model, busy, starting, trouble = None, False, False, ""
        request = poll = close = lambda self: None

        def __init__(self, project):
            self.project = project

        def catch_up(self):
            from napari_facealign.workflow.training import train_project

            lesson = repr((self.project.schema, self.project.label_stamps()))
            self.model = models[lesson] = models.get(lesson) or train_project(self.project)
            self.changed.emit()

    monkeypatch.setattr("napari_facealign.workflow.session.Trainer", ManualTrainer)


@pytest.fixture
def labelled(faces):
    """`labelled(shapes, images)` gives a folder of so many faces, the first with these labels."""
    import shutil

    import numpy as np

    from napari_facealign.labels import Instance, Labels, Schema, State
    from napari_facealign.project import Project
    from napari_facealign.workflow.sample import sample_folder

    def label(shapes, images=6):
        for number in range(1, max(images, len(shapes)) + 1):
            shutil.copy(sample_folder() / f"face_{number:02}.jpg", faces.folder)
        states = np.full(12, State.PLACED, np.uint8)
        instances = [Instance(f"face_{n:02}.jpg", xy, states) for n, xy in enumerate(shapes, 1)]
        mirror = [(0, 2), (3, 4), (6, 9), (7, 8), (10, 11)]
        with Project(faces.folder) as project:
            project.import_labels(Labels(Schema("abcdefghijkl", [(6, 7)], mirror), instances))
        return faces.folder

    return label
