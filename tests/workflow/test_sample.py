import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from napari_facealign.workflow.sample import copy_sample, sample_folder
from napari_facealign.workflow.templates import TEMPLATES


@pytest.mark.parametrize("count", [5, 68, 88])
def test_a_template_is_its_own_mirror_image_and_lands_on_the_eyes(count):
    template = TEMPLATES[f"Face, {count} points"]
    assert len(template.schema) == count
    np.testing.assert_array_equal(
        template.points[template.schema.mirror_order()] * (-1, 1), template.points
    )
    eye = ["right eye" in name for name in template.schema.landmarks]
    points = template.on_eyes((100, 50), (100, 150))
    np.testing.assert_allclose(points[eye].mean(axis=0), (100, 50), atol=1)
    assert points[-1, 0] < 0  # turned a quarter clockwise, the mouth is on the left


def test_the_sample_landmarks_lie_on_what_is_drawn():
    with (sample_folder() / "landmarks.csv").open() as file:
        rows = list(csv.DictReader(file))
    shapes = np.array([(row["x"], row["y"]) for row in rows], dtype=float).reshape(30, 68, 2)
    for row, points in zip(rows[::68], shapes, strict=True):
        grey = Image.open(sample_folder() / row["image"]).convert("L")
        brow, bridge = (grey.getpixel(tuple(points[i].round().astype(int))) for i in (19, 28))
        assert brow < bridge


def test_each_copy_of_the_sample_is_fresh():
    copies = copy_sample(), copy_sample()
    assert copies[0] != copies[1]
    for copy in copies:
        assert len(list(copy.glob("*.jpg"))) == 30
        shutil.rmtree(copy.parent)
