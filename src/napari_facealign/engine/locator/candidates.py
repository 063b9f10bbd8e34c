"""Poses at which the object may lie."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose

SAME_POSE = 0.35  # RMS distance between the mean shape in two poses, over its size

Plausibility = Callable[[Pyramid, Pose], Array]
Scan = tuple[Array, complex, Array, bool]  # scores and shifts at one scale, flipped or not


class Start(NamedTuple):
    pyramid: Pyramid  # the image, or its mirror image
    pose: Pose


class Candidates(NamedTuple):
    """Each array is (C,). Flipped candidates are in the pixels of the mirror image."""

    pyramid: Pyramid
    scores: Array
    scales: Array
    shifts: Array
    flipped: Array

    @classmethod
    def of(cls, pyramid: Pyramid, scans: Iterable[Scan]) -> Candidates:
        none = (np.zeros(0), np.zeros(0, complex), np.zeros(0, complex), np.zeros(0, bool))
        parts = (
            (scores, np.full(len(scores), scale), shifts, np.full(len(scores), flipped))
            for scores, scale, shifts, flipped in scans
        )
        return cls(pyramid, *map(np.concatenate, zip(none, *parts, strict=True)))

    def start(self, index: int) -> Start:
        side = self.pyramid.mirrored() if self.flipped[index] else self.pyramid
        return Start(side, Pose(complex(self.scales[index]), complex(self.shifts[index])))

    def weighed(self, prior: Plausibility) -> Candidates:
        scores = self.scores.copy()
        for side in (self.pyramid, self.pyramid.mirrored()):
            if (own := self.flipped == side.flipped).any():
                scores[own] += prior(side, Pose(self.scales[own], self.shifts[own]))
        return self._replace(scores=scores)

    def best(self, count: int, gap: float = np.inf) -> list[Start]:
        """The best poses that differ from each other and score within `gap` of the first."""
        scores = self.scores.copy()
        chosen: list[Start] = []
        least = scores.max(initial=-np.inf) - gap
        while len(chosen) < count and scores.max(initial=-np.inf) > least:
            index = int(np.argmax(scores))
            chosen.append(self.start(index))
            pose = chosen[-1].pose
            distance = np.hypot(abs(self.scales - pose.scale), abs(self.shifts - pose.shift))
            scores[
                (distance < SAME_POSE * pose.size) & (self.flipped == self.flipped[index])
            ] = -np.inf
        return chosen
