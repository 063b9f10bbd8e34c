"""LabelMe's JSON: one file an image, one shape a point."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ..labels import FaceAlignError, Labels, State
from .collector import Collector
from .common import OURS, schema_from_json, schema_to_json
from .loose_points import LoosePoint, add_loose_points
from .source import Source


def read(source: Source, found: Collector) -> None:
    document = source.json
    if OURS in document and len(document[OURS]["landmarks"]) > found.declared_count():
        found.declare(schema_from_json(document[OURS]))
    image = document.get("imagePath") or ""
    found.size(image, document.get("imageWidth"), document.get("imageHeight"))
    points, boxes, curves = [], [], defaultdict(list)
    for shape in document["shapes"]:
        kind = "point" if len(vertices := shape["points"]) == 1 else shape.get("shape_type")
        group = None if (group := shape.get("group_id")) is None else str(group)
        if kind in ("point", "points"):
            occluded = bool((flags := shape.get("flags")) and flags.get("occluded"))
            for xy in vertices:
                points.append(LoosePoint(str(shape["label"]), xy, group, occluded))
        elif kind in ("rectangle", "linestrip") and vertices:
            outline = np.array(vertices, dtype=float).reshape(-1, 2)
            if not np.isfinite(outline).all():
                raise FaceAlignError(f"its {kind} {shape.get('label')!r} lacks a number.")
            if kind == "rectangle":
                boxes.append(outline)
            elif group is not None:
                curves[group].append(outline)
    add_loose_points(image, points, boxes, curves, found)


def write(labels: Labels, path: Path) -> None:
    shapes = []
    for group, instance in enumerate(labels.instances):
        points, states = instance.points.tolist(), instance.states.tolist()
        shapes += [
            _shape(name, [xy], group, "point", state == State.OCCLUDED)
            for name, xy, state in zip(labels.schema.landmarks, points, states, strict=True)
            if state
        ]
        shapes += [_shape("curve", c.tolist(), group, "linestrip", False) for c in instance.curves]
    image = labels.instances[0].image
    document = {
        "version": "5.0.1",
        "flags": {},
        "shapes": shapes,
        "imagePath": image,
        "imageData": None,
        "imageHeight": labels.sizes[image][1],
        "imageWidth": labels.sizes[image][0],
        OURS: schema_to_json(labels.schema),
    }
    path.write_bytes(orjson.dumps(document))


def _shape(label: str, points: Any, group: int, kind: str, occluded: bool) -> dict[str, Any]:
    flags = {"occluded": True} if occluded else {}
    return {"label": label, "points": points, "group_id": group, "shape_type": kind, "flags": flags}
