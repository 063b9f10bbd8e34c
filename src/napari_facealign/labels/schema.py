"""The landmarks that every instance in a project has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import index

import numpy as np
from numpy.typing import NDArray

from .errors import FaceAlignError

MAX_LANDMARKS = 2000

Pairs = tuple[tuple[int, int], ...]


@dataclass(init=False)
class Schema:
    """Landmark names in order, with `edges` to draw and `mirror` pairs, both as indices."""

    landmarks: list[str]
    edges: Pairs
    mirror: Pairs

    def __init__(
        self,
        names: Iterable[str],
        edges: Iterable[Sequence[int]] = (),
        mirror: Iterable[Sequence[int]] = (),
    ) -> None:
        self.landmarks = [str(name) for name in names]
        if len(self) > MAX_LANDMARKS:
            raise FaceAlignError(f"{len(self)} landmarks is past the limit of {MAX_LANDMARKS}.")
        if repeated := _repeated(self.landmarks):
            raise FaceAlignError(f"The landmark name {repeated[0]!r} is used more than once.")
        self.edges = tuple(self._pair(pair, "edge") for pair in edges)
        self.mirror = tuple(self._pair(pair, "mirror pair") for pair in mirror)
        if repeated := _repeated(self.landmarks[i] for pair in self.mirror for i in set(pair)):
            raise FaceAlignError(f"The landmark {repeated[0]!r} is in more than one mirror pair.")

    @classmethod
    def numbered(cls, count: int) -> Schema:
        """Landmarks named 1, 2, 3 and so on."""
        return cls(str(number + 1) for number in range(count))

    def __len__(self) -> int:
        return len(self.landmarks)

    def mirror_order(self) -> NDArray[np.intp]:
        """(K,): the landmark whose slot each one takes when the image is flipped."""
        order = np.arange(len(self))
        for left, right in self.mirror:
            order[left], order[right] = right, left
        return order

    def _pair(self, pair: Sequence[int], kind: str) -> tuple[int, int]:
        try:
            first, second = map(index, pair)
        except TypeError, ValueError:
            raise FaceAlignError(f"The {kind} {pair!r} is not two landmark indices.") from None
        if not (0 <= first < len(self) and 0 <= second < len(self)):
            raise FaceAlignError(f"The {kind} {pair!r} points past the {len(self)} landmarks.")
        return first, second


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
