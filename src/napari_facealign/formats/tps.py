"""tpsDig's format. It counts y up from the bottom edge, and marks a missing point -1 -1."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from ..images import is_image
from ..labels import FaceAlignError, Labels, Points
from .collector import MAX_COORDINATE, Collector
from .common import create, limited, numbered, one_line
from .numerals import number, point_lines, spell_points, whole
from .source import Source

RECORD = re.compile(r"[\r\n][ \t]*lm3?[ \t]*=[ \t]*\d")

Field = tuple[int, str, str, list[tuple[int, str]]]  # line, key, value, and the lines under it


def read(source: Source, found: Collector) -> None:
    record: list[Field] = []
    leading = set()  # keys above the first record
    for field in _fields(source):
        if field[1] == "LM3":
            raise FaceAlignError("it holds 3D points (LM3=); only 2D can be read.")
        if field[1] == "LM":
            if record:
                _add(record, found)
            record = [field]
        elif record:
            record.append(field)
        else:
            leading.add(field[1])
    if not record:
        raise FaceAlignError("it is not a TPS landmark file: it has no LM= line.")
    for key in sorted(leading & {"IMAGE", "ID", "SCALE"} - {field[1] for field in record}):
        raise FaceAlignError(
            f"its {key}= lines stand above their LM= lines, so each would be taken for the "
            "specimen before. Move them below the points."
        )
    _add(record, found)


def _fields(source: Source) -> Iterator[Field]:
    field: Field = (0, "", "", [])
    for line in source.lines():
        if "=" in line[1]:
            yield field
            key, _, value = line[1].partition("=")
            field = (line[0], key.strip().upper(), value.strip(" \t,;"), [])
            if field[1] == "LM":
                limited(_count(field))
        else:
            field[3].append(line)
    yield field


def _count(field: Field) -> int:
    return whole(field[2].split()[0] if field[2] else "", "count of points")


def _points(field: Field) -> Points:
    line, key, _, lines = field
    count, points = _count(field), point_lines(lines)
    if len(points) != count:
        raise FaceAlignError(f"line {line} says {key}={count}, but {len(points)} points follow.")
    return points


def _add(record: list[Field], found: Collector) -> None:
    points = _points(record[0])
    points[(points == -1).all(axis=1)] = math.nan
    curves = tuple(_points(field) for field in record if field[1] == "POINTS")
    if not all((np.abs(curve) < MAX_COORDINATE).all() for curve in curves):
        raise FaceAlignError(f"a curve of the record at line {record[0][0]} lacks a number.")
    values = {key: value for _, key, value, _ in record}
    identity = values.get("ID") or "".join(values["LM"].split(maxsplit=1)[1:])
    image = values.get("IMAGE", "").strip('"*') or (identity if is_image(identity) else "")
    scale = number(values.get("SCALE", ""))
    found.add(
        image,
        points,
        keep_empty=True,
        curves=curves,
        scale=scale if 0 < scale < math.inf else None,
        identity=identity or None,
    )


def notes(labels: Labels) -> list[str]:
    bare = sum(not instance.scale for instance in labels.instances)
    if 0 < bare < len(labels.instances):
        return [f"{bare} specimens lack SCALE=, so geomorph would leave only them in pixels."]
    return []


def write(labels: Labels, path: Path) -> None:
    with create(path) as file:
        for count, instance in numbered(labels.instances):
            lines = [f"LM={len(instance.points)}", *spell_points(instance.points, missing="-1")]
            if instance.curves:
                lines.append(f"CURVES={len(instance.curves)}")
            for curve in instance.curves:
                lines += [f"POINTS={len(curve)}", *spell_points(curve)]
            name = instance.image.removesuffix(PurePosixPath(instance.image).suffix)
            if instance.image:
                lines.append(f"IMAGE={one_line(instance.image)}")
            if identity := instance.identity or name + (f"_{count + 1}" if count else ""):
                lines.append(f"ID={one_line(identity)}")
            if instance.scale:
                lines.append(f"SCALE={np.format_float_positional(instance.scale, trim='0')}")
            file.write("\n".join(lines) + "\n")
