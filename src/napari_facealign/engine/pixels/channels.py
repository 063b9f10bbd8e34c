"""Feature planes of a frame, as uint8: gradients, contrast, brightness, colour and texture.

Saved models refer to planes by number, so a new kind goes at the end.
"""

import numpy as np
from numpy import float32, uint16

from ..runtime import Array, kernel
from .filters import difference, local_mean, pool, to_byte
from .texture import TEXTURES, fill_textures

ORIENTATIONS = 8  # planes 0 to 7: gradient directions round the full circle
MAGNITUDE = 8
CONTRAST = 9  # grey minus its local mean
NORMALISED = 10  # the planes before this one do not change with exposure
GREY = 10
REDNESS = 11
BLUENESS = 12
ZERO = 13  # always 0, so that a difference with it tests one value alone
BASIC = 14  # the planes so far
AXES = 4  # the next planes: edges of each slant, whichever side is the brighter
CHANNELS = BASIC + AXES + TEXTURES

ORIENTATION_GAIN = 110
MAGNITUDE_GAIN = 80
CONTRAST_GAIN = 50
MIDDLE = 128
NOISE_FLOOR = 1.0  # grey levels of gradient that count as flat,
FLAT_SHARE = 0.25  # plus this share of the frame's mean gradient


@kernel
def fill_channels(frame: Array, tone: float, out: Array) -> None:
    """Turn a float32 (1 or 3, H, W) frame into `out`, (NORMALISED, BASIC or CHANNELS, H, W).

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

    difference(grey, 1, dx)
    difference(grey, width, dy)
    for y in range(height):
        dx[y * width] = dx[y * width + width - 1] = 0
    total = float32(0)
    for i in range(size):
        magnitude[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
        total += magnitude[i]
    floor = float32(NOISE_FLOOR + FLAT_SHARE * total / size)
    local_mean(magnitude, width, local, spare)
    for i in range(size):
        local[i] = float32(1) / (local[i] + floor)
    for plane in (dx, dy, magnitude):
        for i in range(size):
            plane[i] *= local[i]

    raw, sums = np.empty(size, uint16), np.empty(size, uint16)
    for channel in range(ORIENTATIONS):
        _oriented(dx, dy, magnitude, channel, raw)
        pool(raw, width, sums, planes[channel])
    for i in range(size):
        raw[i] = to_byte(magnitude[i] * float32(MAGNITUDE_GAIN))
    pool(raw, width, sums, planes[MAGNITUDE])
    local_mean(grey, width, dx, spare)
    contrast = planes[CONTRAST]
    for i in range(size):
        contrast[i] = to_byte(
            float32(MIDDLE) + float32(CONTRAST_GAIN) * (grey[i] - dx[i]) * local[i]
        )
    if len(planes) == NORMALISED:
        return

    for i in range(size):
        raw[i] = to_byte(grey[i])
    pool(raw, width, sums, planes[GREY])
    for channel, colour in ((REDNESS, red), (BLUENESS, blue)):
        for i in range(size):
            raw[i] = to_byte(float32(MIDDLE) + float32(0.7) * (colour[i] - green[i]))
        pool(raw, width, sums, planes[channel])
    planes[ZERO, :] = 0
    if len(planes) == BASIC:
        return

    for axis in range(AXES):
        one, opposite, both = planes[axis], planes[axis + AXES], planes[BASIC + axis]
        for i in range(size):
            both[i] = min(uint16(one[i] + opposite[i]), uint16(255))
    fill_textures(grey, width, work[1:], planes[BASIC + AXES :])


@kernel
def _oriented(dx: Array, dy: Array, magnitude: Array, channel: int, out: Array) -> None:
    """The response to one direction, which falls to 0 at the neighbouring directions."""
    step = 2 * np.pi / ORIENTATIONS
    gain = ORIENTATION_GAIN / (1 - np.cos(step))
    cos, sin = float32(gain * np.cos(channel * step)), float32(gain * np.sin(channel * step))
    cutoff = float32(gain * np.cos(step))
    for i in range(len(out)):
        out[i] = to_byte(dx[i] * cos + dy[i] * sin - magnitude[i] * cutoff)
