"""One map from a copy's pixels to its source's, used for both the image and the landmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..images import Pixels
from ..labels import Points
from . import warp_kernels

_MAX_CELLS = 256  # along one side of the grid
_MAX_SLOPE = 0.6  # of a bend; below 1 it cannot fold the image over

# From the x and the y of a grid's lines to (rows, columns, 2) displacements.
Field = Callable[[NDArray[Any], NDArray[Any]], NDArray[np.float64]]


@dataclass(frozen=True)
class Bumps:
    """A smooth field of displacements: a sum of Gaussian bumps."""

    centres: Points
    pushes: Points
    width: float

    @classmethod
    def through(cls, centres: Points, displacements: Points, width: float) -> Bumps:
        """The field with about these values here. Close points that disagree meet halfway."""
        squared = ((centres[:, None] - centres) ** 2).sum(axis=2)
        overlap = np.exp(squared / (-2 * width**2)) + 0.02 * np.eye(len(centres))
        return cls(centres, np.linalg.solve(overlap, displacements), width)

    def __call__(self, xs: NDArray[Any], ys: NDArray[Any]) -> NDArray[np.float64]:
        across, down = (
            np.exp(np.maximum(((line[:, None] - centres) / self.width) ** 2 / -2, -60))
            for line, centres in zip((xs, ys), self.centres.T, strict=True)
        )
        return np.stack([(down * push) @ across.T for push in self.pushes.T], axis=2)


def transformed(matrix: NDArray[np.float64], points: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


@dataclass(frozen=True)
class Warp:
    """A copy's pixel p shows the source at inverse(matrix) @ (p + bend(p))."""

    matrix: NDArray[np.float64]  # (2, 3): source to copy
    size: tuple[int, int]  # of the copy
    bend: NDArray[np.float64]  # (rows, columns, 2), at every `step` pixels and bilinear between
    step: int

    @classmethod
    def of(
        cls, matrix: NDArray[np.float64], size: tuple[int, int], fields: list[Field], detail: float
    ) -> Warp:
        """`detail` is the length, in pixels, over which the fields hardly change."""
        if not fields:
            return cls(matrix, size, np.zeros((2, 2, 2)), max(size))
        step = max(int(detail), max(size) // _MAX_CELLS, 4)
        xs, ys = (np.arange(0, length + step, step) for length in size)
        bend = np.sum([field(xs, ys) for field in fields], axis=0)
        slope = warp_kernels.steepest(bend) / step
        return cls(matrix, size, bend * min(1, _MAX_SLOPE / (slope or 1)), step)

    def points(self, points: Points) -> Points:
        """Where these points of the source are in the copy."""
        return self.unbent(transformed(self.matrix, points))

    def unbent(self, straight: Points) -> Points:
        """Where points are in the copy, given where the matrix alone puts them."""
        found: Points = warp_kernels.unbend(straight.reshape(-1, 2), self.bend, self.step)
        return found.reshape(straight.shape)

    def image(self, pixels: Pixels) -> Pixels:
        """The copy, of (H, W, C) `pixels`. Past the source's edge, the edge's values repeat."""
        if min(pixels.shape[:2]) < 2:
            pixels = np.pad(pixels, [(0, 1), (0, 1), (0, 0)], mode="edge")
        sources = warp_kernels.node_sources(self.matrix, self.bend, self.step)
        height, width, channels = pixels.shape
        out = np.empty((self.size[1], self.size[0], channels), pixels.dtype)
        if pixels.dtype == np.uint8 and channels in (1, 3):
            # One word read from any offset holds a pixel and its right-hand neighbour.
            word = 2 if channels == 1 else 8
            flat = pixels.ravel()
            pairs: Any = np.ndarray(flat.size - word + 1, f"<u{word}", flat, strides=(1,))
            pairs.flags.writeable = False  # or numba would compile for both kinds of array
            warp_kernels.warp_bytes(pairs, width, height, sources, self.step, out)
        else:
            rounding = 0.5 if pixels.dtype.kind in "iu" else 0.0
            warp_kernels.warp_values(
                pixels.ravel(), width, height, sources, self.step, rounding, out
            )
        return out
