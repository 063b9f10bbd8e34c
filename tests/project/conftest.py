import numpy as np
import pytest
from PIL import Image

from napari_facealign.labels import Schema, State
from napari_facealign.project import Project, Record


@pytest.fixture
def folder(tmp_path):
    """Three images that differ only in their content."""
    folder = tmp_path / "photos #1 é"
    folder.mkdir()
    for shade, name in enumerate("abc"):
        Image.new("L", (30, 20), shade).save(folder / f"{name}.bmp")
    return folder


@pytest.fixture
def project(folder):
    with Project(folder) as project:
        project.set_schema(Schema(["left", "tip", "right"], [(0, 1), (1, 2)], [(0, 2)]))
        yield project


@pytest.fixture
def label():
    """Makes an accepted record whose points count up from `start`."""

    def make(image, start=0.0, count=3):
        points = start + np.arange(2.0 * count).reshape(count, 2)
        return Record(image, points, np.full(count, State.PLACED, np.uint8)).accepted()

    return make


@pytest.fixture
def starts():
    """Gives the first coordinate of every instance, by image."""

    def read(project):
        found = {}
        for record in project.records():
            found.setdefault(record.image, []).append(record.points[0, 0])
        return found

    return read
