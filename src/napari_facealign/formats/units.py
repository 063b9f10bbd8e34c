"""Between pixels and the axes of a format, given each image's size."""

from dataclasses import replace

import numpy as np

from ..labels import Axes, Instance, Points
from .common import box_of

Size = tuple[int, int]


def to_pixels(instance: Instance, axes: Axes, size: Size) -> None:
    """Change `instance` in place, because a reader's result can fill much of the memory."""
    if axes is Axes.Y_UP:
        instance.points = _flip(instance.points, size)
        instance.curves = tuple(_flip(curve, size) for curve in instance.curves)
    elif axes is Axes.RELATIVE:
        instance.points = instance.points * size
        if instance.box is not None:
            instance.box = tuple(np.multiply(instance.box, size * 2).tolist())


def from_pixels(instance: Instance, axes: Axes, size: Size) -> Instance:
    if axes is Axes.RELATIVE:
        box = tuple(np.divide(box_of(instance, size), size * 2).tolist())
        return replace(instance, points=instance.points / size, box=box)
    flipped = replace(instance)
    to_pixels(flipped, axes, size)  # a flip undoes itself
    return flipped


def _flip(points: Points, size: Size) -> Points:
    """H - y, as ml-morph, StereoMorph and Colormesh read tpsDig's files."""
    flipped = points.copy()
    flipped[:, 1] = size[1] - points[:, 1]
    return flipped
