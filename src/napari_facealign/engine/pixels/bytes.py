"""Bringing any image array to 8-bit grey or RGB."""

import numpy as np

from ...labels import FaceAlignError
from ..runtime import Array

PROBED_SIDE = 256  # the range is read from about this many rows and columns
CLIPPED_PERCENT = 0.1  # at each end, so that a hot pixel does not set the range
BAND_ROWS = 256  # converted at a time, to keep temporary arrays small


def check_image(image: object) -> Array:
    """The image as an (H, W, C) array of numbers."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise FaceAlignError(
            "An image must be an array of numbers, (height, width) or (height, width, channels), "
            f"but this one is {pixels.dtype} with shape {pixels.shape}."
        )
    return np.atleast_3d(pixels)


def to_bytes(image: object) -> Array:
    """Contiguous uint8, (H, W, 1) or (H, W, 3). Other types are stretched over their own range."""
    pixels = check_image(image)
    depth = pixels.shape[2]
    if depth == 4:
        pixels = pixels[..., :3]  # RGBA
    elif depth not in (1, 3):
        pixels = pixels.mean(axis=2, keepdims=True, dtype=np.float32)
    if pixels.dtype != np.uint8:
        pixels = _stretched(pixels)
    return np.require(pixels, requirements="C")


def _stretched(pixels: Array) -> Array:
    rows, columns = (max(1, side // PROBED_SIDE) for side in pixels.shape[:2])
    probe = pixels[::rows, ::columns].astype(float)
    probe = probe[np.isfinite(probe)]
    out = np.zeros(pixels.shape, np.uint8)
    if not probe.size:
        return out
    low, high = np.percentile(probe, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    if low == high:  # a small object on a flat ground
        low, high = probe.min(), probe.max()
    if low < high:
        for top in range(0, len(pixels), BAND_ROWS):
            band = np.fmin(np.fmax(pixels[top : top + BAND_ROWS], low), high)  # NaN becomes low
            out[top : top + BAND_ROWS] = (band - low) * (255 / (high - low)) + 0.5
    return out
