import numpy as np
import pytest

import napari_facealign as fa


@pytest.fixture
def read_text(tmp_path):
    """Saves text under a name, and reads it as labels."""

    def read(name, text, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return fa.read(path, **options)

    return read


@pytest.fixture(scope="session")
def make_labels():
    """Makes labels with one of everything: awkward names, gaps, two objects, a curve, a scale."""

    def make(names=("=nose", 'left "eye", <1>', "右 & eye", "007")):
        points = np.random.default_rng(0).uniform(5, 75, (3, 4, 2))
        states = np.full((3, 4), fa.State.PLACED, np.uint8)
        points[1, 0], states[1, 0] = np.nan, fa.State.MISSING
        states[2, 2] = fa.State.OCCLUDED
        images = ["a é.png", "-sub/b.1.png", "-sub/b.1.png"]
        instances = [fa.Instance(*fields) for fields in zip(images, points, states, strict=True)]
        instances[0].scale, instances[0].subject = 0.000025, "@mouse"
        instances[0].curves = (np.array([[1.0, 2], [3, 4], [5, 6]]),)
        return fa.Labels(fa.Schema(names, [(0, 1), (1, 3)], [(1, 2)]), instances)

    return make
