import numpy as np
import pytest

from napari_facealign.labels import Instance, Labels, Schema, State
from napari_facealign.project import Project
from napari_facealign.workflow.editor import Editor
from napari_facealign.workflow.session import Session


@pytest.fixture
def label_faces(faces):
    """Stores the true points of these faces as finished labels."""

    def label(*numbers):
        states = np.full(12, State.PLACED, np.uint8)
        instances = [Instance(f"face_{n:02}.jpg", faces.truth(n), states) for n in numbers]
        schema = Schema(
            "abcdefghijkl", [(0, 1), (1, 2)], [(0, 2), (3, 4), (6, 9), (7, 8), (10, 11)]
        )
        with Project(faces.folder) as project:
            project.import_labels(Labels(schema, instances))

    return label


@pytest.fixture
def sit(faces):
    """Opens an editor, having closed the one before. Its `problems` are what the user was told."""
    editors = []

    def sit(folder=faces.folder, **idle):
        if editors:
            editors.pop().close()
        editors.append(editor := Editor(Session(folder)))
        editor.problems = []
        editor.session.problem.connect(editor.problems.append)
        editor.wait_until_idle(**idle)
        return editor

    yield sit
    if editors:
        editors.pop().close()


@pytest.fixture
def proposed(manual_trainer, label_faces, sit):
    """An editor on the second face, with a proposal learned from the first."""
    label_faces(1)
    editor = sit()
    editor.session.trainer.catch_up()
    editor.wait_until_idle()
    return editor


@pytest.fixture
def drag():
    def drag(editor, landmark, xy):
        editor.select(landmark)
        editor.begin_drag()
        editor.drag_point(np.array(xy, float))
        editor.end_drag()
        editor.wait_until_idle(training=False)

    return drag
