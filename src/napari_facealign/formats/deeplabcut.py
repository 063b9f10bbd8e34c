"""DeepLabCut's CSV: three or four header rows, then one row an image."""

import re
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

import numpy as np

from ..labels import FaceAlignError, Labels, Schema, State
from .collector import Collector
from .common import by_image, create
from .numerals import spell, whole
from .source import Source
from .table import Table, column, plain, read_cell, write_cell


def find_table(source: Source) -> Table | None:
    return Table.find(source, lambda row: len(row) > 2 and column(row, "scorer") is not None)


def read(source: Source, found: Collector) -> None:
    table = find_table(source)
    if table is None:
        raise FaceAlignError("it lacks DeepLabCut's scorer row.")
    rows, start = table.rows(), column(table.header, "scorer") or 0
    levels = {}
    for row in rows:
        levels[plain(row[start])] = [read_cell(cell) for cell in row]
        if "coords" in levels or len(levels) == 3:
            break
    if not {"bodyparts", "coords"} <= levels.keys():
        raise FaceAlignError("it lacks DeepLabCut's bodyparts or coords row.")
    animals = _columns(levels)
    # The image's path may be split over the next columns, which have no axis.
    end = next((i for i, axis in enumerate(levels["coords"]) if i > start and axis), None)
    readers = []
    for animal, parts in animals.items():
        category = "" if len(animals) == 1 else "single" if animal == "single" else "animal"
        found.declare(Schema(parts), category)
        scored = all("likelihood" in axes for axes in parts.values())
        axes = ["x", "y", "likelihood"] if scored else ["x", "y"]
        cells = itemgetter(*(part[axis] for part in parts.values() for axis in axes))
        readers.append((animal, category, tuple(parts), cells, scored))
    for row in rows:
        image, frame = "/".join(filter(None, map(read_cell, row[start:end]))), 0
        if image.isdecimal():  # the analysis of a video, whose name begins the file's
            image, frame = re.split("DLC|DeepCut", source.path.stem)[0], whole(image, "frame")
        for animal, category, names, cells, scored in readers:
            values = table.numbers(cells(row)).reshape(len(names), -1)
            if scored:
                values[values[:, 2] < 0] = np.nan  # an animal that was not found
            found.add(
                image,
                values[:, :2],
                names,
                State.PROPOSED if scored else State.PLACED,
                frame=frame,
                confidence=values[:, 2].copy() if scored else None,
                identity=animal or None,
                category=category,
            )


def _columns(levels: dict[str, list[str]]) -> dict[str, dict[str, dict[str, int]]]:
    """The column of each individual's, body part's and axis's value."""
    animals: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    animal = part = ""
    for index, axis in enumerate(map(str.lower, levels["coords"])):
        if axis in ("x", "y", "z", "likelihood"):  # a merged cell names only its first column
            animal = (levels["individuals"][index] or animal) if "individuals" in levels else ""
            part = levels["bodyparts"][index] or part
            if axis == "z":
                raise FaceAlignError("it holds 3D points; only 2D can be read.")
            if animals[animal][part].setdefault(axis, index) != index:
                raise FaceAlignError(f"it has more than one {axis} column for {part!r}.")
    for parts in animals.values():
        for part, axes in parts.items():
            if not {"x", "y"} <= axes.keys():
                raise FaceAlignError(f"the body part {part!r} lacks its x or its y column.")
    return animals


def write(labels: Labels, path: Path) -> None:
    groups = by_image(labels.instances)
    parts = [write_cell(name) for name in labels.schema.landmarks for _ in "xy"]
    # Identities are kept where each image has them all apart; otherwise position stands in.
    named = all(
        len({i.identity for i in group} - {None}) == len(group) for group in groups.values()
    )
    most = max(map(len, groups.values()))
    animals = list(dict.fromkeys(instance.identity or "" for instance in labels.instances))
    if not (named := named and len(animals) == most):
        animals = [f"individual{number + 1}" for number in range(most)]
    header = {
        "scorer": ["facealign"] * len(parts) * most,
        "individuals": [write_cell(animal) for animal in animals for _ in parts],
        "bodyparts": parts * most,
        "coords": ["x", "y"] * len(labels.schema) * most,
    }
    if most == 1:
        del header["individuals"]
    with create(path) as file:
        file.writelines(f"{level},{','.join(cells)}\n" for level, cells in header.items())
        for (image, _), group in groups.items():
            points = np.full((most, len(labels.schema), 2), np.nan)
            for number, one in enumerate(group):
                points[animals.index(one.identity or "") if named else number] = one.points
            file.write(f"{write_cell(image)},{','.join(spell(points))}\n")
