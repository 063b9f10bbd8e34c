"""Changes to a shape that need no image and no model."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import scipy  # its parts load on first use, and most runs need none of these
from numpy.typing import NDArray

from ..labels import FaceAlignError, Points, Schema
from ..labels.plane import to_complex, to_xy

_REACH = 0.5  # of a bend, in RMS radii
_MIRROR_TOLERANCE = 0.08  # RMS radii between a typical point and its partner's reflection


def _normalised(points: Points) -> NDArray[np.complex128]:
    shape = to_complex(points - np.nanmean(points, axis=0))
    return np.asarray(shape / (np.sqrt(np.nanmean(abs(shape) ** 2)) or 1.0))


def bend(points: Points, pins: Mapping[int, Points], *, rigidity: float = 1e4) -> Points:
    """Carry a shape smoothly onto its pins, as a Gaussian process.

    With a high `rigidity`, one pin moves the shape, two also turn and scale it, and only
    further ones bend it. With a low one, it stays in place and bends from the first pin on.
    """
    held = [index for index in pins if np.isfinite(points[index]).all()]
    bent = points.copy()
    if held:
        shape = _normalised(points)
        distance = abs(shape[:, None] - shape[held]) / _REACH
        kernel = rigidity * (rigidity + shape[:, None] * shape[held].conj())
        kernel += (1 + distance) * np.exp(-distance)  # Matérn: a Gaussian would overshoot
        pulls = to_complex(np.array([pins[index] for index in held]) - points[held])
        bent += to_xy(kernel @ np.linalg.solve(kernel[held] + 1e-3 * np.eye(len(held)), pulls))
    for index, position in pins.items():
        bent[index] = position
    return bent


def turn(points: Points, start: Points, end: Points) -> Points:
    """Turn and scale a shape about its centre, so that what was at `start` comes to `end`."""
    centre = np.nanmean(points, axis=0)
    before, after = to_complex(np.array([start, end]) - centre)
    if not before or not after:
        return points
    return np.asarray(to_xy(to_complex(points - centre) * after / before) + centre)


def spread_landmarks(points: Points, count: int = 3) -> list[int]:
    """Landmarks that lie far apart, and so fix a shape's pose well."""
    present = np.flatnonzero(np.isfinite(points).all(axis=1))
    shape = _normalised(points)[present]
    chosen = [int(np.argmax(abs(shape)))]
    while len(chosen) < min(count, len(present)):
        chosen.append(int(np.argmax(abs(shape[:, None] - shape[chosen]).min(axis=1))))
    return sorted(set(present[chosen].tolist()))


def suggest_mirror(points: Points) -> list[tuple[int, int]]:
    """The pairs that trade places across the shape's axis of symmetry, if it has one."""
    present = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(present) < 3:
        return []
    shape = _normalised(points)[present]
    tree = scipy.spatial.KDTree(to_xy(shape))
    # The upright axis comes first and wins ties, as on a rectangle.
    reflections = [to_xy(-shape.conj() * np.exp(1j * np.radians(a))) for a in range(360)]
    best = min(reflections, key=lambda other: round(float(tree.query(other)[0].mean()), 6))
    cost = scipy.spatial.distance.cdist(best, to_xy(shape), "sqeuclidean")
    rows, partner = scipy.optimize.linear_sum_assignment(cost)
    if np.sqrt(cost[rows, partner]).mean() > _MIRROR_TOLERANCE:
        return []
    mutual = rows[(rows < partner) & (partner[partner] == rows)]
    return [(int(present[row]), int(present[partner[row]])) for row in mutual]


def outline_between(schema: Schema, first: int, last: int) -> list[int]:
    """The landmarks from `first` to `last`: along the edges, or else in their own order."""
    ends = np.array(schema.edges, dtype=np.int32).reshape(-1, 2).T
    graph = scipy.sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (len(schema),) * 2)
    _, towards = scipy.sparse.csgraph.shortest_path(
        graph, directed=False, indices=last, return_predecessors=True
    )
    numbered = [*range(first, last, 1 if last > first else -1), last]
    joined = set(map(frozenset, schema.edges))
    if towards[first] < 0 or joined.issuperset(map(frozenset, pairwise(numbered))):
        return numbered
    path = [first]
    while path[-1] != last:
        path.append(int(towards[path[-1]]))
    return path


def respace(points: Points) -> Points:
    """Slide points along the smooth curve through them, to equal steps. The ends stay."""
    if len(points) < 3 or not np.isfinite(points).all():
        raise FaceAlignError("Respacing needs a point between the two ends, and none missing.")
    along, distinct = np.unique(_lengths(points), return_index=True)
    if len(distinct) < 2:
        return points
    spline = scipy.interpolate.CubicSpline(along, points[distinct])
    curve = spline(np.linspace(0, along[-1], 100 * len(points)))
    lengths = _lengths(curve)
    steps = np.linspace(0, lengths[-1], len(points))
    spaced = np.column_stack([np.interp(steps, lengths, axis) for axis in curve.T])
    spaced[[0, -1]] = points[[0, -1]]
    return spaced


def _lengths(path: Points) -> Points:
    return np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
