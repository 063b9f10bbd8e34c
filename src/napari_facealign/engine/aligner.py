"""What the search, the confidence and a fit need of either family, the ASM or BAM."""

from functools import cached_property
from typing import Any, Protocol

from .asm.inference import Posterior, Prior
from .pixels.pyramid import Pyramid
from .runtime import Array
from .shape import Pose


class Estimate(Protocol):
    """One explanation of an image. Its posterior is in the shape units of `pose`."""

    @property
    def pyramid(self) -> Pyramid: ...
    @property
    def pose(self) -> Pose: ...
    @property
    def prior(self) -> Prior: ...
    @property
    def posterior(self) -> Posterior: ...
    @property
    def score(self) -> float: ...
    @property
    def shape(self) -> Array: ...
    @property
    def fitted_pose(self) -> Pose: ...
    def to_image(self, points: Array) -> Array: ...
    def from_image(self, points: Array) -> Array: ...
    def found_at(self, shape: Array) -> Array: ...


class InImage:
    """What the estimates of both families share: the way between shape units and the image."""

    pyramid: Pyramid
    pose: Pose

    @cached_property
    def fitted_pose(self: Any) -> Pose:
        pose: Pose = self.prior.shape_model.pose_of(self.shape, self.pose.scale)
        return pose

    def to_image(self, points: Array) -> Array:
        return self.pyramid.reflect(self.pose(points))

    def from_image(self, points: Array) -> Array:
        return self.pose.inverse(self.pyramid.reflect(points))


class Aligner(Protocol):
    """Stages that refine an estimate, coarse to fine."""

    @property
    def prior(self) -> Prior: ...
    @property
    def stages(self) -> tuple[Any, ...]: ...
    def begin(self, pyramid: Pyramid, pose: Pose, start: Array, pins: Array, /) -> Estimate: ...
    def advance(self, estimate: Any, pins: Array, /) -> Estimate: ...
