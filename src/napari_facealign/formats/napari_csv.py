"""The CSV that napari saves for a Points layer. Its last two axes are y and x."""

from pathlib import Path

from ..labels import FaceAlignError, Labels, Schema, State
from .collector import Collector
from .columns import STATE_NAMES, read_states
from .common import create
from .numerals import number, spell
from .source import Source
from .table import Columns, Table, column, extend, read_names, runs, write_cell

_AXES = [f"axis{number}" for number in range(8)]


def find_table(source: Source) -> Table | None:
    return Table.find(source, lambda row: column(row, "axis1") is not None and len(row) > 1)


def read(source: Source, found: Collector) -> None:
    table = find_table(source)
    if table is None or column(table.header, "axis0") is None:
        raise FaceAlignError("it lacks napari's axis-0 and axis-1 columns.")
    if column(table.header, "shapetype") is not None:
        raise FaceAlignError("it holds a napari Shapes layer, and no landmarks.")
    axes = [i for axis in _AXES if (i := column(table.header, axis)) is not None]
    name = column(table.header, "landmark", "name", "label")
    instance = column(table.header, "instance", "id")
    ours = column(table.header, "landmark") is not None
    state = column(table.header, "state") if ours else None
    keys = [*axes[:-2], *([] if instance is None or name is None else [instance])]
    groups: dict[tuple[tuple[float, ...], str], Columns] = {}
    for run in runs(table, keys):
        plane = tuple(round(number(run[axis][0]), 3) for axis in axes[:-2])
        key = plane, run[keys[-1]][0] if instance in keys else ""
        if groups.setdefault(key, run) is not run:
            extend(groups[key], run)
    planes = {plane for plane, _ in groups}
    sizes = {len(cells[0]) for cells in groups.values()}
    # Frames each hold the same landmarks; the points of a volume scatter over its planes.
    scattered = len(planes) > 1 and name is None and (len(sizes) > 1 or sizes == {1})
    if scattered or any(any(p[1:]) or not (p[0] >= 0 and p[0].is_integer()) for p in planes if p):
        raise FaceAlignError("it holds 3D points; only 2D can be read.")
    for (plane, _), cells in groups.items():
        points = table.numbers(cells[axes[-1]] + cells[axes[-2]]).reshape(2, -1).T
        names = () if name is None else read_names(tuple(cells[name]))
        distinct = len(set(names)) == len(points)
        if distinct and ours and len(names) > found.declared_count():
            found.declare(Schema(names))
        states = State.PLACED if state is None else read_states(cells[state])
        frame = int(plane[0]) if plane else 0
        found.add("", points, names if distinct else None, states, frame=frame)


def write(labels: Labels, path: Path) -> None:
    names = [write_cell(name) for name in labels.schema.landmarks]
    with create(path) as file:
        file.write("index,axis-0,axis-1,landmark,instance,state\n")
        for count, instance in enumerate(labels.instances):
            xy = spell(instance.points, "nan")
            rows = zip(xy[::2], xy[1::2], names, instance.states.tolist(), strict=True)
            file.writelines(
                f"{index},{y},{x},{name},{count},{STATE_NAMES[state]}\n"
                for index, (x, y, name, state) in enumerate(rows, count * len(names))
            )
