"""How far to one side of a symmetric object its label lies.

People click a little to one side, and some tools count pixels from 1. In a mirror image that
offset points the other way, so the two sightings of a label would contradict each other.
"""

import numpy as np

from .pixels.channels import CONTRAST, MAGNITUDE, NORMALISED
from .pixels.frames import Frame
from .pixels.pyramid import Pyramid
from .runtime import Array
from .shape import Pose

RESOLUTION = 54  # pixels per shape unit
PATCH = 8  # pixels each way from a landmark
LAGS = range(-6, 7)  # pixels between the two sides: twice the offset
FARTHEST = 3.0  # shape units from the centre


def off_centre(pyramid: Pyramid, shape: Array, mirror_order: Array, size: float) -> complex:
    """In pixels, from where each landmark's patch best mirrors its partner's. 0 if unclear."""
    paired = np.isfinite(shape + shape[mirror_order])
    centre = shape[paired].sum() / max(1, paired.sum())
    centred = np.where(paired, shape - centre, 0)
    axis = np.exp(0.5j * np.angle(centred @ centred[mirror_order]))
    pose = Pose(1j * axis * size, centre)  # x runs across the axis
    points = centred / pose.scale
    paired &= np.maximum(abs(points), abs(points[mirror_order])) < FARTHEST
    if not paired.any():
        return 0

    frame = Frame.around(points[paired], RESOLUTION, PATCH + 1)
    planes = frame.cut(pyramid, pose, NORMALISED)[[MAGNITUDE, CONTRAST]]
    rows, columns = np.mgrid[-PATCH : PATCH + 1 : 2, -PATCH : PATCH + 1]

    def patches(points: Array) -> Array:
        at = frame.to_pixels(points[paired]).round()[:, None, None]
        values = planes[:, at.imag.astype(int) + rows, at.real.astype(int) + columns]
        return np.reshape(values, (-1, 2 * PATCH + 1)).T.astype(float)

    own, mirrored = patches(points), patches(points[mirror_order])[::-1]
    gaps = (own**2).sum(1)[:, None] + (mirrored**2).sum(1) - 2 * own @ mirrored.T  # of columns
    costs = np.array([gaps.diagonal(lag).mean() for lag in LAGS])
    best = int(costs.argmin())
    if not 0 < best < len(LAGS) - 1:
        return 0
    before, least, after = costs[best - 1 : best + 2]
    lag = LAGS[best] + (before - after) / (2 * (before - 2 * least + after))
    return complex(pose.scale * lag / (2 * RESOLUTION))


def usual_offset(offsets: Array) -> complex:
    """From each label's complex offset. A few labels are half their own scatter, so count less."""
    if not len(offsets):
        return 0
    median = complex(np.median(offsets.real), np.median(offsets.imag))
    return median * len(offsets) / (len(offsets) + 1)
