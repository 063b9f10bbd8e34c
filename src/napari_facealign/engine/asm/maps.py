"""Response maps: a rectangle of values for each landmark, packed into one flat float32 array.

Positions are in the pixels of a frame.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64, uint64

from ..runtime import Array, kernel, spread
from .forest import LEAF_POWER, LEAF_STEPS, Forests, add_votes

FIRST_CHECK = 3  # trees that every pixel sees; hopeless pixels drop out at each doubling of it
HOPELESS = 0.3  # share of the window's best vote
RULED_OUT = 2.2  # under the window's best log response in the earlier stages
UNTRAINED_RESPONSE = 0.05


class Windows(NamedTuple):
    """Landmark k has `values[starts[k] : starts[k + 1]]`, row by row."""

    boxes: Array  # (K, 4) int: left, top, width, height
    starts: Array  # (K + 1,) int

    @classmethod
    def between(cls, low: Array, high: Array) -> Windows:
        """From (K, 2) corners, both included."""
        sizes = high - low + 1
        starts = np.zeros(len(low) + 1, int64)
        np.cumsum(sizes[:, 0] * sizes[:, 1], out=starts[1:])
        return cls(np.concatenate([low, sizes], 1), starts)


def respond(
    planes: Array, offsets: Array, forests: Forests, windows: Windows, earlier: Array
) -> Array:
    """The probability that each pixel is its landmark; 0 where `earlier` log maps rule it out.

    Maps are smooth, so the trees see only the black squares of a chessboard.
    """
    votes = np.zeros(windows.starts[-1], float32)
    arguments = planes, offsets, *forests, *windows, earlier, votes
    spread(lambda first, stop: _vote(*arguments, first, stop), len(windows.boxes))
    return np.power(votes, float32(1 / LEAF_POWER), out=votes)


@kernel
def _vote(
    planes: Array,
    offsets: Array,
    nodes: Array,
    leaves: Array,
    boxes: Array,
    starts: Array,
    earlier: Array,
    out: Array,
    first: int,
    stop: int,
) -> None:
    pixels, frame_width = planes.ravel(), planes.shape[2]
    for k in range(first, stop):
        left, top, width, height = boxes[k]
        count, result = width * height, out[starts[k] : starts[k + 1]]
        positions, slots = np.empty(count, int64), np.empty(count, int32)
        votes, scratch = np.zeros(count, int32), np.empty(count, int32)
        hints = earlier[starts[k] : starts[k + 1]]
        least_hint, count = _highest_black(hints, width, height) - RULED_OUT, 0
        for y in range(height):
            for x in range(y % 2, width, 2):
                at, slot = uint64(count), uint64(y * width + x)
                positions[at], slots[at] = (top + y) * frame_width + left + x, slot
                count += not hints[slot] < least_hint
        voters, next_check = 0, FIRST_CHECK
        for tree in range(leaves.shape[1]):
            if not leaves[k, tree, 0]:
                continue
            add_votes(
                pixels, offsets, nodes[k, tree], leaves[k, tree], positions[:count], votes, scratch
            )
            voters += 1
            if voters == next_check:
                next_check *= 2
                least, unit, kept = HOPELESS * votes[:count].max(), 1 / (voters * LEAF_STEPS), 0
                for i in range(count):
                    at = uint64(kept)
                    result[uint64(slots[i])] = votes[i] * unit
                    positions[at], slots[at], votes[at] = positions[i], slots[i], votes[i]
                    kept += votes[i] >= least
                count = kept
        for i in range(count):
            result[uint64(slots[i])] = (
                votes[i] / (voters * LEAF_STEPS) if voters else UNTRAINED_RESPONSE**LEAF_POWER
            )
        _fill_white(result.reshape(height, width))


@kernel
def _highest_black(values: Array, width: int, height: int) -> float:
    highest = values[0]
    for y in range(height):
        for x in range(y % 2, width, 2):
            highest = max(highest, values[uint64(y * width + x)])
    return float(highest)


@kernel
def _fill_white(board: Array) -> None:
    """Each from its higher pair of neighbours, so that a ridge is not cut up."""
    height, width = board.shape
    for y in range(height):
        row, above, below = board[y], board[abs(y - 1)], board[y + 1 if y + 1 < height else y - 1]
        for x in range(1 - y % 2, width, 2):
            across = row[abs(x - 1)] + row[x + 1 if x + 1 < width else x - 1]
            row[x] = max(across, above[x] + below[x]) * float32(0.5)


@kernel
def gaussian(squared: float32) -> float32:
    """Close to exp(-squared / 2), by squaring, which vectorises where exp does not."""
    value = float32(1) - min(squared, float32(40)) * float32(1 / 128)
    for _ in range(6):
        value *= value
    return value


@kernel
def sample_maps(values: Array, boxes: Array, starts: Array, points: Array) -> Array:
    """Each map's value at its own one of (K,) complex points."""
    out = np.empty(len(boxes))
    for k in range(len(boxes)):
        x, y = points[k].real - boxes[k, 0], points[k].imag - boxes[k, 1]
        out[k] = _bilinear(values, starts[k], boxes[k, 2], boxes[k, 3], x, y)
    return out


@kernel
def resample_maps(
    values: Array,
    boxes: Array,
    starts: Array,
    new_boxes: Array,
    new_starts: Array,
    scale: complex,
    shift: complex,
) -> Array:
    """The maps in new windows, whose pixel z is `scale * z + shift` in the old frame."""
    out = np.empty(new_starts[-1], float32)
    for k in range(len(boxes)):
        left, top, width, height = new_boxes[k]
        for y in range(height):
            row = scale * complex(left, top + y) + shift - complex(boxes[k, 0], boxes[k, 1])
            for x in range(width):
                u, v = row.real + x * scale.real, row.imag + x * scale.imag
                value = _bilinear(values, starts[k], boxes[k, 2], boxes[k, 3], u, v)
                out[uint64(new_starts[k] + y * width + x)] = value
    return out


@kernel
def _bilinear(values: Array, start: int, width: int, height: int, x: float, y: float) -> float:
    """Maps are extended at their edges, and are at least 2 x 2."""
    x, y = min(max(x, 0.0), width - 1.001), min(max(y, 0.0), height - 1.001)
    left, top = min(max(int(x), 0), width - 2), min(max(int(y), 0), height - 2)
    at = start + top * width + left
    upper, lower = values[uint64(at)], values[uint64(at + width)]
    upper += (x - left) * (values[uint64(at + 1)] - upper)
    lower += (x - left) * (values[uint64(at + width + 1)] - lower)
    return float(upper + (y - top) * (lower - upper))
