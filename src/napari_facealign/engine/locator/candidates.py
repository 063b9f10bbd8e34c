"""Poses at which the object may lie."""

from typing import NamedTuple

import numpy as np

from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose

SAME_POSE = 0.35  # RMS distance between the mean shape in two poses, over its size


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

    def best(self, count: int, gap: float = np.inf) -> list[Start]:
        """The best poses that differ from each other and score within `gap` of the first."""
        scores = self.scores.copy()
        chosen: list[Start] = []
        least = scores.max(initial=-np.inf) - gap
        while len(chosen) < count and scores.max(initial=-np.inf) > least:
            index = np.argmax(scores)
            pose = Pose(complex(self.scales[index]), complex(self.shifts[index]))
            chosen.append(
                Start(self.pyramid.mirrored() if self.flipped[index] else self.pyramid, pose)
            )
            distance = np.hypot(abs(self.scales - pose.scale), abs(self.shifts - pose.shift))
            scores[
                (distance < SAME_POSE * pose.size) & (self.flipped == self.flipped[index])
            ] = -np.inf
        return chosen
