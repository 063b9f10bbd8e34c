"""One resolution of the model: its frame, its mesh and its classifiers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..pixels.channels import BASIC
from ..pixels.frames import Frame
from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose
from .ascent import Climb, Matrix, ascend
from .haar import Corners
from .score import Classifiers, Scorer, evaluate, new_integral
from .settings import Settings
from .space import Space
from .warp import Mesh, interleaved

FRAME_SDS = 3.0  # of the shape model, that the frame leaves room for,
WIDEST = 1.2  # up to this many shape units,
FRAME_MARGIN = 4  # and this many pixels besides the features' reach

WEIGHT = 1.0  # of the score, against the shape prior
CURVATURE = 0.6  # of a landmark's log odds, per squared pixel


@dataclass(frozen=True)
class Level:
    space: Space
    settings: Settings
    resolution: int
    classifiers: Classifiers

    @cached_property
    def frame(self) -> Frame:
        model, margin = self.space.model, self.settings.reach + FRAME_MARGIN
        room = np.minimum(FRAME_SDS * model.sd, WIDEST) @ [1, 1j]
        return Frame.around(np.r_[model.mean - room, model.mean + room], self.resolution, margin)

    @cached_property
    def mesh(self) -> Mesh:
        model = self.space.model
        return Mesh.of(model.mean, model.seen, self.frame, self.settings.reach)

    @cached_property
    def scorer(self) -> Scorer:
        corners = Corners.of(self.classifiers.features, self.mesh, self.space.opposite)
        return Scorer(self.mesh, corners, self.classifiers)

    @cached_property
    def climb(self) -> Climb:
        resolution, size = float(self.resolution), 2 * len(self.space.opposite)
        tolerance, centre = self.settings.tolerance, np.zeros(size)
        if step := self.settings.plain_step * size / 2:
            rows = np.linalg.qr(self.space.basis.T)[0].T * np.sqrt(step) / resolution
            flat = Matrix(np.zeros(size), np.zeros((0, size)), 1.0)
            steps = flat._replace(rows=np.ascontiguousarray(rows))
            return Climb(resolution, 1.0, centre, flat, steps, tolerance, True)
        weight, precision = WEIGHT * self.settings.shrinkage, self.space.precision
        return Climb(resolution, weight, centre, precision, self.steps(1.0), tolerance, False)

    def steps(self, firmness: Array | float) -> Matrix:
        """The covariance of a fit whose coordinates are held this firmly, 1 being typical."""
        return self.space.precision.inverse(WEIGHT * CURVATURE * self.resolution**2 * firmness)

    def cut(self, pyramid: Pyramid, pose: Pose) -> Array:
        return interleaved(self.frame.cut(pyramid, pose, BASIC))

    def scores(self, pixels: Array, vector: Array) -> Array:
        """(P,) of the strong classifiers."""
        moves = vector * self.resolution
        return evaluate(self.scorer, pixels, moves, new_integral(self.mesh), np.zeros(0))

    def chances(self, scores: Array) -> Array:
        """(K,) that each landmark is in its place, as the classifiers see it."""
        chances = expit(2 * self.settings.shrinkage * scores)
        return np.broadcast_to(chances, self.space.opposite.shape)

    def ascend(
        self, pixels: Array, start: Array, most: int, centre: Array, steps: Matrix | None = None
    ) -> tuple[Array, Array, int]:
        """The prior pulls toward `centre`. `steps` may hold some coordinates where they start."""
        climb = self.climb._replace(centre=centre, steps=steps or self.climb.steps)
        return ascend(self.scorer, climb, self.space.constraint, pixels, start, most)
