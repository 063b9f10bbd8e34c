"""Psychomorph's and WebMorph's templates: a count, the points, then lines through them."""

from itertools import islice, pairwise, takewhile
from pathlib import Path

from ..labels import FaceAlignError, Labels, Schema
from .collector import Collector
from .common import create, limited, within
from .numerals import point_lines, spell_points, whole
from .source import Source


def read(source: Source, found: Collector) -> None:
    lines = source.lines()
    if not (first := next(lines, (0, ""))[1]).isdecimal():
        raise FaceAlignError("it is not a template file: it does not start with a count.")
    count = limited(whole(first, "count of points"))
    points = point_lines(list(islice(lines, count)))
    if len(points) != count:
        raise FaceAlignError(f"it announces {count} points, but holds {len(points)}.")
    found.add("", points)
    if count <= found.declared_count():
        return
    words = (word for _, line in lines for word in line.split())
    values = [int(word) for word in takewhile(str.isdecimal, words)]  # JSON may follow
    edges: list[tuple[int, int]] = []
    start = 1  # after the count of lines; each is a flag, a length and that many indices
    while start + 1 < len(values):
        end = start + 2 + values[start + 1]
        edges += pairwise(values[start + 2 : end])
        start = end
    found.declare(Schema(Schema.numbered(count).landmarks, within(edges, count)))


def write(labels: Labels, path: Path) -> None:
    points = spell_points(labels.instances[0].points, "\t")
    lines = [f"0\n2\n{first} {second}" for first, second in labels.schema.edges]
    with create(path) as file:
        file.write("\n".join([str(len(points)), *points, str(len(lines)), *lines]) + "\n")
