"""Checking what callers hand to the engine."""

from collections import Counter
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np

from ..labels import FaceAlignError
from .memory import Id
from .runtime import Array
from .shape import to_complex

FARTHEST = 1e7  # pixels from the origin


def as_points(value: Any, what: str, shape: tuple[int | None, ...]) -> Array:
    """Complex points from x, y numbers laid out as `shape` + (2,), where None is any length."""
    layout = ", ".join("any" if length is None else str(length) for length in (*shape, 2))
    try:
        xy = np.asarray(value, float)
    except TypeError, ValueError:
        raise FaceAlignError(f"{what} must be numbers in an array of shape ({layout}).") from None
    wanted = zip(xy.shape, (*shape, 2), strict=False)
    if xy.ndim != len(shape) + 1 or any(b not in (None, a) for a, b in wanted):
        raise FaceAlignError(f"{what} must have shape ({layout}), not {xy.shape}.")
    if (abs(xy) > FARTHEST).any():
        raise FaceAlignError(f"{what} has a coordinate beyond {FARTHEST:,.0f} pixels.")
    points = to_complex(xy)
    return np.where(np.isnan(points), complex(np.nan, np.nan), points)


def as_point(value: Any, what: str) -> complex:
    point = complex(as_points(value, what, ()))
    if np.isnan(point):
        raise FaceAlignError(f"{what} must be a finite (x, y), not {value!r}.")
    return point


def as_start(value: Any, what: str, landmarks: int) -> Array:
    points = as_points(value, what, (landmarks,))
    if np.isnan(points).all():
        raise FaceAlignError(f"{what} has no point: every landmark is missing.")
    return points


def as_index(value: Any, landmarks: int) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < landmarks:
        raise FaceAlignError(f"There is no landmark {value!r}: they run from 0 to {landmarks - 1}.")
    return int(value)


def as_placed(value: Any, shapes: Array) -> Array:
    """(N, K) bool. By default a person placed every point."""
    placed = np.ones(shapes.shape, bool) if value is None else np.asarray(value, bool)
    if placed.shape != shapes.shape:
        raise FaceAlignError(f"placed must have shape {shapes.shape}, not {placed.shape}.")
    return np.asarray(placed & np.isfinite(shapes))


def as_ids(values: Iterable[Any]) -> list[Id]:
    """Whole numbers stay numbers; anything else, such as a path, becomes text."""
    if isinstance(values, str | Integral):
        values = [values]
    return [int(value) if isinstance(value, Integral) else str(value) for value in values]


def new_ids(values: Iterable[Any] | None, count: int, known: Iterable[Id]) -> list[Id]:
    """The ids of `count` new labels. By default they count on from the highest number known."""
    if values is None:
        first = 1 + max((id for id in known if isinstance(id, int)), default=-1)
        return list(range(first, first + count))
    ids = as_ids(values)
    if len(ids) != count:
        raise FaceAlignError(f"There are {len(ids)} ids for {count} shapes.")
    if len(set(ids)) < count:
        raise FaceAlignError(f"The id {Counter(ids).most_common(1)[0][0]!r} is given twice.")
    return ids


def exactly(count: int, images: Iterable[Any]) -> Iterator[Any]:
    """The images one at a time, provided that there is one for each of `count` shapes."""
    seen = 0
    for seen, image in enumerate(images, 1):
        if seen > count:
            break
        yield image
    if seen != count:
        amount = "more" if seen > count else "fewer"
        raise FaceAlignError(f"There are {amount} images than the {count} shapes.")
