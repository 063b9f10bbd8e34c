"""Drawing tools store single labelled points. This works out which belong together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import countOf
from typing import Any

import numpy as np

from ..labels import Points, State
from .collector import Collector
from .common import distinct, occluded_states


@dataclass(slots=True)
class LoosePoint:
    label: str
    xy: Sequence[float]
    group: str | None
    occluded: bool


def add_loose_points(
    image: str,
    points: list[LoosePoint],
    boxes: list[Points],
    curves: dict[str, list[Points]],
    found: Collector,
    frame: int = 0,
) -> None:
    """Group by the tool's own ids, then by the boxes around the points, then by repetition."""
    groups = defaultdict(list)
    for point in points:
        groups[point.group].append(point)
    for group, members in groups.items():
        for part in _by_box(members, boxes):
            _add(image, part, found, frame=frame, curves=tuple(curves.get(group or "", ())))


def _by_box(points: list[LoosePoint], boxes: list[Points]) -> list[list[LoosePoint]]:
    if len(boxes) < 2 or len({point.label for point in points}) == len(points):
        return [points]
    xy = np.array([point.xy for point in points], dtype=float)
    # How far outside each box each point is: a click on the border is often just past it.
    outside = np.array([np.maximum(box.min(0) - xy, xy - box.max(0)).max(1) for box in boxes])
    slack = np.array([0.05 * np.ptp(box, axis=0).max() for box in boxes])
    nearest = outside.argmin(0)
    if ((outside <= 0).sum(0) > 1).any() or (outside.min(0) > slack[nearest]).any():
        return [points]
    parts = defaultdict(list)
    for box, point in zip(nearest.tolist(), points, strict=True):
        parts[box].append(point)
    return list(parts.values())


def _add(image: str, points: list[LoosePoint], found: Collector, **details: Any) -> None:
    names: list[str] | None = [point.label for point in points]
    counts = Counter(names)
    if len(counts) == 1 < len(points):
        names = None
        found.note("Points that share one label are numbered in the order they were drawn.")
    elif len(counts) < min(len(points), 2 * (len(counts) - countOf(counts.values(), 1))):
        found.note(
            "Where several objects have neither groups nor boxes, their points are paired in the "
            "order they were drawn, and marked as proposals, to be checked."
        )
        turns = defaultdict(list)
        seen: Counter[str] = Counter()
        for point in points:
            seen[point.label] += 1
            turns[seen[point.label]].append(point)
        for part in turns.values():
            xy, labels = [p.xy for p in part], [p.label for p in part]
            found.add(image, xy, labels, State.PROPOSED, **details)
        return
    elif len(counts) < len(points):
        names = distinct(point.label for point in points)
        found.note("A label that one object has twice is numbered in the order it was drawn.")
    states = occluded_states([point.occluded for point in points])
    found.add(image, [point.xy for point in points], names, states, **details)
