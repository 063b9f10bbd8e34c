"""One object's points, and a set of such objects."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from .schema import Schema

Points = NDArray[np.float64]


class State(IntEnum):
    """How a point came to be where it is. Projects store these numbers."""

    MISSING = 0
    PROPOSED = 1  # by a model, and not yet confirmed
    PLACED = 2  # by a person
    ACCEPTED = 3  # proposed, then confirmed without being moved
    OCCLUDED = 4  # placed by a person where the landmark cannot be seen


@dataclass(eq=False, slots=True)
class Instance:
    """The landmarks of one object in one image."""

    image: str  # a relative path with forward slashes
    points: Points  # (K, 2): x, y; NaN where missing
    states: NDArray[np.uint8]  # (K,) of State
    frame: int = 0
    curves: tuple[Points, ...] = ()  # outlines, each (n, 2)
    scale: float | None = None  # length per pixel
    subject: str | None = None


@dataclass(eq=False)
class Labels:
    """Instances that share a schema."""

    schema: Schema
    instances: list[Instance] = field(default_factory=list)
