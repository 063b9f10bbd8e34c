"""Changes that move no landmark: occluders, blur, light and noise."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.runtime import Array, kernel
from ..images import Pixels
from ..labels import Points
from .recipe import Recipe

f32 = np.float32
_GRAIN = 1 << 17  # normal deviates that every copy's noise is cut from


def occlude(
    pixels: Pixels, points: Points, size: float, rng: np.random.Generator
) -> tuple[list[int], NDArray[np.bool_]]:
    """Lay a patch over part of the object. Returns its box, and which points it covers."""
    height, width = pixels.shape[:2]
    seen = points[np.isfinite(points[..., 0])]
    centre = seen[rng.integers(len(seen))] + rng.uniform(-0.1, 0.1, 2) * size
    half = rng.uniform(0.05, 0.2, 2) * size
    corners = np.clip([centre - half, centre + half + 1], 0, (width, height)).astype(int)
    (left, top), (right, bottom) = corners.tolist()
    # One pixel's colour suits any bit depth, and cannot be mistaken for a second object.
    pixels[top:bottom, left:right] = pixels[rng.integers(height), rng.integers(width)].copy()
    covered = ((points >= corners[0] - 0.5) & (points < corners[1] - 0.5)).all(axis=-1)
    return [left, top, right - left, bottom - top], covered


def restyle(
    pixels: Pixels, centre: Points, size: float, recipe: Recipe, rng: np.random.Generator
) -> tuple[Pixels, dict[str, Any]]:
    """Blur, relight and add noise to (H, W, C) `pixels`, and say by how much."""
    contrast, brightness, across, down = (rng.uniform(-1, 1, 4) * recipe.light).tolist()
    sigma = rng.uniform(0, recipe.blur * size) if rng.random() < 1 / 3 else 0.0
    noise = rng.uniform(0, recipe.noise)
    drawn = {
        "contrast": 2**contrast,
        "brightness": brightness / 2,
        "side_light": [2 * across, down],
        "blur_sigma": sigma,
        "noise": noise,
    }
    if not (recipe.light or sigma or noise):
        return pixels, drawn
    height, width, channels = pixels.shape
    # The image's own range, since a 12-bit camera fills little of a 16-bit file.
    sample = pixels[:: height // 32 + 1, :: width // 32 + 1].astype(float)
    dark, span, middle = sample.min(), np.ptp(sample), sample.mean()
    level = middle - (middle - dark) * 2**contrast + span * brightness / 2
    # Side light changes across the object, however small that is in the image.
    by_column = np.repeat(
        2 ** (2 * across * np.tanh(3 * (np.arange(width) - centre[0]) / size)), channels
    )
    by_row = 2 ** (contrast + down * np.tanh(3 * (np.arange(height) - centre[1]) / size))
    reach = int(3 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (sigma or 1)) ** 2)
    whole = pixels.dtype.kind in "iu"
    limits = np.iinfo(pixels.dtype) if whole else np.finfo(f32)
    # A float image that lies within 0..1 is expected to stay there.
    unit = not whole and sample.min() >= 0 and pixels.min() >= 0 and pixels.max() <= 1
    low, high = (0, 1) if unit else (limits.min, limits.max)
    high = f32(high) if float(f32(high)) <= high else np.nextafter(f32(high), f32(0))
    grain = _grain(2 * width * channels)
    out = np.empty_like(pixels)
    _restyle(
        pixels.reshape(height, -1),
        channels,
        (weights / weights.sum()).astype(f32),
        (f32(dark), f32(level), by_column.astype(f32), by_row.astype(f32)),
        (f32(noise * span), grain, rng.integers(len(grain) - width * channels, size=height)),
        (f32(low), high, whole),
        out.reshape(height, -1),
    )
    return out, drawn


@cache
def _normals() -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(_GRAIN, f32)


def _grain(length: int) -> NDArray[np.float32]:
    return _normals() if length <= _GRAIN else np.resize(_normals(), length)


@kernel
def _blur_row(rows: Array, y: int, channels: int, weights: Array, wide: Array, line: Array) -> None:
    reach, count = len(weights) // 2, len(line)
    margin = reach * channels
    middle = wide[margin : margin + count]
    middle[:] = 0
    for tap in range(len(weights)):
        row, weight = rows[min(max(y + tap - reach, 0), len(rows) - 1)], weights[tap]
        for i in range(count):
            middle[i] += weight * f32(row[i])
    for i in range(margin):
        wide[i] = middle[i % channels]
        wide[margin + count + i] = middle[count - channels + i % channels]
    line[:] = 0
    for tap in range(len(weights)):
        shifted, weight = wide[tap * channels :], weights[tap]
        for i in range(count):
            line[i] += weight * shifted[i]


@kernel
def _restyle(
    rows: Array, channels: int, weights: Array, light: Any, noise: Any, limits: Any, out: Array
) -> None:
    dark, level, by_column, by_row = light
    (strength, grain, starts), (low, high, whole) = noise, limits
    count = rows.shape[1]
    line, wide = np.empty(count, f32), np.empty(count + len(weights) * channels, f32)
    for y in range(len(rows)):
        if len(weights) > 1:
            _blur_row(rows, y, channels, weights, wide, line)
        else:
            row = rows[y]
            for i in range(count):
                line[i] = row[i]
        speckle, gain, target = grain[starts[y] :], by_row[y], out[y]
        for i in range(count):
            value = (line[i] - dark) * gain * by_column[i] + level + strength * speckle[i]
            value = min(max(value, low), high)
            target[i] = np.rint(value) if whole else value
