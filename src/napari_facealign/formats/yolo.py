"""Ultralytics pose labels: class, box and points, in fractions of the image's size."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from ..labels import FaceAlignError, Instance, Labels, Schema, State
from .collector import Collector
from .common import box_of, category_of, create, fractions, limited, occluded_states, visibility
from .numerals import numbers, spell
from .source import Source

_MAX_YAML_BYTES = 1_000_000
_MAX_ALIASES = 20
_OVERHANG = 0.01  # Ultralytics rejects a whole file for a point further outside than this


@dataclass
class _Dataset:
    """What a dataset's YAML file says of its points."""

    count: int = 0
    step: int = 0  # values per point
    schemas: dict[str, Schema] = field(default_factory=dict)  # by class; "" is for any other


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
    dataset = _dataset(source.path.parent, found.cache)
    # A model's confidence and a track's id may follow the points.
    if dataset.step not in (2, 3) or not 5 <= table.shape[1] - dataset.count * dataset.step <= 7:
        step = _values_per_point(table)
        dataset = _Dataset((table.shape[1] - 5) // step, step)
    for row in table:
        values = row[5 : 5 + dataset.count * dataset.step].reshape(-1, dataset.step)
        points = values[:, :2]
        flags = values[:, 2] if dataset.step == 3 else 2 * (points > 0).any(axis=1)
        predicted = bool((flags % 1).any())  # a model writes its confidence in place of the flag
        points[~points.any(axis=1) if predicted else ~(flags > 0)] = np.nan
        kind, x, y, width, height = row[:5].tolist()
        category = f"{kind:g}"
        if schema := dataset.schemas.get(category) or dataset.schemas.get(""):
            found.declare(schema, category)
        found.add(
            "",
            fractions(points),
            states=State.PROPOSED if predicted else occluded_states(flags == 1),
            confidence=flags.astype(float) if predicted else None,
            category=category,
            box=(x - width / 2, y - height / 2, width, height),
        )


def _values_per_point(table: NDArray[np.float64]) -> int:
    values = table[:, 5:]
    if values.shape[1] % 3 == 0 and set(values[:, 2::3].ravel().tolist()) <= {0, 1, 2}:
        return 3
    shares: dict[int, float] = {}  # of the points that each reading puts inside their box
    for step in (2, 3):
        count, spare = divmod(values.shape[1], step)
        if spare < step - 1:  # only points with a confidence are followed by the box's
            xy = values[:, : count * step].reshape(len(table), count, step)[..., :2]
            inside = (np.abs(xy - table[:, None, 1:3]) <= 0.6 * table[:, None, 3:5] + 1e-3).all(2)
            shares[step] = (inside | (xy <= 0).all(2)).mean() if count > spare else 0
    is_outline = shares.get(2, 0) >= shares.get(3, 0) and _are_outlines(table)
    if is_outline or max(shares.values(), default=0) < 0.6:
        raise FaceAlignError(
            "its values are not a box and the landmarks in it, so it holds no landmarks. "
            "If they are, put a data.yaml with kpt_shape beside it."
        )
    return max(shares, key=shares.__getitem__)


def _are_outlines(table: NDArray[np.float64]) -> bool:
    """Whether each row reads better as a segmentation's polygon, which has no box: its "centre"
    and its "size" are then two more corners, and the corners follow each other closely."""
    if table.shape[1] % 2 == 0 or table.shape[1] < 15:
        return False
    corners = table[:, 1:].reshape(len(table), -1, 2)
    steps = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    low, high = corners[:, 2:].min(1), corners[:, 2:].max(1)
    on_rim = np.linalg.norm(corners[:, 0] - (low + high) / 2, axis=1) > 0.3 * (high - low).min(1)
    joined = steps[:, :3].max(1) <= 2 * steps[:, 3:].max(1)
    smooth = np.median(steps, axis=1) < 0.5 * np.linalg.norm(high - low, axis=1)
    return bool((on_rim & joined & smooth & (corners.max(2).min(1) > 0)).all())


def _dataset(folder: Path, cache: dict[Path, _Dataset]) -> _Dataset:
    """What the nearest data.yaml says, or a lone YAML file of another name."""
    if folder not in cache:
        cache[folder] = _Dataset()
        places = [folder, *folder.parents]
        depth = next((up for up, place in enumerate(places) if place.name == "labels"), 0)
        for place in places[: depth + 4]:
            files = list(place.glob("data.yaml")) or list(place.glob("*.y*ml"))
            if len(files) == 1 and (dataset := _read_yaml(files[0])):
                cache[folder] = dataset
                break
    return cache[folder]


def _load_yaml(text: bytes, path: Path) -> object:
    """Aliases of aliases can make a few lines into billions of values."""
    if sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)) > _MAX_ALIASES:
        raise FaceAlignError(f"{path} is past the limit of {_MAX_ALIASES} YAML aliases.")
    return yaml.safe_load(text)


def _read_yaml(path: Path) -> _Dataset | None:
    with path.open("rb") as file:
        text = file.read(_MAX_YAML_BYTES)
    try:
        settings = _load_yaml(text, path) if b"kpt_shape" in text else None
    except yaml.YAMLError:
        raise FaceAlignError(f"{path} is not valid YAML.") from None
    if not isinstance(settings, dict) or "kpt_shape" not in settings:
        return None
    count, step = map(int, settings["kpt_shape"])
    flips = [int(slot) for slot in settings.get("flip_idx") or []]
    mirror = [(a, b) for a, b in enumerate(flips) if a < b]
    schemas = {"": Schema(Schema.numbered(limited(count)).landmarks, mirror=mirror)}
    classes = settings.get("names") or {}
    classes = classes.items() if isinstance(classes, dict) else enumerate(classes)
    number_of = {str(name): str(number) for number, name in classes}
    named = settings.get("kpt_names") or {}
    for kind, names in named.items() if isinstance(named, dict) else [("", named)]:
        if len(names) == count and all(isinstance(name, str | int) for name in names):
            key = number_of.get(kind, str(kind))
            schemas[key] = Schema(names, mirror=mirror)
    return _Dataset(count, step, schemas)


def _outside(instance: Instance, size: tuple[float, float] = (1, 1)) -> NDArray[np.bool_]:
    past = np.abs(instance.points / size - 0.5) > 0.5 + _OVERHANG
    return np.asarray(past[:, 0] | past[:, 1])


def notes(labels: Labels) -> list[str]:
    lost = sum(np.count_nonzero(_outside(one, labels.sizes[one.image])) for one in labels.instances)
    return [f"yolo cannot hold points outside the image: {lost} are written as missing."][:lost]


def write(labels: Labels, path: Path) -> None:
    with create(path) as file:
        for instance in labels.instances:
            flags = np.where(_outside(instance), 0, visibility(instance))
            xy = spell(np.where(flags[:, None], instance.points, 0).round(10))
            left, top, width, height = box_of(instance)
            box = spell(np.round([left + width / 2, top + height / 2, width, height], 6))
            rows = zip(xy[::2], xy[1::2], map("012".__getitem__, flags.tolist()), strict=True)
            file.write(" ".join(["0", *box, *map(" ".join, rows)]) + "\n")


def write_dataset(labels: Labels, folder: Path, train: str = ".", val: str = ".") -> None:
    """The data.yaml that gives the labels their meaning."""
    settings = {
        "train": train,
        "val": val,
        "names": {0: category_of(labels)},
        "kpt_shape": [len(labels.schema), 3],
        "kpt_names": {0: labels.schema.landmarks},
    }
    if labels.schema.mirror:  # without this key, Ultralytics does not mirror
        settings["flip_idx"] = labels.schema.mirror_order().tolist()
    with create(folder / "data.yaml") as file:
        yaml.safe_dump(settings, file, sort_keys=False, default_flow_style=None)
