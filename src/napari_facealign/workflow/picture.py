"""An image's pixels, with copies that are quick to put on screen."""

import numpy as np

from ..images import Pixels

_QUICK_PIXELS = 2_000_000  # an image of this size reaches the screen in a few milliseconds


class Picture:
    """`levels` are RGB, 8 or 16 bits deep, and each half as wide as the one before."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.size = (pixels.shape[1], pixels.shape[0])
        levels = [pixels if pixels.dtype == np.uint8 else _stretched(pixels)]
        while np.prod(shape := levels[-1].shape[:2]) > _QUICK_PIXELS and min(shape) > 1:
            levels.append(_halved(levels[-1]))
        self.levels = [np.dstack([level] * 3) if level.ndim == 2 else level for level in levels]


def _stretched(pixels: Pixels) -> Pixels:
    low, high = float(pixels.min()), float(pixels.max())
    values = np.subtract(pixels, low, dtype=np.result_type(pixels.dtype, np.float32))
    values *= 65535 / (high - low or 1)
    return np.asarray(values.round(out=values), np.uint16)


def _halved(pixels: Pixels) -> Pixels:
    height, width = (length // 2 * 2 for length in pixels.shape[:2])
    wide = np.uint16 if pixels.dtype == np.uint8 else np.uint32
    rows = np.add(pixels[0:height:2, :width], pixels[1:height:2, :width], dtype=wide)
    return np.asarray((rows[:, 0::2] + rows[:, 1::2] + 2) >> 2, pixels.dtype)
