"""What a model remembers of its labels: every id, many shapes and a bounded set of crops."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .pixels.pyramid import Pyramid
from .runtime import Array

Id = str | int

MOST_SHAPES = 256
MOST_CROPS = 128
NEWEST = 16  # always among those kept, since the next image tends to resemble the last


class Label(NamedTuple):
    id: Id
    shape: Array  # (K,) complex, image pixels; NaN where missing
    placed: Array  # (K,) bool
    size: complex = 0  # the image's width + i height
    crop: Pyramid | None = None
    off_centre: complex = 0  # pixels; measured with the crop, if the object is symmetric


@dataclass(frozen=True)
class Memory:
    ids: tuple[Id, ...] = ()
    labels: tuple[Label, ...] = ()  # oldest first

    def without(self, ids: Iterable[Id]) -> Memory:
        gone = set(ids)
        return Memory(
            tuple(id for id in self.ids if id not in gone),
            tuple(label for label in self.labels if label.id not in gone),
        )


def keep(labels: Sequence[Label], count: int) -> set[Id]:
    """The ids of the newest labels, and of a fair sample of the others."""
    ids = [label.id for label in labels]
    if len(ids) <= count:
        return set(ids)
    # Ranking by a hash draws the same sample whether labels come at once or one by one.
    older = sorted(ids[:-NEWEST], key=lambda id: hashlib.blake2s(ascii(id).encode()).digest())
    return {*older[: count - NEWEST], *ids[-NEWEST:]}
