"""Bring decoded pixels into the one form that the rest of the package sees."""

import numpy as np

from .info import Pixels

ORIENTATION_TAG = 274


def displayed_size(width: int, height: int, orientation: object) -> tuple[int, int]:
    return (height, width) if orientation in (5, 6, 7, 8) else (width, height)


def upright(pixels: Pixels, orientation: object) -> Pixels:
    """Apply an EXIF or TIFF orientation. Any value outside 2..8 leaves the pixels alone."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


def flatten_alpha(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lay (H, W, C) pixels over mid grey, on which both black and white drawings show."""
    full = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
    # A channel that is the same everywhere is padding, whatever its value.
    if alpha.min() == alpha.max():
        return colour
    clear = alpha < full
    weight = (alpha[clear] / np.float32(full))[:, None]
    blend = colour[clear] * weight + (1 - weight) * (full / 2)
    colour = colour.copy()
    colour[clear] = blend if full == 1 else blend.round()
    return colour


def standard(pixels: Pixels) -> Pixels:
    """Contiguous, finite, in native byte order, and (H, W) or (H, W, 3)."""
    if pixels.dtype.kind == "b":
        pixels = pixels.astype(np.uint8) * np.uint8(255)
    elif pixels.dtype.kind not in "iuf":
        raise ValueError(f"its pixels are {pixels.dtype}, which is not a brightness")
    elif pixels.dtype.kind == "f":
        pixels = _finite(pixels.astype(np.promote_types(pixels.dtype, np.float32), copy=False))
    if pixels.ndim == 3 and pixels.shape[2] != 3:
        pixels = _mix_channels(pixels)
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def _finite(pixels: Pixels) -> Pixels:
    valid = np.isfinite(pixels)
    if valid.all():
        return pixels
    darkest = pixels[valid].min() if valid.any() else 0
    return np.where(valid, pixels, darkest).astype(pixels.dtype, copy=False)


def _mix_channels(pixels: Pixels) -> Pixels:
    """Deal channels out to red, green and blue in turn, so that every one of them shows."""
    channels = pixels.shape[2]
    if channels == 1:
        return pixels[..., 0]
    colour = np.zeros((*pixels.shape[:2], 3), pixels.dtype)
    for band in range(min(channels, 3)):
        colour[..., band] = pixels[..., band::3].max(axis=2)
    return colour
