"""Which column of a landmark table means what."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, count, cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..images import is_image
from ..labels import FaceAlignError, State
from .numerals import BadNumberError, number, whole
from .table import Table, column, plain, read_cell

STATE_NAMES = [state.name.lower() for state in State]

_UNIT = re.compile(r"\s*[(\[](px|pixels?)[)\]]$|[ _](px|pixels?)$", re.IGNORECASE)
_AXIS_LAST = re.compile(
    r"(?P<name>.+?)(?:[\s._:-]|(?<=\d)|(?<=[a-z])(?=[XYZ]))(?P<axis>[xyzXYZ])", re.DOTALL
)
_AXIS_FIRST = re.compile(r"(?P<axis>[xyzXYZ])(?:[\s._:-]|(?=\d))(?P<name>.+)")
_IMAGE = re.compile(r"(image|img|file|photo|picture|video)(name|path|file|filename|id)?|path")
_SPECIMEN = re.compile(r"(specimen|sample|individual|ind|subject)(id|name|no|number)?|id")
_IMAGEJ = frozenset({"Label", "Area", "Mean", "Ch", "Slice"})
_MEASURE = re.compile(r"[-+\d.,eE]*")
_SAMPLE = 5000  # rows
_STATES = {name: value for value, name in enumerate(STATE_NAMES)} | {"": int(State.PLACED)}


def coordinate_columns(header: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each landmark name, its column on each axis. Plain `x` and `y` go under ""."""
    header = _numbered_repeats(header)
    readings = []
    for pattern in (_AXIS_LAST, _AXIS_FIRST):
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for index, cell in enumerate(header):
            cell = _UNIT.sub("", cell[:300])
            if cell.lower() in ("x", "y", "z"):
                found[""].setdefault(cell.lower(), index)
            elif match := pattern.fullmatch(cell):
                found[match["name"]].setdefault(match["axis"].lower(), index)
        box = {"box", "bbox", *(("min", "max") if {"min", "max"} <= found.keys() else ())}
        readings.append({name: axes for name, axes in found.items() if plain(name) not in box})
    return max(readings, key=lambda found: len(complete(found)))


def _numbered_repeats(header: Sequence[str]) -> Sequence[str]:
    """x, y, x, y as x1, y1, x2, y2. R and pandas have renamed such repeats x.1, y.1."""
    lower = [cell.lower() for cell in header]
    if "rawcoord1" in lower:  # MorphoJ numbers the coordinates, not the landmarks
        axes = cycle("xy")
        lower = [next(axes) if cell.startswith("rawcoord") else cell for cell in lower]
    if {"x", "y", "x.1", "y.1"} <= set(lower):
        lower = [re.sub(r"^([xyz])\.\d+$", r"\1", cell) for cell in lower]
    if lower.count("y") < 2:
        return header
    counts = {axis: count(1) for axis in "xyz"}
    pairs = zip(header, lower, strict=True)
    return [f"{axis}{next(counts[axis])}" if axis in counts else cell for cell, axis in pairs]


def complete(found: dict[str, dict[str, int]]) -> dict[str, dict[str, int]]:
    return {name: axes for name, axes in found.items() if "x" in axes and "y" in axes}


def is_ours(header: Sequence[str]) -> bool:
    return {"image", "frame", "instance"} <= set(map(plain, header))


def refuse_depth(table: Table, axes: Collection[dict[str, int]]) -> None:
    """A z column is harmless only while it never varies."""
    if depths := [columns["z"] for columns in axes if "z" in columns]:
        first = None
        for row in table.rows():
            for cell in filter(None, (row[index] for index in depths)):
                if cell != (first := first or cell):
                    raise FaceAlignError("it holds 3D points; only 2D can be read.")


def read_states(cells: Sequence[str]) -> NDArray[np.uint8]:
    try:
        return np.frombuffer(bytearray(map(_STATES.__getitem__, cells)), np.uint8)
    except KeyError:
        tidy = [cell.strip().lower() for cell in cells]
        for cell, state in zip(cells, tidy, strict=True):
            if state not in _STATES:
                raise BadNumberError(cell, f"is not one of {', '.join(STATE_NAMES)}") from None
        return read_states(tidy)


def landmark_column(table: Table, keys: Keys, taken: Collection[int]) -> int | None:
    """A column that tells an instance's rows apart by the same names in every instance.

    Without it, rows in another order would swap landmarks.
    """
    instances: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for row in islice(table.rows(), _SAMPLE):
        instances[tuple(row[index] for index in keys.columns())].append(row)
    for index in range(len(table.header)):
        if index in taken or index in keys.columns():
            continue
        lists = [[row[index].strip() for row in rows] for rows in instances.values()]
        longest = max(lists, key=len, default=[])
        fullest, names = set(longest), set(chain(*lists))
        words = not any(map(_MEASURE.fullmatch, names))
        counts = len(lists) > 1 and all(map(str.isdecimal, names))
        recurring = all(len(set(own)) == len(own) and fullest & set(own) for own in lists)
        if (words or counts) and recurring and 1 < len(names) <= 1.5 * len(fullest):
            return index
    return None


@dataclass
class Keys:
    """The columns that say whose points a row holds."""

    image: int | None
    frame: int | None
    instance: int | None
    scale: int | None
    subject: int | None
    ours: bool  # laid out as we write tables, so y runs down
    first_frame: int  # ImageJ counts its slices and frames from 1

    @classmethod
    def find(cls, table: Table, taken: Collection[int | None], counting: bool) -> Keys:
        header = table.header
        frame = column(header, "frame", "frameidx", "frameindex")
        imagej = {"", "X", "Frame"} <= set(header) and not _IMAGEJ.isdisjoint(header)
        slices = imagej or (frame is None and (frame := column(header, "slice")) is not None)
        instance = column(header, "instance", "instanceid", "track", "trackid")
        free = [i for i in range(len(header)) if i not in (*taken, frame, instance)]
        sample = list(islice(table.rows(), 2))
        images = [i for i in free if _IMAGE.fullmatch(plain(header[i]))]
        files = [i for i in free if sample and is_image(sample[0][i].split(":")[0])]
        specimens = [i for i in free if _SPECIMEN.fullmatch(plain(header[i]))]
        others = [i for i in free if plain(header[i]) in ("name", "label") or i == 0]
        if counting and len(sample) == 2:
            # Where no column names the landmarks, an id that changes on each row counts them.
            steady = [i for i in free if sample[0][i] and sample[1][i] in ("", sample[0][i])]
            specimens = [i for i in specimens if i in steady or plain(header[i]) != "id"]
            others = [i for i in others if i in steady]
        best = [i for i in images if i in files] or files or images or specimens or others
        ours = is_ours(header)
        scale, subject = (column(header, name) if ours else None for name in ("scale", "subject"))
        return cls(best[0] if best else None, frame, instance, scale, subject, ours, int(slices))

    def columns(self) -> list[int]:
        return [index for index in (self.image, self.frame, self.instance) if index is not None]

    def name(self, row: Sequence[str]) -> str:
        if self.image is None:
            return ""
        name = read_cell(row[self.image])
        before = name.rpartition(":")[0]  # ImageJ appends the selection's name
        return before if is_image(before) and not is_image(name) else name

    def details(self, row: Sequence[str]) -> dict[str, Any]:
        scale = 0 if self.scale is None else number(row[self.scale])
        subject = "" if self.subject is None else read_cell(row[self.subject])
        frame = 0 if self.frame is None else whole(row[self.frame] or "0", "frame")
        return {
            "frame": max(frame - self.first_frame, 0),
            "scale": scale if 0 < scale < np.inf else None,
            "subject": subject or None,
        }
