"""Other people's real files, each against the reading that is recorded for it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import napari_facealign as fa

EXPECTED = Path(__file__).resolve().parents[3] / "shared" / "formats" / "expected.json"
CASES = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else [{"file": "absent"}]


def stem(name):
    return re.sub(r"\.(jpe?g|png)$", "", name.rpartition("/")[2])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reads_as_recorded(shared, case):
    path = shared / "formats" / case["file"]
    if case["file"].endswith(".slp"):
        pytest.importorskip("sleap_io")
    if cause := case["refuse"] or (case.get("may_refuse") == "no header" and "no header"):
        with pytest.raises(fa.FaceAlignError, match=f"{re.escape(path.name)}: .*{cause}"):
            fa.read(path)
        return
    labels = fa.read(path, image_size=case["image_size"])
    instances, first = labels.instances, labels.instances[0]
    by_frame = case["file"].endswith(".slp")
    assert len({(i.image, by_frame and i.frame) for i in instances if i.image}) == case["images"]
    assert len(instances) == case["instances"]
    assert len(labels.schema) == max(len(i.points) for i in instances) == case["landmarks"]
    assert sum(np.isnan(i.points[:, 0]).sum() for i in instances) == case["missing"]
    assert stem(first.image) == stem(case["first"]["image"] or "")
    assert first.frame == case["first"].get("frame", 0)
    xy = np.reshape([point or [np.nan] * 2 for point in case["first"]["xy"]], (-1, 2))
    np.testing.assert_allclose(first.points[:2], xy, atol=1e-3)
    found = {
        "names": labels.schema.landmarks[:3],
        "edges": len(labels.schema.edges),
        "first_edge": labels.schema.edges and list(labels.schema.edges[0]),
        "scale": first.scale,
        "id": first.identity,
        "box": first.box and list(first.box),
        "curves": [len(curve) for curve in first.curves],
        "first_curve_xy": first.curves and first.curves[0][0].tolist(),
        "occluded": sum((i.states == fa.State.OCCLUDED).sum() for i in instances),
    }
    for key in found.keys() & case.keys():
        assert found[key] == case[key], key
    if "schemes" in case:
        assert set(map(len, labels.categories.values())) == set(case["schemes"].values())
