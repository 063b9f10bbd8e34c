"""Gathers what readers find, and puts it under one schema for each kind of object."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..labels import MAX_LANDMARKS, Axes, FaceAlignError, Instance, Labels, Schema, State
from .common import is_numbered, limited

MAX_POINTS = 50_000_000
MAX_COORDINATE = 1e12

Names = tuple[str, ...]


class Collector:
    """What has been read so far, from one file or from many of one format."""

    def __init__(self, axes: Axes, category: str | None, predictions: bool) -> None:
        self.axes = axes
        self.category = category  # the kind of object that was asked for
        self.predictions = predictions  # whether SLEAP's predictions were asked for
        self.instances: list[Instance] = []
        self.sizes: dict[str, tuple[int, int]] = {}  # of the current file, by image as written
        self.cache: dict[Any, Any] = {}  # for what the files of one folder share
        self._notes: dict[str, None] = {}
        self._names: list[Names | int] = []  # of each instance: its names, or only their count
        self._shared: dict[Names, Names] = {}
        self._declared: dict[str, Schema] = {}

    def note(self, text: str) -> None:
        self._notes[text] = None

    def declare(self, schema: Schema, category: str = "") -> None:
        """Give the order, edges and mirror pairs that the file states."""
        if len(schema) > self.declared_count(category):
            self._declared[category] = schema

    def declared_count(self, category: str = "") -> int:
        return len(self._declared.get(category, ()))

    def size(self, image: str, width: Any, height: Any) -> None:
        if width and height and min(size := (int(float(width)), int(float(height)))) > 0:
            self.sizes[image] = size

    def add(
        self,
        image: str,
        points: ArrayLike,
        names: Sequence[str] | None = None,
        states: NDArray[np.uint8] | State = State.PLACED,
        keep_empty: bool = False,
        **details: Any,
    ) -> None:
        """Add an instance, unless it has no point. `details` are further fields of `Instance`."""
        xy = np.array(points, dtype=float, order="C")
        if xy.ndim == 2 and xy.shape[1] == 3:
            raise FaceAlignError("it holds 3D points; only 2D can be read.")
        if xy.size and (xy.ndim != 2 or xy.shape[1] != 2):
            raise FaceAlignError("a point does not have two coordinates.")
        limited(len(xy))
        if not isinstance(image, str):
            raise FaceAlignError("an image's name is not text.")
        xy = xy if xy.size else np.empty((0, 2))
        point_states = np.empty(len(xy), np.uint8)
        point_states[:] = states if isinstance(states, np.ndarray) else int(states)
        if not np.abs(xy).max(initial=0) < MAX_COORDINATE:  # true of NaN too
            if (np.abs(xy) >= MAX_COORDINATE).any():
                raise FaceAlignError(f"a coordinate of {image!r} is infinite or far too large.")
            absent = np.isnan(xy).any(axis=1)
            xy[absent], point_states[absent] = math.nan, State.MISSING
        if keep_empty or np.count_nonzero(point_states):
            self.instances.append(Instance(image, xy, point_states, **details))
            key = None if names is None else tuple(names)
            self._names.append(len(xy) if key is None else self._shared.setdefault(key, key))

    def finish(self, folder: Path, sizes: dict[str, tuple[int, int]]) -> Labels:
        kinds = defaultdict(list)
        for instance, names in zip(self.instances, self._names, strict=True):
            kinds[instance.category].append((instance, names))
        schemas = {kind: self._unify(kind, members) for kind, members in kinds.items()}
        if not schemas:
            raise FaceAlignError(" ".join(["it holds no landmarks.", *self._notes]))
        largest = max(schemas.values(), key=len)
        categories = schemas if any(schemas) else {}
        named = any(isinstance(names, tuple) for names in self._names) or not is_numbered(largest)
        notes = list(self._notes)
        return Labels(largest, self.instances, folder, sizes, categories, self.axes, named, notes)

    def _unify(self, category: str, members: list[tuple[Instance, Names | int]]) -> Schema:
        """The category's schema, with each member's points moved to their slots in it."""
        counts = Counter(names for _, names in members)
        declared = self._declared.get(category, Schema([]))
        named = [names for names in counts if isinstance(names, tuple)]
        if len(counts) > len(named) and sum(map(len, named)) <= 1:
            # Points go by position, and a lone one with the shared label is no different.
            members = [(one, 1 if names in named else names) for one, names in members]
            counts = Counter(names for _, names in members)
            declared = declared if len(declared) in counts else Schema([])
        orders = {names: _spelled(names, declared) for names in counts}
        if aliases := _aliases([declared.landmarks, *orders.values()]):
            orders = {key: [aliases.get(n, n) for n in order] for key, order in orders.items()}
            for alias, name in aliases.items():
                self.note(f"The landmark {alias!r} is taken to be {name!r}.")
        schema = Schema(_merge(declared.landmarks, orders.values()))
        if schema.landmarks[: len(declared)] == declared.landmarks:
            schema = Schema(schema.landmarks, declared.edges, declared.mirror)
        if any("\ufffd" in name for name in schema.landmarks):
            raise FaceAlignError("its landmark names are not UTF-8 text. Save the file as UTF-8.")
        if len(schema) * len(members) > MAX_POINTS:
            raise FaceAlignError(f"it is past the limit of {MAX_POINTS:,} points.")
        slot = {name: index for index, name in enumerate(schema.landmarks)}
        slots = {names: [slot[name] for name in order] for names, order in orders.items()}
        in_place = {names for names in slots if slots[names] == list(range(len(schema)))}
        for instance, names in members:
            if names not in in_place:
                spread(instance, slots[names], len(schema))
        self._doubt_odd_counts([(one, n) for one, n in members if isinstance(n, int) and n])
        return schema

    def _doubt_odd_counts(self, unnamed: list[tuple[Instance, int]]) -> None:
        """Where only position names a point, one too few or too many may shift all the rest."""
        counts = Counter(count for _, count in unnamed)
        if len(counts) < 2:
            return
        usual = max(counts, key=lambda count: (counts[count], count))
        odd = [instance for instance, count in unnamed if count != usual]
        for instance in odd:
            instance.states[instance.states != State.MISSING] = State.PROPOSED
        self.note(
            f"{len(odd)} of {len(unnamed)} records do not have the usual {usual} landmarks, and "
            "nothing says which differ. They are marked as proposals, to be checked: "
            + ", ".join(instance.image or "(unnamed)" for instance in odd[:10])
        )


def _spelled(names: Names | int, declared: Schema) -> Sequence[str]:
    if isinstance(names, int):
        return (declared if len(declared) == names else Schema.numbered(names)).landmarks
    return Schema(names).landmarks  # which refuses a repeated name


def _aliases(orders: list[Sequence[str]]) -> dict[str, str]:
    """Names typed again in another case or spacing, unless one object has both spellings."""
    names = dict.fromkeys(chain.from_iterable(orders))
    plain = {name: " ".join(name.casefold().split()) for name in names}
    first = {plain[name]: name for name in reversed(names)}
    if len(first) == len(names):
        return {}
    apart = {key for order in orders for key, n in Counter(map(plain.get, order)).items() if n > 1}
    return {n: first[key] for n, key in plain.items() if key not in apart and first[key] != n}


def _merge(declared: list[str], orders: Iterable[Sequence[str]]) -> list[str]:
    """One order for all names: as declared, or by number, or as the fullest instances have it."""
    merged = list(declared)
    for order in sorted(orders, key=len, reverse=True):
        known = set(merged)
        for position, name in enumerate(order):
            if name not in known:
                after = merged.index(order[position - 1]) + 1 if position else 0
                merged.insert(len(merged) if declared else after, name)
        if len(merged) > MAX_LANDMARKS:
            break
    if not declared and all(name.isdecimal() for name in merged):
        merged.sort(key=int)
    return merged


def spread(instance: Instance, slots: list[int], count: int) -> None:
    """Move the points to these slots among `count` landmarks. The others are missing."""

    def widened(values: NDArray[Any], fill: float) -> NDArray[Any]:
        wider = np.full((count, *values.shape[1:]), fill, values.dtype)
        wider[slots] = values
        return wider

    instance.points = widened(instance.points, math.nan)
    instance.states = widened(instance.states, State.MISSING)
    if instance.confidence is not None:
        instance.confidence = widened(instance.confidence, math.nan)
