"""Where, how large and which way up the objects have been."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..lesson import Lesson
from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose

SIZE_STEP = 0.18  # in log size
SIZE_DOUBT = 0.3  # searched beyond the sizes seen, over the root of the number of labels
UNUSUAL_SIZE_STEPS = 3  # further, each way
TURN_STEPS = 24  # in a full turn
TURN_DOUBT = 0.7  # steps searched beyond the rotations seen, over the root of the number of labels
SMALLEST_SIZE = 3.0  # pixels

# A Student's t prior on log size, the rotation's cosine and sine, x / width and y / height.
DOUBT = np.array([0.3, 0.5, 0.5, 0.2, 0.2])  # over the root of the number of labels
LEAST_DOUBT = 0.03
FREEDOM = 4
WEIGHT = 0.02  # against the forests' mean log response
MOST_COST = 0.12  # of any one of the five, so that a clear match in a new pose still wins
REFLECTION_COST = 0.15  # until a good share of the labels are mirror images


@dataclass(frozen=True)
class PosePrior:
    scales: Array  # (N,) complex
    places: Array  # (N,) complex: x / width, y / height
    diagonals: Array  # (N,) of the images
    labels: int
    reflected: float | None  # share of the objects that were mirror images; None if symmetric

    @classmethod
    def learn(cls, lesson: Lesson) -> PosePrior:
        scales, shifts = lesson.poses
        places = _place(shifts, lesson.sizes.real, lesson.sizes.imag)
        labels = int(lesson.sources.max()) + 1
        return cls(scales, places, abs(lesson.sizes), labels, lesson.reflected)

    def to_search(self, pyramid: Pyramid, *, unusual: bool) -> tuple[Array, Array]:
        """Complex scales, likeliest first, and whether each is for the mirror image."""
        seen = self._described[:, 0]
        margin = (SIZE_DOUBT + 2 * seen.std()) / np.sqrt(self.labels)
        low, high = seen.min() - margin, seen.max() + margin
        count = int(np.ceil((high - low) / SIZE_STEP))
        other = round(self._size_otherwise(pyramid.diagonal) / SIZE_STEP)
        steps = np.arange(min(-UNUSUAL_SIZE_STEPS, other), count + max(UNUSUAL_SIZE_STEPS, other))
        usual = steps.clip(0, count - 1)  # these may lie close together, but the others must not
        logs = low + (usual + 0.5) * (high - low) / count + (steps - usual) * SIZE_STEP
        sizes = np.exp(logs) * self._unit(pyramid.diagonal)
        middle = np.angle(np.sum(self.scales / abs(self.scales)))
        turns = np.exp(1j * (middle + np.arange(TURN_STEPS) * 2 * np.pi / TURN_STEPS))
        turn_gaps = abs(np.angle(turns[:, None] / self.scales)).min(1) * TURN_STEPS / (2 * np.pi)
        shares = [1.0] if self.reflected is None else [1 - self.reflected, self.reflected]

        # Each grid is (sides, sizes, turns).
        flipped, size, turn = np.indices((len(shares), len(sizes), TURN_STEPS))
        scales = np.maximum(sizes, SMALLEST_SIZE)[size] * turns[turn]
        surprises = np.sum(
            [
                np.take(shares, flipped) == 0,
                (steps != usual)[size],
                turn_gaps[turn] > min(1.01, 0.5 + TURN_DOUBT / np.sqrt(self.labels)),
            ],
            axis=0,
        )
        wanted = surprises > 0 if unusual else surprises == 0
        costs = self._costs(self._describe(scales[wanted], 0 * scales[wanted], pyramid.diagonal))
        order = np.argsort(costs[:, :3].sum(1) + surprises[wanted], kind="stable")
        return scales[wanted][order], flipped[wanted][order] == 1

    def score(self, pyramid: Pyramid, pose: Pose, *, anywhere: bool = False) -> Array:
        """The weighted log prior of a pose, at most 0. Its fields may be arrays."""
        place = _place(pose.shift, pyramid.width, pyramid.height)
        costs = self._costs(self._describe(pose.scale, place, pyramid.diagonal))
        cost = np.minimum(costs[..., : 3 if anywhere else 5], MOST_COST).sum(-1)
        if self.reflected is not None:
            share = self.reflected if pyramid.flipped else 1 - self.reflected
            cost += REFLECTION_COST * max(0, 1 - 4 * share)
        return np.asarray(-cost)

    def _costs(self, described: Array) -> Array:
        mean, variance = self._moments
        distance = (described - mean) ** 2 / variance
        return np.asarray(WEIGHT * (FREEDOM + 1) / 2 * np.log1p(distance / FREEDOM))

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        seen = self._described
        return seen.mean(0), seen.var(0) + DOUBT**2 / self.labels + LEAST_DOUBT**2

    @cached_property
    def _relative(self) -> bool:
        """Whether size varies less as a share of the image than in pixels."""
        logs = np.log(abs(self.scales))
        return bool(np.std(logs - np.log(self.diagonals)) <= np.std(logs) + 1e-6)

    @cached_property
    def _described(self) -> Array:
        return self._describe(self.scales, self.places, self.diagonals)

    def _size_otherwise(self, diagonal: float) -> float:
        """How far off the log size is if `_relative` is wrong about an image of a new size."""
        beyond = np.log(diagonal / np.clip(diagonal, self.diagonals.min(), self.diagonals.max()))
        return float(-beyond if self._relative else beyond)

    def _unit(self, diagonal: Any) -> Any:
        return diagonal if self._relative else 1.0

    def _describe(self, scale: Any, place: Any, diagonal: Any) -> Array:
        turn, size = scale / abs(scale), np.log(abs(scale) / self._unit(diagonal))
        return np.array([size, turn.real, turn.imag, place.real, place.imag]).T


def _place(shift: Any, width: Any, height: Any) -> Any:
    return shift.real / width + 1j * shift.imag / height
