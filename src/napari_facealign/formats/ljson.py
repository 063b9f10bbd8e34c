"""menpo's JSON, versions 1 to 3. Points are y, x."""

from pathlib import Path
from typing import Any

import orjson

from ..labels import FaceAlignError, Labels, Schema
from .collector import Collector
from .common import within
from .source import Source


def read(source: Source, found: Collector) -> None:
    groups = _groups(source.json)
    if not groups:
        raise FaceAlignError("it holds no landmarks.")
    name = max(groups, key=lambda g: (g == found.category, len(groups[g]["landmarks"]["points"])))
    if len(groups) > 1 and found.category is None:
        others = ", ".join(repr(other) for other in groups if other != name)
        found.note(f"The group {name!r} was read. Give a category to read {others} instead.")
    category = name if name == found.category else ""
    landmarks = groups[name]["landmarks"]
    points: list[Any] = [[None, None] if yx is None else yx[::-1] for yx in landmarks["points"]]
    parts = groups[name].get("labels") or []
    own = {part["mask"][0]: part["label"] for part in parts if len(part["mask"]) == 1}
    named = own.keys() == set(range(len(points)))
    names = [str(own[slot]) for slot in range(len(points))] if named else None
    if len(points) > found.declared_count(category):
        edges = within(landmarks.get("connectivity") or [], len(points))
        found.declare(Schema(names or Schema.numbered(len(points)).landmarks, edges), category)
    found.add("", points, names, category=category)


def _groups(document: dict[str, Any]) -> dict[str, Any]:
    """Any version's content as version 3 has it."""
    if "groups" not in document:
        return {"LJSON": document}
    if isinstance(document["groups"], dict):
        return document["groups"]
    points: list[Any] = []
    edges: list[list[int]] = []
    for part in document["groups"]:
        edges += [[len(points) + end for end in edge] for edge in part.get("connectivity") or []]
        points += [landmark["point"] for landmark in part["landmarks"]]
    return {"LJSON": {"landmarks": {"points": points, "connectivity": edges}}}


def write(labels: Labels, path: Path) -> None:
    group = {
        "labels": [{"label": name, "mask": [i]} for i, name in enumerate(labels.schema.landmarks)],
        "landmarks": {
            "connectivity": labels.schema.edges,
            "points": labels.instances[0].points[:, ::-1].tolist(),  # orjson writes NaN as null
        },
    }
    path.write_bytes(orjson.dumps({"version": 3, "groups": {"LJSON": group}}))
