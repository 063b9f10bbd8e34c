"""A wider, coarser template, for landmarks that cover a small part of the picture.

Many places look like one eye at a template's resolution, but few like the face around it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..pixels.frames import View
from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose
from .looks import MARGIN, Looks
from .template import Template

ZOOM = 4  # shape units to one of the wide template's
EXTENT = 1.4  # of its units, each way
LEAST_CLARITY = 0.45  # of the close template's; an object on changing scenery has about 0.2
WEIGHT = 0.5  # against the forests' mean log response


@dataclass(frozen=True)
class Surroundings:
    template: Template

    @classmethod
    def learn(
        cls, views: Sequence[View], close: Looks, rng: np.random.Generator
    ) -> Surroundings | None:
        """None if the labels show that what lies around the landmarks keeps changing."""
        wider = [view._replace(pose=view.pose @ Pose(ZOOM, 0)) for view in views]
        looks = Looks.cut(EXTENT * np.array([-1 - 1j, 1 + 1j]), wider, rng)
        if looks.clarity() < LEAST_CLARITY * close.clarity():
            return None
        return cls(looks.template())

    def scan(self, pyramid: Pyramid, scale: complex, corners: Array) -> tuple[Array, Array]:
        """As `Template.scan`. The landmarks may lie at the very edge."""
        return self.template.scan(pyramid, scale * ZOOM, corners, overhang=EXTENT + MARGIN)

    def score(self, pyramid: Pyramid, pose: Pose) -> float:
        return WEIGHT * self.template.match(pyramid, pose @ Pose(ZOOM, 0))
