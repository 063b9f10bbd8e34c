"""Planes that tell rough from smooth, which the normalised gradients cannot: hair from skin."""

import numpy as np
from numpy import float32, int32

from ..runtime import Array, kernel
from .filters import blur, difference, to_byte

ROUGHNESS = 0  # the finest detail
RELATIVE_ROUGHNESS = 1  # over the brightness, so that it stays the same in shade
CORNERS = 2  # gradients that run in more than one direction
TEXTURES = 3

DETAIL_GAIN = 2.4
RELATIVE_GAIN = 240
DARKEST = 12  # grey levels added to the brightness, so that noise in the dark is not texture
STEPS_PER_DOUBLING = 42


@kernel
def fill_textures(grey: Array, width: int, work: Array, out: Array) -> None:
    """Fill (TEXTURES, N) `out` from a flat grey plane. `work` is (4, N) scratch space."""
    a, b, c, spare = work[0], work[1], work[2], work[3]
    blur(grey, width, 1, a, spare)
    for i in range(len(grey)):
        b[i] = abs(grey[i] - a[i])
    _spread(b, width, spare)
    for i in range(len(grey)):
        c[i] = b[i] * float32(RELATIVE_GAIN) / (a[i] + float32(DARKEST))
        b[i] *= float32(DETAIL_GAIN)
    _logarithm(b, out[ROUGHNESS])
    _logarithm(c, out[RELATIVE_ROUGHNESS])

    # The root of the structure tensor's smaller eigenvalue.
    difference(grey, 1, a)
    difference(grey, width, c)
    for i in range(len(grey)):
        a[i], b[i], c[i] = a[i] * a[i], a[i] * c[i], c[i] * c[i]
    for plane in (a, b, c):
        _spread(plane, width, spare)
    for i in range(len(grey)):
        middle, lean = float32(0.5) * (a[i] + c[i]), float32(0.5) * (a[i] - c[i])
        a[i] = np.sqrt(max(middle - np.sqrt(lean * lean + b[i] * b[i]), float32(0)))
    _logarithm(a, out[CORNERS])


@kernel
def _spread(plane: Array, width: int, spare: Array) -> None:
    for _ in range(2):
        blur(plane, width, 1, plane, spare)


@kernel
def _logarithm(values: Array, out: Array) -> None:
    """Close to log(1 + value): a float's bits rise evenly with each doubling. Spoils `values`."""
    for i in range(len(values)):
        values[i] += float32(1)
    bits = values.view(int32)
    for i in range(len(values)):
        out[i] = to_byte(
            float32(int32(bits[i] - (127 << 23))) * float32(STEPS_PER_DOUBLING / 2**23)
        )
