"""Tables with one row a landmark: our own `csv`, and other people's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..labels import MAX_LANDMARKS, Axes, FaceAlignError, Instance, Labels, Points, Schema, State
from .collector import Collector
from .columns import (
    STATE_NAMES,
    Keys,
    complete,
    coordinate_columns,
    is_ours,
    landmark_column,
    read_states,
    refuse_depth,
)
from .common import create, limited, numbered
from .numerals import spell
from .source import Source
from .table import Columns, Table, column, extend, read_names, runs, write_cell

_LANDMARK = (
    *("landmark", "landmarkname", "landmarkid", "landmarkno", "landmarknumber", "lm", "coordid"),
    *("keypoint", "bodypart", "node", "point", "pointid", "pointname", "part"),
    *("keypointname", "keypointid", "joint", "jointname", "partname", "labelname"),
)

Row = list[str]


def find_table(source: Source) -> Table | None:
    return Table.find(source, _axes)


def _axes(header: Sequence[str]) -> dict[str, int] | None:
    pairs = complete(coordinate_columns(header))
    if "" in pairs and (len(pairs) < 3 or column(header, *_LANDMARK) is not None):
        return pairs[""]
    if len(pairs) == 1 and (column(header, *_LANDMARK) is not None or not is_ours(header)):
        return next(iter(pairs.values()))
    return None


def read(source: Source, found: Collector) -> None:
    table = find_table(source)
    if table is None or (axes := _axes(table.header)) is None:
        raise FaceAlignError("it has no header with x and y columns.")
    refuse_depth(table, [axes])
    landmark = column(table.header, *_LANDMARK)
    keys = Keys.find(table, [landmark, *axes.values()], counting=landmark is None)
    if landmark is None and (named := column(table.header, "name", "label")) != keys.image:
        landmark = named
    if landmark is None:
        landmark = landmark_column(table, keys, axes.values())
    state = column(table.header, "state") if keys.ours else None
    confidence = column(table.header, "confidence") if keys.ours else None
    if state is None:
        found.axes = Axes.UNSTATED

    # The rows of one instance need not be next to each other.
    pieces: dict[tuple[str, int, str, int], list[Any]] = defaultdict(list)
    for first, cells in _runs(table, keys):
        if len(cells[0]) > MAX_LANDMARKS:
            limited(len(cells[0] if landmark is None else set(cells[landmark])))
        points = table.numbers(cells[axes["x"]] + cells[axes["y"]]).reshape(2, -1).T
        if state is None:
            states = np.full(len(points), int(State.PLACED), np.uint8)
        elif State.MISSING in (states := read_states(cells[state])).tobytes():
            points[states == State.MISSING] = np.nan
        names = () if landmark is None else read_names(tuple(cells[landmark]))
        if "" in names:
            raise FaceAlignError(f"a row of {keys.name(first)!r} names no landmark.")
        scores = None if confidence is None else table.numbers(cells[confidence])
        number = "" if keys.instance is None else first[keys.instance].strip()
        details = keys.details(first)
        key = keys.name(first), details["frame"], number.removesuffix(".0")
        # With no names, only a run of rows can be told to be one instance.
        own = len(pieces) if landmark is None and not number else 0
        pieces[*key, own].append((details, names, points, states, scores))

    for (image, *_), parts in ((key, pieces.pop(key)) for key in list(pieces)):
        details, names, points, states, scores = parts[0]
        if len(parts) > 1:
            names = tuple(name for part in parts for name in part[1])
            points = np.concatenate([part[2] for part in parts])
            states = np.concatenate([part[3] for part in parts])
            scores = None if scores is None else np.hstack([part[4] for part in parts])
        if len(set(names)) == len(names):
            if state is not None:
                _check_ours(image, names, points, found)
            found.add(image, points, names or None, states, confidence=scores, **details)
        elif keys.instance is not None or len(set(Counter(names).values())) > 1:
            repeated = Counter(names).most_common(1)[0][0]
            raise FaceAlignError(f"{image!r} has the landmark {repeated!r} more than once.")
        elif len(set(names)) == 1:  # the column names the object, not its points
            found.add(image, points, **details)
        else:  # digitised several times
            for slots in _repeats(names):
                found.add(image, points[slots], [names[slot] for slot in slots], **details)


def _runs(table: Table, keys: Keys) -> Iterator[tuple[Row, Columns]]:
    """Neighbouring rows of one instance, and the first of them. A blank id continues a run."""
    columns = keys.columns()
    top: Row = []
    run: Columns = []
    for cells in runs(table, columns):
        first = [column[0] for column in cells]
        if run and keys.image is not None and not first[keys.image]:
            if all(first[index] in ("", top[index]) for index in columns):
                extend(run, cells)
                continue
            first[keys.image] = top[keys.image]
        elif run and len(columns) == 1 and keys.name(first) == keys.name(top) != "":
            extend(run, cells)  # one image under several spellings
            continue
        if run:
            yield top, run
        top, run = first, cells
    if run:
        yield top, run


def _repeats(names: Sequence[str]) -> list[list[int]]:
    slots = defaultdict(list)
    for slot, name in enumerate(names):
        slots[name].append(slot)
    return [list(repeat) for repeat in zip(*slots.values(), strict=True)]


def _check_ours(image: str, names: Sequence[str], points: Points, found: Collector) -> None:
    """Our own table states the order of the landmarks, and never holds half a point."""
    absent = np.isnan(points)
    if absent.any() and (halves := np.flatnonzero(absent[:, 0] != absent[:, 1])).size:
        which = f"landmark {names[halves[0]]!r}" if names else "a landmark"
        raise FaceAlignError(f"{which} of {image!r} has only one coordinate.")
    if len(names) > found.declared_count():
        found.declare(Schema(names))


def detail_columns(labels: Labels) -> tuple[str, Callable[[Instance], str]]:
    """The header's end and each row's end, for scale and subject where there are any."""
    if not any(instance.scale or instance.subject for instance in labels.instances):
        return "", lambda _: ""
    return ",scale,subject", lambda one: f",{one.scale or ''},{write_cell(one.subject or '')}"


def write(labels: Labels, path: Path) -> None:
    names = [write_cell(name) for name in labels.schema.landmarks]
    scored = any(instance.confidence is not None for instance in labels.instances)
    header, details = detail_columns(labels)
    with create(path) as file:
        file.write(
            f"image,frame,instance,landmark,x,y,state{',confidence,score' * scored}{header}\n"
        )
        for number, instance in numbered(labels.instances):
            xy = spell(instance.points)
            columns = [names, xy[::2], xy[1::2], [STATE_NAMES[s] for s in instance.states.tolist()]]
            if scored:
                scores = instance.confidence
                scores = np.full(len(names), np.nan) if scores is None else scores.astype(float)
                columns.append(spell(scores.round(4)))
            start = f"{write_cell(instance.image)},{instance.frame},{number},"
            score = "" if instance.score is None else round(instance.score, 4)
            end = f",{score}" * scored + details(instance) + "\n"
            file.write(start + (end + start).join(map(",".join, zip(*columns, strict=True))) + end)
