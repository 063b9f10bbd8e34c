"""One object's points, and a set of such objects."""

from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .errors import FaceAlignError
from .schema import Schema

Points = NDArray[np.float64]


class State(IntEnum):
    """How a point came to be where it is. Projects store these numbers."""

    MISSING = 0
    PROPOSED = 1  # by a model, and not yet confirmed
    PLACED = 2  # by a person
    ACCEPTED = 3  # proposed, then confirmed without being moved
    OCCLUDED = 4  # placed by a person where the landmark cannot be seen


class Axes(Enum):
    """What a file's coordinates mean, until an image's size turns them into pixels."""

    PIXELS = auto()
    Y_UP = auto()  # pixels, with y counted from the bottom edge
    RELATIVE = auto()  # fractions of the width and height
    UNSTATED = auto()  # pixels, but the file does not say which way y runs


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
    confidence: NDArray[np.floating] | None = None  # (K,), where a model gave one
    score: float | None = None  # the model's one number for the whole instance
    identity: str | None = None  # a TPS ID, a DeepLabCut individual or a SLEAP track
    category: str = ""  # the kind of object, in files that hold several
    box: tuple[float, float, float, float] | None = None  # left, top, width, height


@dataclass(eq=False)
class Labels:
    """Instances that share a schema.

    A file can hold kinds of object with different landmarks. `categories` then has the schema
    of each kind, `schema` is the largest of them, and `only` picks one.
    """

    schema: Schema
    instances: list[Instance] = field(default_factory=list)
    folder: Path | None = None  # what the image paths are relative to
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)  # image: width, height
    categories: dict[str, Schema] = field(default_factory=dict)
    axes: Axes = Axes.PIXELS
    named: bool = True  # False where only its position tells which landmark a point is
    notes: list[str] = field(default_factory=list)  # what the reader had to assume or leave out

    def only(self, category: str) -> Labels:
        """The instances of one kind of object."""
        if category not in self.categories:
            known = ", ".join(map(repr, self.categories)) or "only one kind of object"
            raise FaceAlignError(f"There is no category {category!r}: the labels hold {known}.")
        schema = self.categories[category]
        kept = [instance for instance in self.instances if instance.category == category]
        return replace(self, schema=schema, instances=kept, categories={category: schema})

    def is_mixed(self) -> bool:
        """Whether some instances have other landmarks than `schema`."""
        return any(kind.landmarks != self.schema.landmarks for kind in self.categories.values())
