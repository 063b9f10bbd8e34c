"""An image at successive halvings, and resampling it onto a grid."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import float32, uint16, uint64

from ..runtime import Array, kernel
from ..shape.pose import Pose
from .bytes import to_bytes

SMALLEST_SIDE = 4  # pixels; halving stops here
CROP_CONTEXT = 72  # pixels kept around a crop at each level, so coarse levels show the scene


class Level(NamedTuple):
    pixels: Array  # (h, w, 1 or 3) uint8
    corner: complex = 0  # of a crop, in this level's pixels


class Grid(NamedTuple):
    """Where a frame's pixels lie in the image: linear between knots `spacing` pixels apart."""

    knots: Array  # (rows, columns) complex, image pixels
    spacing: int
    height: int
    width: int

    @classmethod
    def regular(cls, pose: Pose, height: int, width: int) -> Grid:
        """The frame whose pixel z lies at `pose(z)`."""
        side = max(height, width)
        return cls(pose(side * np.array([[0, 1], [1j, 1 + 1j]])), side, height, width)


@dataclass(frozen=True)
class Pyramid:
    """Level n has pixels 2**n wide. Levels are made when first needed."""

    levels: dict[int, Level]
    width: int
    height: int
    flipped: bool = False  # seen in a left-right mirror

    @classmethod
    def of(cls, image: object) -> Pyramid:
        pixels = to_bytes(image).view()
        pixels.flags.writeable = False  # one array type, so each kernel compiles once
        return cls({0: Level(pixels)}, pixels.shape[1], pixels.shape[0])

    @property
    def diagonal(self) -> float:
        return math.hypot(self.width, self.height)

    def mirrored(self) -> Pyramid:
        return replace(self, flipped=not self.flipped)

    def reflect(self, points: Array) -> Array:
        """Carry points between this view and the file's own pixels, in either direction."""
        return self.width - 1 - points.conj() if self.flipped else points

    def sample(self, grid: Grid, *, colour: bool = True) -> Array:
        """float32 (planes, H, W) from 0 to 255: RGB if asked for and present, otherwise grey."""
        knots = self.reflect(grid.knots)
        step = abs(knots[0, -1] - knots[0, 0]) / (grid.spacing * (knots.shape[1] - 1))
        index = self._index_for(step)
        pixels, corner = self._level(index)
        knots = (knots + (0.5 + 0.5j)) / 2**index - (0.5 + 0.5j + corner)
        planes = pixels.shape[2] if colour else 1
        return _resample(pixels, knots, grid.spacing, grid.height, grid.width, planes)

    def cropped(self, low: complex, high: complex, step: float) -> Pyramid:
        """A small copy that serves grids of `step` pixels or more within this box."""
        finest, levels = self._index_for(step), {}
        for index in range(finest, self._coarsest + 1):
            pixels = self._level(index).pixels
            size = np.array(pixels.shape[1::-1])
            start = np.array([low.real, low.imag]) / 2**index - CROP_CONTEXT
            stop = np.array([high.real, high.imag]) / 2**index + CROP_CONTEXT
            start = np.clip(start, 0, size - 1).astype(int)
            stop = np.clip(stop, start + 1, size).astype(int)
            crop = pixels[start[1] : stop[1], start[0] : stop[0]].copy()
            crop.flags.writeable = False
            levels[index] = Level(crop, complex(*start))
        return replace(self, levels=levels)

    @property
    def _coarsest(self) -> int:
        return max(0, int(math.log2(min(self.width, self.height) / SMALLEST_SIDE)))

    def _index_for(self, step: float) -> int:
        return min(max(round(math.log2(max(step, 1))), min(self.levels)), self._coarsest)

    def _level(self, index: int) -> Level:
        if index not in self.levels:
            # Always from the same level, so that rounding does not depend on the order of calls.
            source = 0 if index <= 2 else index - 1
            pixels = _shrink(self._level(source).pixels, 2 ** (index - source))
            pixels.flags.writeable = False
            self.levels[index] = Level(pixels)
        return self.levels[index]


@kernel
def _shrink(pixels: Array, factor: int) -> Array:
    """Means over blocks of `factor` x `factor` pixels."""
    height, width, depth = pixels.shape[0] // factor, pixels.shape[1] // factor, pixels.shape[2]
    out = np.empty((height, width, depth), np.uint8)
    rows = pixels.reshape(len(pixels), -1)
    sums = np.empty(width * factor * depth, uint16)
    blocks = np.empty(len(sums) - (factor - 1) * depth, uint16)
    area = factor * factor
    shift = int(np.log2(area) + 0.5)
    for y in range(height):
        sums[:] = 0
        for offset in range(factor):
            row = rows[y * factor + offset]
            for i in range(len(sums)):
                sums[i] += row[i]
        blocks[:] = area // 2
        for offset in range(factor):
            shifted = sums[offset * depth :]
            for i in range(len(blocks)):
                blocks[i] += shifted[i]
        target = out[y].ravel()
        for plane in range(depth):
            for x in range(width):
                target[uint64(x * depth + plane)] = (
                    blocks[uint64(x * factor * depth + plane)] >> shift
                )
    return out


@kernel
def _resample(
    pixels: Array, knots: Array, spacing: int, height: int, width: int, planes: int
) -> Array:
    """Bilinear samples; the image is extended at its edges. Green stands in for grey."""
    rows, columns, depth = pixels.shape
    flat = pixels.ravel()
    right, down = uint64(depth * (columns > 1)), uint64(columns * depth * (rows > 1))
    last_x, last_y = float32(columns - 1), float32(rows - 1)
    last_left, last_top = max(columns - 2, 0), max(rows - 2, 0)
    out = np.empty((planes, height, width), float32)
    lines = _knot_lines(knots, spacing, width)
    across, along = np.empty(width, float32), np.empty(width, float32)
    starts = np.empty(width, np.int64)
    corners = np.empty((4, width), np.uint8)
    for y in range(height):
        above, below = lines[y // spacing], lines[y // spacing + 1]
        share = float32(y % spacing / spacing)
        for x in range(width):
            u = min(max(above[0, x] + share * (below[0, x] - above[0, x]), float32(0)), last_x)
            v = min(max(above[1, x] + share * (below[1, x] - above[1, x]), float32(0)), last_y)
            left, top = max(min(int(u), last_left), 0), max(min(int(v), last_top), 0)
            across[x], along[x] = u - float32(left), v - float32(top)
            starts[x] = (top * columns + left) * depth
        for plane in range(planes):
            source = flat[plane if planes == depth else 1 :]
            for x in range(width):
                at = uint64(starts[x])
                corners[0, x], corners[1, x] = source[at], source[at + right]
                corners[2, x], corners[3, x] = source[at + down], source[at + down + right]
            target = out[plane, y]
            for x in range(width):
                upper, lower = float32(corners[0, x]), float32(corners[2, x])
                upper += across[x] * (float32(corners[1, x]) - upper)
                lower += across[x] * (float32(corners[3, x]) - lower)
                target[x] = upper + along[x] * (lower - upper)
    return out


@kernel
def _knot_lines(knots: Array, spacing: int, width: int) -> Array:
    """(rows, 2, width): x and y of every pixel along each row of knots."""
    lines = np.empty((len(knots), 2, width), float32)
    for row in range(len(knots)):
        for cell in range((width - 1) // spacing + 1):
            start = knots[row, cell]
            step = (knots[row, cell + 1] - start) * (1 / spacing)
            for offset in range(min(spacing, width - cell * spacing)):
                lines[row, 0, cell * spacing + offset] = start.real + offset * step.real
                lines[row, 1, cell * spacing + offset] = start.imag + offset * step.imag
    return lines
