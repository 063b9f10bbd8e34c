"""iBUG's point files, which count pixels from 1."""

import re
from itertools import islice
from pathlib import Path

from ..labels import MAX_LANDMARKS, FaceAlignError, Labels
from .collector import Collector
from .common import create, limited
from .numerals import point_lines, spell_points, whole
from .source import Source

HEADER = re.compile(r"n_points[ \t]*[: \t]")


def read(source: Source, found: Collector) -> None:
    count, origin = None, 1
    lines: list[tuple[int, str]] = []
    for number, line in islice(source.lines(), 2 * MAX_LANDMARKS):
        if line[0].isdigit() and not line.isdecimal():
            lines.append((number, line))
        elif HEADER.match(lower := line.lower()):
            count = whole(line[len("n_points") :].strip(" \t:{"), "count of points")
        elif lower in ("point", "index") and not lines:  # an elastix list, which counts from 0
            origin = 0
        elif line.isdecimal() and count is None and not lines:
            count = whole(line, "count of points")
        elif line == "}":
            break
        elif line != "{" and not lower.startswith(("version", "image_size", "//")):
            lines.append((number, line))
    points = point_lines(lines)
    if count not in (None, limited(len(points))):
        raise FaceAlignError(f"it announces {count} points, but holds {len(points)}.")
    found.add("", points - origin)


def write(labels: Labels, path: Path) -> None:
    lines = spell_points(labels.instances[0].points + 1)
    with create(path) as file:
        file.write("\n".join(["version: 1", f"n_points: {len(lines)}", "{", *lines, "}\n"]))
