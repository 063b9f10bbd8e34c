"""The locator: templates, a prior on poses and, for faces, a ready-made detector."""

from dataclasses import dataclass

import numpy as np

from ..lesson import Lesson
from ..pixels.pyramid import Pyramid
from ..runtime import parallel_map
from ..shape import Pose
from .candidates import Candidates, Plausibility, Scan, Start
from .faces import FaceStart
from .looks import Looks
from .poses import PosePrior
from .surroundings import ZOOM, Surroundings
from .template import RESOLUTION, Template

FRAMES = 64
FEWEST_VIEWS_TO_RELEARN = 20  # or as many as the template had; a loaded model has no crops
MOST_SCANNED = 30e6  # frame pixels in the search of the usual poses; the least likely go first
MOST_SCANNED_AGAIN = 1e6  # and in each further search
MOST_CLOSE_LOOKS = 64  # at places whose surroundings match
SMALLEST_FACE = 0.7  # of the smallest usual size
CLICK_REACH = 2.0  # shape units


@dataclass(frozen=True)
class Locator:
    template: Template
    surroundings: Surroundings | None
    poses: PosePrior
    face_start: FaceStart

    @classmethod
    def learn(cls, lesson: Lesson, rng: np.random.Generator, previous: Locator | None) -> Locator:
        if previous and len(lesson.crops) < min(
            FEWEST_VIEWS_TO_RELEARN, len(previous.poses.scales)
        ):
            template, surroundings = previous.template, previous.surroundings
        else:
            views = lesson.views(rng, FRAMES)
            looks = Looks.cut(lesson.mean.points, views, rng)
            template = looks.template()
            surroundings = Surroundings.learn(views, looks, rng) if lesson.is_small_part else None
        face_start = previous.face_start if previous else FaceStart()
        fresh = lesson.new_views if previous else lesson.old_views + lesson.new_views
        face_start = face_start.taught(fresh, is_part=surroundings is not None)
        return cls(template, surroundings, PosePrior.learn(lesson), face_start)

    def sides(self, pyramid: Pyramid) -> list[Pyramid]:
        """The image, and its mirror image unless the object is symmetric."""
        return [pyramid] if self.poses.reflected is None else [pyramid, pyramid.mirrored()]

    def faces(self, pyramid: Pyramid) -> list[Start]:
        least = SMALLEST_FACE * abs(self.poses.to_search(pyramid, unusual=False)[0]).min()
        return [Start(pyramid, pose) for pose in self.face_start.poses(pyramid, least)]

    def surroundings_score(self, pyramid: Pyramid, pose: Pose) -> float:
        """How well what lies around a pose matches the labels', where that says anything."""
        return self.surroundings.score(pyramid, pose) if self.surroundings else 0.0

    def find(
        self,
        pyramid: Pyramid,
        prior: Plausibility,
        *,
        near: complex | None = None,
        unusual: bool = False,
        bare: bool = False,
    ) -> Candidates:
        """Scan for the poses that the labels have shown, or for all the `unusual` others.

        A `bare` scan, like one `near` a click, pays no heed to the surroundings.
        """
        sides = self.sides(pyramid)
        wide = self.surroundings if near is None and not bare else None
        scales, flipped = self.poses.to_search(pyramid, unusual=unusual)
        area = pyramid.width * pyramid.height / abs(scales * (ZOOM if wide else 1)) ** 2
        if near is not None:
            area = np.full(len(scales), (4 * CLICK_REACH) ** 2)
        costs = area * RESOLUTION**2
        is_retry = unusual or bare
        affordable = np.cumsum(costs) <= (MOST_SCANNED_AGAIN if is_retry else MOST_SCANNED)
        affordable[:1] |= not is_retry

        def scan(index: int) -> Scan:
            side, scale = sides[int(flipped[index])], scales[index]
            if near is None:
                corners = np.array([0, pyramid.width]) + 1j * np.array([[0], [pyramid.height]])
            else:
                corners = side.reflect(np.array(near)) + 2 * CLICK_REACH * scale * np.array(
                    [-1 - 1j, 1 + 1j]
                )
            scores, shifts = (wide or self.template).scan(side, scale, corners)
            return scores, scale, shifts, side.flipped

        found = Candidates.of(pyramid, parallel_map(scan, range(affordable.sum())))
        if wide:
            likeliest = np.argsort(-found.weighed(prior).scores)[:MOST_CLOSE_LOOKS]
            closer = [self._look_closer(found, index) for index in likeliest]
            found = Candidates.of(pyramid, closer)
        return found.weighed(prior)

    def _look_closer(self, found: Candidates, index: int) -> Scan:
        side, pose = found.start(index)
        scores, shifts = self.template.around(side, pose, slack=ZOOM)
        return scores + found.scores[index], pose.scale, shifts, side.flipped
