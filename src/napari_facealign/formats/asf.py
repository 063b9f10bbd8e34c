"""The AAM shape files of the IMM databases, in fractions of the image's size."""

from pathlib import Path

from ..labels import FaceAlignError, Labels, Schema
from .collector import Collector
from .common import create, one_line, within
from .numerals import numbers, spell_points, whole
from .source import Source


def read(source: Source, found: Collector) -> None:
    lines = [line for _, line in source.lines()]
    if not lines or not lines[0].isdecimal():
        raise FaceAlignError("it is not an ASF shape file: it does not start with a count.")
    count = whole(lines[0], "count of points")
    rows = [line.split() for line in lines[1 : count + 1]]
    if len(rows) < count or any(len(row) < 7 for row in rows):
        raise FaceAlignError(f"it announces {count} points, but lacks seven values for each.")
    links = ((slot, whole(row[6], "point number")) for slot, row in enumerate(rows))
    found.declare(Schema(Schema.numbered(count).landmarks, within(links, count)))
    host = lines[count + 1] if len(lines) > count + 1 else ""
    found.add(host, numbers([cell for row in rows for cell in row[2:4]]).reshape(-1, 2))


def _links(schema: Schema) -> tuple[dict[int, int], dict[int, int]]:
    """Each point's next and previous one. The format has room for one of each."""
    after: dict[int, int] = {}
    before: dict[int, int] = {}
    for edge in schema.edges:
        for start, end in (edge, edge[::-1]):
            if start not in after and end not in before:
                after[start], before[end] = end, start
                break
    return after, before


def notes(labels: Labels) -> list[str]:
    lost = len(labels.schema.edges) - len(_links(labels.schema)[0])
    return [f"asf holds only unbranched paths, so {lost} edges are left out."] if lost else []


def write(labels: Labels, path: Path) -> None:
    instance = labels.instances[0]
    after, before = _links(labels.schema)
    paths: dict[int, tuple[int, int]] = {}  # point: its path, and 0 if that is closed or else 4
    count = 0
    for start in sorted(range(len(labels.schema)), key=lambda slot: slot in before):
        if (slot := start) not in paths:
            while slot not in paths:
                paths[slot] = count, 0 if start in before else 4
                slot = after.get(slot, slot)
            count += 1
    with create(path) as file:
        file.write(f"# AAM Shape File\n\n# number of model points\n{len(paths)}\n\n")
        file.write("# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>\n")
        for slot, xy in enumerate(spell_points(instance.points, "\t", decimals=12)):
            links = f"{slot}\t{before.get(slot, slot)}\t{after.get(slot, slot)}"
            file.write(f"{paths[slot][0]}\t{paths[slot][1]}\t{xy}\t{links}\n")
        file.write(f"\n# host image\n{one_line(instance.image.rpartition('/')[2])}\n")
