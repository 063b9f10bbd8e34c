"""Small pieces that several formats share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO
from xml.sax.saxutils import escape

import numpy as np
from numpy.typing import NDArray

from ..labels import MAX_LANDMARKS, FaceAlignError, Instance, Labels, Points, Schema, State

OURS = "napari-facealign"  # marks what we add to a file where its format leaves room

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_VISIBILITY = np.array([{State.MISSING: 0, State.OCCLUDED: 1}.get(state, 2) for state in State])
_OCCLUDED, _PLACED = np.uint8(State.OCCLUDED), np.uint8(State.PLACED)


def create(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")


def by_image(instances: Iterable[Instance]) -> dict[tuple[str, int], list[Instance]]:
    """The instances of each image and frame, in order of first appearance."""
    groups = defaultdict(list)
    for instance in instances:
        groups[instance.image, instance.frame].append(instance)
    return groups


def numbered(instances: Iterable[Instance]) -> Iterator[tuple[int, Instance]]:
    """Each instance with its number within its image and frame."""
    for group in by_image(instances).values():
        yield from enumerate(group)


def is_numbered(schema: Schema) -> bool:
    return schema.landmarks == Schema.numbered(len(schema)).landmarks


def schema_to_json(schema: Schema) -> dict[str, Any]:
    return {"landmarks": schema.landmarks, "edges": schema.edges, "mirror": schema.mirror}


def schema_from_json(entry: dict[str, Any]) -> Schema:
    edges, mirror = ([list(map(int, pair)) for pair in entry[key]] for key in ("edges", "mirror"))
    return Schema(entry["landmarks"], edges, mirror)


def distinct(names: Iterable[object]) -> list[str]:
    """The names, with each repeat numbered: eye, eye 2."""
    seen: Counter[str] = Counter()
    result = []
    for name in map(str, names):
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return result


def within(edges: Iterable[Iterable[int]], count: int) -> list[tuple[int, int]]:
    """The distinct edges that join two of `count` landmarks. A bad edge is not worth a file."""
    kept: dict[frozenset[int], tuple[int, int]] = {}
    for first, second in edges:
        if first != second and 0 <= first < count and 0 <= second < count:
            kept.setdefault(frozenset((first, second)), (int(first), int(second)))
    return list(kept.values())


def visibility(instance: Instance) -> NDArray[np.int_]:
    """COCO's and YOLO's flag for each point: 0 missing, 1 occluded, 2 visible."""
    return _VISIBILITY[instance.states]


def occluded_states(occluded: Any) -> NDArray[np.uint8]:
    return np.where(occluded, _OCCLUDED, _PLACED)


def limited(count: int) -> int:
    """A count of landmarks. Readers check it early, so that a huge file is refused at once."""
    if count > MAX_LANDMARKS:
        raise FaceAlignError(f"it is past the limit of {MAX_LANDMARKS} landmarks.")
    return count


def fractions(points: Points) -> Points:
    """The points of a format that counts in widths and heights, unless they are pixels."""
    if (np.abs(points) > 3).any():
        raise FaceAlignError("its points are not fractions of the image's size.")
    return points


def box_of(instance: Instance, size: tuple[int, int] | None = None) -> tuple[float, ...]:
    """Left, top, width and height: the file's own box, or the points' extent within `size`."""
    if instance.box is not None:
        return instance.box
    left, top = np.fmin.reduce(instance.points).tolist()
    right, bottom = np.fmax.reduce(instance.points).tolist()
    if size is not None:
        left, right = (min(max(x, 0), size[0] - 1) for x in (left, right))
        top, bottom = (min(max(y, 0), size[1] - 1) for y in (top, bottom))
    return left, top, max(right - left, 1), max(bottom - top, 1)


def category_of(labels: Labels) -> str:
    return next(iter(labels.categories), "") or "object"


def xml_text(text: str) -> str:
    """`text`, safe between tags or between double quotes."""
    if _NOT_XML.search(text):
        raise FaceAlignError(f"XML cannot hold the control character in {text!r}.")
    return escape(text, {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


def one_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise FaceAlignError(f"this format cannot hold the line break in {text!r}.")
    return text
