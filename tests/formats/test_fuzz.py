"""Any input gives well-formed labels or a FaceAlignError, and nothing is written."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_facealign as fa
from napari_facealign.formats import FORMATS

OURS = [name for name in FORMATS if name != "sleap"]
TOKENS = [
    *(b"", b"-1", b"0", b"1e999", b"nan", b"9" * 30, b"null", b"[]", b"{}", b"true", b'"', b'""'),
    *(b"\n", b"\r", b",", b";", b"=", b"<", b"&a;", b"\0", b"\xff", b"../..", b"[" * 5000, b"x"),
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(TOKENS) | st.binary(max_size=3)),
    min_size=1,
    max_size=4,
)


@pytest.fixture(scope="module")
def seeds(make_labels, tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("seeds"), make_labels()
    del labels.instances[1:]
    files = {name: folder / f"{name}{FORMATS[name].suffix}" for name in OURS}
    for name, path in files.items():
        fa.write(labels, path, name, (120, 80))
    return {
        name: (path, re.findall(rb"[\w.]+|\W", path.read_bytes())) for name, path in files.items()
    }


@pytest.mark.parametrize("name", OURS)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(edits=EDITS, forced=st.sampled_from([None] * 14 + OURS))
def test_damaged_files(seeds, name, edits, forced):
    path, words = seeds[name][0], list(seeds[name][1])
    for place, length, token in edits:
        start = int(place * len(words))
        words[start : start + length] = [token]
    path.write_bytes(b"".join(words))
    try:
        labels = fa.read(path, forced, (120, 80))
    except fa.FaceAlignError as error:
        assert path.name in str(error)
    else:
        for one in labels.instances:
            assert one.points.shape == (len(labels.categories.get(one.category, labels.schema)), 2)
            assert (np.isfinite(one.points).all(axis=1) == (one.states != fa.State.MISSING)).all()
            assert isinstance(one.image, str) and one.frame >= 0
    assert len(list(path.parent.iterdir())) == len(OURS)


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    "dataset",
    ["kpt_shape: [9999999999, 3]", f"{DOUBLING}kpt_shape: [1, 3]\nnames: *a60"],
    ids=["count", "aliases"],
)
def test_a_small_yaml_file_cannot_ask_for_endless_work(tmp_path, dataset):
    (tmp_path / "data.yaml").write_text(dataset)
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.2 0.2 0.5 0.5 2")
    with pytest.raises(fa.FaceAlignError, match="past the limit"):
        fa.read(tmp_path / "a.txt", image_size=(9, 9))
