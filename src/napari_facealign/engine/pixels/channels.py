"""Feature planes of a frame, as uint8: oriented gradients, contrast, brightness and colour.

Planes are filtered as flat arrays, which vectorises best. The left and right edges therefore
bleed into each other, inside the margin that every frame has.
"""

import numpy as np
from numpy import float32, int32, uint8, uint16

from ..runtime import Array, kernel

ORIENTATIONS = 8  # planes 0 to 7: gradient directions round the full circle
MAGNITUDE = 8
CONTRAST = 9  # grey minus its local mean
NORMALISED = 10  # the planes before this one do not change with exposure
GREY = 10
REDNESS = 11
BLUENESS = 12
ZERO = 13  # always 0, so that a difference with it tests one value alone
CHANNELS = 14

ORIENTATION_GAIN = 110
MAGNITUDE_GAIN = 80
CONTRAST_GAIN = 50
MIDDLE = 128
NOISE_FLOOR = 1.0  # grey levels of gradient that count as flat,
FLAT_SHARE = 0.25  # plus this share of the frame's mean gradient


@kernel
def fill_channels(frame: Array, tone: float, out: Array) -> None:
    """Turn a float32 (1 or 3, H, W) frame into `out`, (NORMALISED or CHANNELS, H, W).

    `tone` first brightens (above 0) or darkens the middle greys.
    """
    depth, height, width = frame.shape
    size = height * width
    colours, planes = frame.reshape(depth, size), out.reshape(len(out), size)
    red, green, blue = colours[0], colours[depth // 2], colours[depth - 1]
    work = np.empty((6, size), float32)
    grey, dx, dy, magnitude, local, spare = work[0], work[1], work[2], work[3], work[4], work[5]
    bend = float32(tone)
    for i in range(size):
        value = float32(0.299) * red[i] + float32(0.587) * green[i] + float32(0.114) * blue[i]
        grey[i] = value + bend * value * (float32(1) - value * float32(1 / 255))

    _difference(grey, 1, dx)
    _difference(grey, width, dy)
    for y in range(height):
        dx[y * width] = dx[y * width + width - 1] = 0
    total = float32(0)
    for i in range(size):
        magnitude[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
        total += magnitude[i]
    floor = float32(NOISE_FLOOR + FLAT_SHARE * total / size)
    _local_mean(magnitude, width, local, spare)
    for i in range(size):
        local[i] = float32(1) / (local[i] + floor)
    for plane in (dx, dy, magnitude):
        for i in range(size):
            plane[i] *= local[i]

    raw, sums = np.empty(size, uint16), np.empty(size, uint16)
    for channel in range(ORIENTATIONS):
        _oriented(dx, dy, magnitude, channel, raw)
        _pool(raw, width, sums, planes[channel])
    for i in range(size):
        raw[i] = _byte(magnitude[i] * float32(MAGNITUDE_GAIN))
    _pool(raw, width, sums, planes[MAGNITUDE])
    _local_mean(grey, width, dx, spare)
    contrast = planes[CONTRAST]
    for i in range(size):
        contrast[i] = _byte(float32(MIDDLE) + float32(CONTRAST_GAIN) * (grey[i] - dx[i]) * local[i])
    if len(planes) == NORMALISED:
        return

    for i in range(size):
        raw[i] = _byte(grey[i])
    _pool(raw, width, sums, planes[GREY])
    for channel, colour in ((REDNESS, red), (BLUENESS, blue)):
        for i in range(size):
            raw[i] = _byte(float32(MIDDLE) + float32(0.7) * (colour[i] - green[i]))
        _pool(raw, width, sums, planes[channel])
    planes[ZERO, :] = 0


@kernel
def _byte(value: float32) -> int32:
    return int32(min(max(value, float32(0)), float32(255)))


@kernel
def _oriented(dx: Array, dy: Array, magnitude: Array, channel: int, out: Array) -> None:
    """The response to one direction, which falls to 0 at the neighbouring directions."""
    step = 2 * np.pi / ORIENTATIONS
    gain = ORIENTATION_GAIN / (1 - np.cos(step))
    cos, sin = float32(gain * np.cos(channel * step)), float32(gain * np.sin(channel * step))
    cutoff = float32(gain * np.cos(step))
    for i in range(len(out)):
        out[i] = _byte(dx[i] * cos + dy[i] * sin - magnitude[i] * cutoff)


@kernel
def _difference(plane: Array, gap: int, out: Array) -> None:
    after, middle = plane[2 * gap :], out[gap:]
    for i in range(len(after)):
        middle[i] = after[i] - plane[i]
    for i in range(gap):
        out[i] = out[len(out) - 1 - i] = 0


@kernel
def _local_mean(plane: Array, width: int, out: Array, spare: Array) -> None:
    """A triangular filter 15 pixels wide."""
    source = plane
    for gap in (1, 2, 4):
        _smooth(source, gap, spare)
        _smooth(spare, gap * width, out)
        source = out


@kernel
def _smooth(plane: Array, gap: int, out: Array) -> None:
    here, after, middle = plane[gap:], plane[2 * gap :], out[gap:]
    for i in range(len(after)):
        middle[i] = float32(0.25) * (plane[i] + after[i]) + float32(0.5) * here[i]
    for i in range(min(gap, len(out))):
        out[i], out[len(out) - 1 - i] = plane[i], plane[len(out) - 1 - i]


@kernel
def _pool(raw: Array, width: int, sums: Array, out: Array) -> None:
    """Filter with [1 2 1] / 4 both ways, in integers."""
    here, below, middle = raw[width:], raw[2 * width :], sums[width:]
    for i in range(len(below)):
        middle[i] = raw[i] + 2 * here[i] + below[i]
    for i in range(width):
        sums[i], sums[len(raw) - 1 - i] = 4 * raw[i], 4 * raw[len(raw) - 1 - i]
    here, after, target = sums[1:], sums[2:], out[1:]
    for i in range(len(after)):
        target[i] = uint8(uint16(sums[i] + 2 * here[i] + after[i]) >> 4)
    out[0], out[-1] = out[1], out[-2]
