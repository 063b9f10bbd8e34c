"""The locator: a template, a prior on poses and, for faces, a ready-made detector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..lesson import Lesson
from ..pixels.pyramid import Pyramid
from ..runtime import Array, parallel_map
from ..shape import Pose
from .candidates import Candidates, Start
from .faces import FaceStart
from .poses import PosePrior
from .template import RESOLUTION, Template

FRAMES = 64
FEWEST_VIEWS_TO_RELEARN = 20  # or as many as the template had; a loaded model has no crops
MOST_SCANNED = 30e6  # frame pixels in the search of the usual poses; the least likely go first
MOST_SCANNED_UNUSUAL = 1e6
SMALLEST_FACE = 0.7  # of the smallest usual size
CLICK_REACH = 2.0  # shape units


@dataclass(frozen=True)
class Locator:
    template: Template
    poses: PosePrior
    face_start: FaceStart

    @classmethod
    def learn(cls, lesson: Lesson, rng: np.random.Generator, previous: Locator | None) -> Locator:
        if previous and len(lesson.crops) < min(
            FEWEST_VIEWS_TO_RELEARN, len(previous.poses.scales)
        ):
            template = previous.template
        else:
            template = Template.learn(lesson.mean.points, lesson.views(rng, FRAMES), rng)
        face_start = previous.face_start if previous else FaceStart()
        fresh = lesson.new_views if previous else lesson.old_views + lesson.new_views
        return cls(template, PosePrior.learn(lesson), face_start.taught(fresh))

    def sides(self, pyramid: Pyramid) -> list[Pyramid]:
        """The image, and its mirror image unless the object is symmetric."""
        return [pyramid] if self.poses.reflected is None else [pyramid, pyramid.mirrored()]

    def faces(self, pyramid: Pyramid) -> list[Start]:
        least = SMALLEST_FACE * abs(self.poses.to_search(pyramid, unusual=False)[0]).min()
        return [Start(pyramid, pose) for pose in self.face_start.poses(pyramid, least)]

    def find(
        self,
        pyramid: Pyramid,
        prior: Callable[[Pyramid, Pose], Array],
        *,
        near: complex | None = None,
        unusual: bool = False,
    ) -> Candidates:
        """Scan for the poses that the labels have shown, or for all the `unusual` others."""
        sides = self.sides(pyramid)
        scales, flipped = self.poses.to_search(pyramid, unusual=unusual)
        area = pyramid.width * pyramid.height / abs(scales) ** 2
        if near is not None:
            area = np.full(len(scales), (4 * CLICK_REACH) ** 2)
        costs = area * RESOLUTION**2
        affordable = np.cumsum(costs) <= (MOST_SCANNED_UNUSUAL if unusual else MOST_SCANNED)
        affordable[:1] |= not unusual

        def scan(index: int) -> tuple[Array, Array, Array, Array]:
            side, scale = sides[int(flipped[index])], scales[index]
            if near is None:
                corners = np.array([0, pyramid.width]) + 1j * np.array([[0], [pyramid.height]])
            else:
                corners = side.reflect(np.array(near)) + 2 * CLICK_REACH * scale * np.array(
                    [-1 - 1j, 1 + 1j]
                )
            scores, shifts = self.template.scan(side, scale, corners)
            return scores, np.full(len(scores), scale), shifts, np.full(len(scores), flipped[index])

        none = (np.zeros(0), np.zeros(0, complex), np.zeros(0, complex), np.zeros(0, bool))
        scans = parallel_map(scan, range(affordable.sum()))
        found = Candidates(pyramid, *map(np.concatenate, zip(none, *scans, strict=True)))
        for side in sides:
            own = found.flipped == side.flipped
            found.scores[own] += prior(side, Pose(found.scales[own], found.shifts[own]))
        return found
