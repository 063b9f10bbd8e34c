import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_facealign as fa
from napari_facealign.engine import storage


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "spots.model"
    model.save(path)
    return path


def rewritten(saved, folder, name, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(folder / "odd.npz", "w") as new:
        for member in old.namelist():
            data = old.read(member)
            if member == name == "model.json":
                data = json.dumps(change(json.loads(data)))
            elif member == name:
                np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(data))))
                data = buffer.getvalue()
            new.writestr(member, data)
    return folder / "odd.npz"


def test_a_loaded_model_aligns_exactly_as_the_live_one(model, saved, specimen):
    loaded, image = fa.load_model(saved), specimen(70).image
    live, again = model.align(image), loaded.align(image)
    assert (live.points == again.points).all()
    assert (live.confidence == again.confidence).all()
    assert (loaded.ids, loaded.schema, loaded.method) == (model.ids, model.schema, "asm")
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_a_model_of_each_format_still_proposes_and_learns(specimen, version):
    model = fa.load_model(Path(__file__).parent / "fixtures" / f"format-{version}.npz")
    assert (model.ids, model.schema.landmarks, model.method) == ((0, 1, 2), ["a", "b", "c"], "auto")
    image, points = new = specimen(72)
    new = new._replace(points=points[[0, 2, 4]])
    for family in model.families:
        assert new.error(model.align(image, family=family)) < 0.05
    assert new.error(model.update(*zip(new)).caught_up().align(image)) < 0.03


def test_a_loaded_model_has_no_image_and_keeps_its_trees_when_updated(saved, specimen):
    loaded = fa.load_model(saved)
    assert not any(label.crop for label in loaded.memory.labels)
    updated = loaded
    for seed in (5, 6):
        updated = updated.update(*zip(specimen(seed)))
    old, new = (m.knowledge.cascade.stages[0].forests for m in (loaded, updated))
    assert new.trees > old.trees
    assert (new.nodes[:, -old.trees :] == old.nodes).all()
    assert specimen(71).error(updated.align(specimen(71).image)) < 0.03
    with pytest.raises(fa.FaceAlignError, match="cannot forget"):
        updated.forget([0])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("model.json", lambda header: {**header, "version": 99}, "newer"),
        ("model.json", lambda header: [], "not a model"),
        ("model.json", lambda header: {**header, "stages": 0}, "not a model"),
        ("stage0/nodes.npy", lambda nodes: nodes + 30000, "outside their frame"),
        ("stage1/tests.npy", lambda tests: tests * 3, "outside their frame"),
        ("stage1/frame.npy", lambda frame: frame // 20, "outside their frame"),
        ("shape/mean.npy", lambda mean: mean[:-1], "wrong type or shape"),
        ("shape/modes.npy", lambda modes: modes * np.nan, "not finite"),
        ("shape/mean.npy", lambda mean: mean.astype(object), "allow_pickle"),
    ],
)
def test_a_tampered_file_is_refused_by_name(saved, tmp_path, name, change, cause):
    with pytest.raises(fa.FaceAlignError, match=rf"odd\.npz.*{cause}"):
        fa.load_model(rewritten(saved, tmp_path, name, change))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(-3000, 3000), st.integers(1, 255), st.booleans())
def test_a_damaged_file_loads_whole_or_is_refused(model, saved, at, flip, cut):
    data = bytearray(saved.read_bytes())
    data[at] ^= flip
    path = saved.parent.with_suffix(".damaged")
    path.write_bytes(data[:at] if cut else data)
    try:
        loaded = fa.load_model(path)
    except fa.FaceAlignError as error:
        assert path.name in str(error)
    else:
        assert (loaded.mean_shape == model.mean_shape).all()


def test_paths_that_cannot_be_used_are_named(model, tmp_path):
    with pytest.raises(fa.FaceAlignError, match=r"absent\.npz: No such file"):
        fa.load_model(tmp_path / "absent.npz")
    with pytest.raises(fa.FaceAlignError, match="Cannot save the model as"):
        model.save(tmp_path / "no folder" / "model.npz")


def test_saving_waits_for_a_reader_as_windows_needs(model, tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 2, os.replace

    def busy_at_first(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", busy_at_first)
    model.save(tmp_path / "model.npz")
    assert (refusals, [*tmp_path.iterdir()]) == ([], [tmp_path / "model.npz"])
