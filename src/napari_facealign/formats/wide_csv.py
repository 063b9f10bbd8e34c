"""Tables with one row an instance, and an x and a y column for each landmark."""

import re
from operator import itemgetter
from pathlib import Path

import numpy as np

from ..labels import Axes, FaceAlignError, Labels, Schema
from .collector import Collector
from .columns import Keys, complete, coordinate_columns, refuse_depth
from .common import create, limited, numbered
from .long_csv import detail_columns
from .numerals import spell
from .source import Source
from .table import Table, write_cell

_NUMBER = re.compile(r"-?\d*[.,]?\d+([eE][-+]?\d+)?|NA")


def find_table(source: Source) -> Table | None:
    return Table.find(source, lambda header: complete(coordinate_columns(header)))


def find_headless(source: Source) -> Table | None:
    """Rows of a name and then x, y pairs, as MorphoJ and CelebA have them."""
    if table := Table.find(source, _is_specimen):
        table.skipped -= 1
        table.header = ["id", *"xy" * (len(table.header) // 2)]
    return table


def _is_specimen(row: list[str]) -> bool:
    named = len(row) > 4 and len(row) % 2 == 1 and bool(row[0])
    return named and all(map(_NUMBER.fullmatch, row[1:]))


def read(source: Source, found: Collector) -> None:
    table = find_table(source) or find_headless(source)
    if table is None:
        raise FaceAlignError("it has no header with x and y columns.")
    named = {name: axes for name, axes in coordinate_columns(table.header).items() if name}
    pairs = complete(named)
    if not limited(len(pairs)):
        raise FaceAlignError("it has one x and one y column, so its format is csv.")
    for name in named.keys() - pairs.keys():
        if "z" not in named[name]:
            raise FaceAlignError(f"the landmark {name!r} lacks its x or its y column.")
    refuse_depth(table, pairs.values())
    columns = [axes[axis] for axes in pairs.values() for axis in "xy"]
    for index in columns:
        if len(cell := table.header[index]) > 1 and table.header.count(cell) > 1:
            raise FaceAlignError(f"it has more than one column {table.header[index]!r}.")
    keys = Keys.find(table, columns, counting=False)
    if keys.ours:
        found.declare(Schema(pairs))
    else:
        found.axes = Axes.UNSTATED
    coordinates, names = itemgetter(*columns), tuple(pairs)
    for row in table.rows():
        points = np.reshape(table.numbers(coordinates(row)), (-1, 2))
        found.add(keys.name(row), points, names, **keys.details(row))


def write(labels: Labels, path: Path) -> None:
    names = [write_cell(f"{name}_{axis}") for name in labels.schema.landmarks for axis in "xy"]
    header, details = detail_columns(labels)
    with create(path) as file:
        file.write(f"image,frame,instance,{','.join(names)}{header}\n")
        for number, instance in numbered(labels.instances):
            start = f"{write_cell(instance.image)},{instance.frame},{number}"
            file.write(f"{start},{','.join(spell(instance.points))}{details(instance)}\n")
