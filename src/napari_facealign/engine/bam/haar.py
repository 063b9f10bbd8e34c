"""The six kinds of Haar feature, as weighted corners of an integral image.

A feature is a row of six numbers: landmark, kind, left, top, cell width and cell height. It is
placed relative to its landmark, so it keeps its meaning as the mean shape changes. Its value is
the mean of its white cells less the mean of its black ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from ..runtime import Array
from .warp import Mesh

PATTERNS: tuple[list[list[float]], ...] = (
    [[1, -1]],
    [[1], [-1]],
    [[-1 / 2, 1, -1 / 2]],
    [[-1 / 2], [1], [-1 / 2]],
    [[1 / 2, -1 / 2], [-1 / 2, 1 / 2]],
    [[1]],  # less its mirror image, beside the landmark's opposite number
)
MIRRORED = len(PATTERNS) - 1
CORNERS = 9
CELLS = np.array([np.shape(pattern)[::-1] for pattern in PATTERNS])  # across and down


def _corner_table() -> Array:
    """(kinds, CORNERS, 4): x and y in cells, the weight, and 1 where it is mirrored."""
    table = np.zeros((len(PATTERNS), CORNERS, 4))
    for rows, pattern in zip(table, PATTERNS, strict=True):
        weights = np.diff(np.diff(np.pad(pattern, 1), axis=0), axis=1)
        y, x = np.nonzero(weights)
        rows[: len(x), :3] = np.c_[x, y, weights[y, x]]
    table[MIRRORED, 4:8] = table[MIRRORED, :4] + [0, 0, 0, 1]  # reflection negates the sum
    return table


_TABLE = _corner_table()


class Corners(NamedTuple):
    places: Array  # (..., CORNERS) flat indices into the integral image
    weights: Array  # (..., CORNERS) float32

    @classmethod
    def of(cls, features: Array, mesh: Mesh, opposite: Array) -> Corners:
        """`opposite` is (K,): each landmark's mirror partner, or itself."""
        landmark, kind, left, top, width, height = np.moveaxis(features[..., None], -2, 0)
        across, down, weights, mirrored = np.moveaxis(_TABLE[kind[..., 0]], -1, 0)
        anchors = mesh.anchors[np.where(mirrored, opposite[landmark], landmark)]
        x = anchors[..., 0] + (left + across * width) * (1 - 2 * mirrored)
        y = anchors[..., 1] + top + down * height
        places = y * (mesh.rest.shape[1] + 1) + x
        return cls(
            np.ascontiguousarray(places, np.int64),
            np.ascontiguousarray(weights / (width * height), float32),
        )


def draw_features(rng: np.random.Generator, landmarks: Array, reach: int) -> Array:
    """(..., 6): a random feature within `reach` of each of `landmarks`."""
    kinds = rng.integers(len(PATTERNS), size=landmarks.shape)
    largest = 2 * reach // CELLS[kinds]
    cells = np.minimum(1 + largest * rng.random(largest.shape) ** 1.3, largest).astype(np.int64)
    room = 2 * reach - cells * CELLS[kinds]
    # Most lie squarely on the landmark, where the appearance says most about it.
    corners = ((room + 1) * rng.beta(2, 2, room.shape)).astype(np.int64) - reach
    return np.concatenate([landmarks[..., None], kinds[..., None], corners, cells], -1)


def within_reach(features: Array, landmarks: int, reach: int) -> bool:
    landmark, kind = features[..., 0], features[..., 1]
    corners, cells = features[..., 2:4], features[..., 4:]
    return bool(
        (abs(features[..., 2:]) <= 2 * reach).all()
        and ((landmark >= 0) & (landmark < landmarks) & (kind >= 0) & (kind <= MIRRORED)).all()
        and ((corners >= -reach) & (cells > 0) & (corners + cells * CELLS[kind] <= reach)).all()
    )
