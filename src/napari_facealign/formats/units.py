"""Between pixels and the axes of a format, given each image's size."""

from dataclasses import replace

import numpy as np

from ..labels import Axes, Instance, Points
from .common import box_of

Size = tuple[int, int]


def to_pixels(instance: Instance, axes: Axes, size: Size) -> None:
    """Change `instance` in place, because a reader's result can fill much of the memory."""
    if axes is Axes.Y_UP:
        instance.points = flipped(instance.points, size[1])
        instance.curves = tuple(flipped(curve, size[1]) for curve in instance.curves)
    elif axes is Axes.RELATIVE:
        instance.points = instance.points * size
        if instance.box is not None:
            instance.box = tuple(np.multiply(instance.box, size * 2).tolist())


def from_pixels(instance: Instance, axes: Axes, size: Size) -> Instance:
    if axes is Axes.RELATIVE:
        box = tuple(np.divide(box_of(instance, size), size * 2).tolist())
        return replace(instance, points=instance.points / size, box=box)
    copy = replace(instance)
    to_pixels(copy, axes, size)  # a flip undoes itself
    return copy


def flipped(points: Points, height: int) -> Points:
    """H - y, as ml-morph, StereoMorph and Colormesh read tpsDig's files."""
    result = points.copy()
    result[:, 1] = height - points[:, 1]
    return result
