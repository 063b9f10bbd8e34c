"""The AAM shape files of the IMM databases, in fractions of the image's size."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..labels import FaceAlignError, Labels, Schema
from ..labels.schema import Pairs
from .collector import Collector
from .common import create, fractions, limited, one_line, within
from .numerals import numbers, spell_points, whole
from .source import Source


def read(source: Source, found: Collector) -> None:
    lines = (line for _, line in source.lines())
    if not (first := next(lines, "")).isdecimal():
        raise FaceAlignError("it is not an ASF shape file: it does not start with a count.")
    count = limited(whole(first, "count of points"))
    rows = [line.split() for line in islice(lines, count)]
    if len(rows) < count or any(len(row) < 7 for row in rows):
        raise FaceAlignError(f"it announces {count} points, but lacks seven values for each.")
    if count > found.declared_count():
        links = ((slot, whole(row[6], "point number")) for slot, row in enumerate(rows))
        found.declare(Schema(Schema.numbered(count).landmarks, within(links, count)))
    host = next(lines, "")
    found.add(host, fractions(numbers([cell for row in rows for cell in row[2:4]]).reshape(-1, 2)))


def _links(edges: Pairs) -> tuple[dict[int, int], dict[int, int]]:
    """Each point's next and previous one. The format has room for one of each."""
    after: dict[int, int] = {}
    before: dict[int, int] = {}
    for edge in edges:
        for start, end in (edge, edge[::-1]):
            if start not in after and end not in before:
                after[start], before[end] = end, start
                break
    return after, before


def notes(labels: Labels) -> list[str]:
    lost = len(labels.schema.edges) - len(_links(labels.schema.edges)[0])
    return [f"asf holds only unbranched paths, so {lost} edges are left out."] if lost else []


@lru_cache(1)
def _template(count: int, edges: Pairs) -> str:
    """The file, with %s for each point and for the image."""
    after, before = _links(edges)
    paths: dict[int, str] = {}  # point: its path, and 0 if that is closed or else 4
    number = 0
    for start in sorted(range(count), key=lambda slot: slot in before):
        if (slot := start) not in paths:
            while slot not in paths:
                paths[slot] = f"{number}\t{0 if start in before else 4}"
                slot = after.get(slot, slot)
            number += 1
    rows = (f"{paths[i]}\t%s\t{i}\t{before.get(i, i)}\t{after.get(i, i)}\n" for i in range(count))
    return (
        f"# AAM Shape File\n\n# number of model points\n{count}\n\n"
        "# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>\n"
        f"{''.join(rows)}\n# host image\n%s\n"
    )


def write(labels: Labels, path: Path) -> None:
    instance = labels.instances[0]
    points = spell_points(instance.points, "\t", decimals=12)
    host = one_line(instance.image.rpartition("/")[2])
    with create(path) as file:
        file.write(_template(len(points), labels.schema.edges) % (*points, host))
