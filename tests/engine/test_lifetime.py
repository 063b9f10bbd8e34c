"""A model through any run of updates, corrections, deletions and reloads."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import napari_facealign as fa

LABELS = {
    "good": lambda points: points,
    "blank": lambda points: points * np.nan,
    "scrambled": lambda points: points[[3, 0, 5, 1, 4, 2]],
    "one point": lambda points: np.where(np.arange(6)[:, None], np.nan, points),
    "off the image": lambda points: points + 1000,
}
ACTIONS = [*LABELS, "forget", "reload", "catch up"]


@pytest.fixture(scope="module")
def first(learn, specimen):
    return learn(map(specimen, range(5)), method="auto")


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(3, 6)), min_size=2, max_size=4))
@example([("reload", 0), ("blank", 0)])
@example([("catch up", 0), ("reload", 0), ("scrambled", 0), ("catch up", 0)])
def test_a_model_keeps_its_ids_and_finds_the_object(first, specimen, tmp_path_factory, steps):
    model, ids, loaded = first, {0, 1, 2, 3, 4}, False
    for action, id in steps:
        if action in LABELS:
            image, points = specimen(id)
            model = model.update([image], [LABELS[action](points)], ids=[id])
            ids.add(id)
        elif action == "catch up":
            model = model.caught_up()
        elif action == "reload":
            model.save(path := tmp_path_factory.mktemp("lifetime") / "model.npz")
            model, loaded = fa.load_model(path), True
        elif not loaded:
            model = model.forget([id])
            ids.discard(id)
    assert sorted(model.ids) == sorted(ids)
    new = specimen(70)
    assert new.error(model.align(new.image)) < 0.05
