"""The loops of a warp. Each works a row at a time, in steps that the compiler can vectorise."""

from typing import Any

import numpy as np

from ..engine.runtime import Array, kernel

f32, u32, u64 = np.float32, np.uint32, np.uint64


@kernel
def steepest(bend: Array) -> float:
    """A bound on how much the bend changes from one node to the next, in any direction."""
    most = 0.0
    for row in range(bend.shape[0] - 1):
        for column in range(bend.shape[1] - 1):
            total = 0.0
            for axis in range(2):
                here = bend[row, column, axis]
                total += (bend[row + 1, column, axis] - here) ** 2
                total += (bend[row, column + 1, axis] - here) ** 2
            most = max(most, total)
    return float(np.sqrt(most))


@kernel
def unbend(targets: Array, bend: Array, step: int) -> Array:
    """For each target, the p with p + bend(p) = target."""
    found = targets.copy()
    rows, columns = bend.shape[:2]
    for i in range(len(targets)):
        for _ in range(100 if np.isfinite(targets[i, 0] + targets[i, 1]) else 0):
            u = min(max(found[i, 0] / step, 0), columns - 1 - 1e-9)
            v = min(max(found[i, 1] / step, 0), rows - 1 - 1e-9)
            column, row = int(u), int(v)
            u, v, moved = u - column, v - row, 0.0
            for axis in range(2):
                top = (1 - u) * bend[row, column, axis] + u * bend[row, column + 1, axis]
                low = (1 - u) * bend[row + 1, column, axis] + u * bend[row + 1, column + 1, axis]
                better = targets[i, axis] - ((1 - v) * top + v * low)
                moved += abs(better - found[i, axis])
                found[i, axis] = better
            if moved < 1e-5:
                break
    return found


@kernel
def node_sources(matrix: Array, bend: Array, step: int) -> Array:
    """The place in the source that each node of the bend's grid shows."""
    (a, b, right), (c, d, down) = matrix[0], matrix[1]
    sources = np.empty_like(bend)
    for row in range(bend.shape[0]):
        for column in range(bend.shape[1]):
            x = (column * step + bend[row, column, 0] - right) / (a * d - b * c)
            y = (row * step + bend[row, column, 1] - down) / (a * d - b * c)
            sources[row, column, 0], sources[row, column, 1] = d * x - b * y, a * y - c * x
    return sources


@kernel
def _locate(
    sources: Array, step: int, y: int, width: int, height: int, at: Array, xs: Array, ys: Array
) -> None:
    """For row `y`: each top-left source pixel in `at`, and the fractions past it in `xs`, `ys`."""
    row, v = y // step, y % step / step
    for column in range((len(at) + step - 1) // step):
        start = column * step
        for axis, line in ((0, xs[start : start + step]), (1, ys[start : start + step])):
            left = (1 - v) * sources[row, column, axis] + v * sources[row + 1, column, axis]
            right = (1 - v) * sources[row, column + 1, axis] + v * sources[
                row + 1, column + 1, axis
            ]
            first, slope = f32(left), f32((right - left) / step)
            for i in range(len(line)):
                line[i] = first + slope * f32(np.int32(i))
    for i in range(len(at)):
        x, y_ = min(max(xs[i], f32(0)), f32(width - 1)), min(max(ys[i], f32(0)), f32(height - 1))
        left_, top = min(np.floor(x), f32(width - 2)), min(np.floor(y_), f32(height - 2))
        at[i] = u32(np.int32(top)) * u32(width) + u32(np.int32(left_))
        xs[i], ys[i] = x - left_, y_ - top


@kernel
def warp_values(
    flat: Array, width: int, height: int, sources: Array, step: int, rounding: float, out: Array
) -> None:
    count, channels = out.shape[1], u64(out.shape[2])
    at, xs, ys = np.empty(count, u32), np.empty(count, f32), np.empty(count, f32)
    below = u64(width) * channels
    for y in range(len(out)):
        _locate(sources, step, y, width, height, at, xs, ys)
        for channel in range(out.shape[2]):
            for i in range(count):
                first, u, v = u64(at[i]) * channels + u64(channel), float(xs[i]), float(ys[i])
                top = (1 - u) * flat[first] + u * flat[first + channels]
                low = (1 - u) * flat[first + below] + u * flat[first + below + channels]
                value = (1 - v) * top + v * low
                out[y, i, channel] = np.floor(value + rounding) if rounding else value


@kernel
def _mix(corners: Any, shift: int, u: float, v: float) -> Any:
    """Interpolate the channel that is `shift` bits into each of four pixels."""
    a, b = f32(np.uint8(corners[0] >> u32(shift))), f32(np.uint8(corners[1] >> u32(shift)))
    c, d = f32(np.uint8(corners[2] >> u32(shift))), f32(np.uint8(corners[3] >> u32(shift)))
    upper, lower = a + u * (b - a), c + u * (d - c)
    return np.uint8(np.int32(upper + v * (lower - upper) + f32(0.5)))


@kernel
def warp_bytes(
    pairs: Array, width: int, height: int, sources: Array, step: int, out: Array
) -> None:
    """As `warp_values`, for 8-bit grey or colour, with two reads a pixel in place of twelve."""
    count, channels = out.shape[1], out.shape[2]
    at, xs, ys = np.empty(count, u32), np.empty(count, f32), np.empty(count, f32)
    top, low = np.empty(2 * count, u32), np.empty(2 * count, u32)  # twice as many fit a vector
    tops, lows = top.view(pairs.dtype), low.view(pairs.dtype)
    # Two colour pixels fill six bytes of a word. The lower one is read two bytes early, so that
    # it never passes the image's end.
    below = pairs[width if channels == 1 else 3 * width - 2 :]
    for y in range(len(out)):
        _locate(sources, step, y, width, height, at, xs, ys)
        for i in range(count):
            at[i] *= u32(channels)
        for i in range(count):
            first = at[i]
            tops[i], lows[i] = pairs[first], below[first]
        line = out[y].reshape(-1)
        if channels == 1:
            for i in range(count):
                a, c = u32(tops[i]), u32(lows[i])
                line[i] = _mix((a, u32(a >> 8), c, u32(c >> 8)), 0, xs[i], ys[i])
        else:
            for i in range(count):
                a, b, c, d = top[2 * i], top[2 * i + 1], low[2 * i], low[2 * i + 1]
                u, v = xs[i], ys[i]
                corners = a, u32(a >> 24 | b << 8), u32(c >> 16 | d << 16), u32(d >> 8)
                line[3 * i] = _mix(corners, 0, u, v)
                line[3 * i + 1] = _mix(corners, 8, u, v)
                line[3 * i + 2] = _mix(corners, 16, u, v)
