"""Ultralytics pose labels: class, box and points, in fractions of the image's size."""

from itertools import groupby
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from ..labels import FaceAlignError, Instance, Labels, Schema, State
from .collector import Collector
from .common import box_of, category_of, create, occluded_states, visibility
from .numerals import numbers, spell, spell_points
from .source import Source

_MAX_YAML_BYTES = 1_000_000
_OVERHANG = 0.01  # Ultralytics rejects a whole file for a point further outside than this


def read(source: Source, found: Collector) -> None:
    rows = [numbers(line.split()) for _, line in source.lines()]
    if not rows:
        return  # an image with no object
    if max(map(len, rows)) < 7:
        raise FaceAlignError("it holds only boxes, and no landmarks.")
    for length, run in groupby(rows, len):  # classes may differ in their number of points
        if length >= 7:
            _add_rows(np.array(list(run)), source, found)


def _add_rows(table: NDArray[np.float64], source: Source, found: Collector) -> None:
    if not np.isfinite(table[:, :5]).all():
        raise FaceAlignError("a line lacks its class or its box.")
    schema, step = _dataset(source.path.parent, found.cache)
    if step not in (2, 3) or table.shape[1] - 5 not in (len(schema) * step, len(schema) * step + 1):
        schema, step = Schema([]), _values_per_point(table)
    count = len(schema) or (table.shape[1] - 5) // step
    for row in table:
        values = row[5 : 5 + count * step].reshape(-1, step)
        flags = values[:, 2] if step == 3 else 2 * (values > 0).any(axis=1)
        points = np.where(flags[:, None] > 0, values[:, :2], np.nan)
        if (np.abs(points) > 3).any():
            raise FaceAlignError("its points are not fractions of the image's size.")
        predicted = bool((flags % 1).any())  # a model writes its confidence in place of the flag
        found.declare(schema, category := f"{row[0]:g}")
        found.add(
            "",
            points,
            states=State.PROPOSED if predicted else occluded_states(flags == 1),
            confidence=flags.astype(float) if predicted else None,
            category=category,
            box=(row[1] - row[3] / 2, row[2] - row[4] / 2, row[3], row[4]),
        )


def _values_per_point(table: NDArray[np.float64]) -> int:
    values = table[:, 5:]
    if values.shape[1] % 3 == 0 and np.isin(values[:, 2::3], (0, 1, 2)).all():
        return 3
    shares = {}  # of the points that each reading puts inside their box
    for step in (2, 3):
        if values.shape[1] % step == 0:
            xy = values.reshape(len(table), -1, step)[..., :2]
            inside = (np.abs(xy - table[:, None, 1:3]) <= 0.6 * table[:, None, 3:5] + 1e-3).all(2)
            shares[step] = (inside | (xy <= 0).all(2)).mean()
    if max(shares.values(), default=0) < 0.6:
        raise FaceAlignError(
            "its values are not a box and the landmarks in it, so it holds no landmarks. "
            "If they are, put a data.yaml with kpt_shape beside it."
        )
    return max(shares, key=shares.__getitem__)


def _dataset(folder: Path, cache: dict[Path, tuple[Schema, int]]) -> tuple[Schema, int]:
    """The schema and the values per point that the nearest data.yaml gives."""
    if folder not in cache:
        files = (place / "data.yaml" for place in [folder, *folder.parents][:4])
        path = next((file for file in files if file.is_file()), None)
        cache[folder] = (Schema([]), 0) if path is None else _read_yaml(path)
    return cache[folder]


def _read_yaml(path: Path) -> tuple[Schema, int]:
    with path.open("rb") as file:
        try:
            settings = yaml.safe_load(file.read(_MAX_YAML_BYTES))
        except yaml.YAMLError:
            raise FaceAlignError(f"{path} is not valid YAML.") from None
    if not isinstance(settings, dict) or "kpt_shape" not in settings:
        return Schema([]), 0
    count, step = map(int, settings["kpt_shape"])
    names = settings.get("kpt_names") or []
    names = next(iter(names.values())) if isinstance(names, dict) else names
    if len(names) != count or not all(isinstance(name, str | int) for name in names):
        names = Schema.numbered(count).landmarks
    flips = [int(slot) for slot in settings.get("flip_idx") or []]
    return Schema(names, mirror=[(a, b) for a, b in enumerate(flips) if a < b]), step


def _outside(instance: Instance, size: tuple[float, float] = (1, 1)) -> NDArray[np.bool_]:
    return np.asarray((np.abs(instance.points / size - 0.5) > 0.5 + _OVERHANG).any(axis=1))


def notes(labels: Labels) -> list[str]:
    lost = sum(int(_outside(one, labels.sizes[one.image]).sum()) for one in labels.instances)
    return [f"yolo cannot hold points outside the image: {lost} are written as missing."][:lost]


def write(labels: Labels, path: Path) -> None:
    with create(path) as file:
        for instance in labels.instances:
            flags = np.where(_outside(instance), 0, visibility(instance))
            xy = spell_points(np.where(flags[:, None], instance.points, 0), decimals=10)
            left, top, width, height = box_of(instance)
            box = spell(np.round([left + width / 2, top + height / 2, width, height], 6))
            rows = zip(xy, map("012".__getitem__, flags.tolist()), strict=True)
            file.write(" ".join(["0", *box, *map(" ".join, rows)]) + "\n")


def write_dataset(labels: Labels, folder: Path) -> None:
    """The data.yaml that gives the labels their meaning."""
    settings = {
        "train": ".",
        "val": ".",
        "names": {0: category_of(labels)},
        "kpt_shape": [len(labels.schema), 3],
        "kpt_names": {0: labels.schema.landmarks},
    }
    if labels.schema.mirror:  # without this key, Ultralytics does not mirror
        settings["flip_idx"] = labels.schema.mirror_order().tolist()
    with create(folder / "data.yaml") as file:
        yaml.safe_dump(settings, file, sort_keys=False, default_flow_style=None)
