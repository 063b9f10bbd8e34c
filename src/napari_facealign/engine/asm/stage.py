"""One resolution of the cascade: its frame, its search windows and its forests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..pixels.distortion import Jitter
from ..pixels.frames import Frame, View
from ..pixels.pyramid import Pyramid
from ..runtime import Array
from ..shape import Pose, ShapeModel, to_xy
from .forest import Forests, flat_offsets
from .maps import Windows, respond
from .settings import Level, Settings
from .training import grow_forests

WIDE_SDS = 2.5  # the wide window, in the shape model's standard deviations
ROAMING_SDS = 1.5  # more, of the spread beyond `USUAL_SD`: a part that roams has long tails
USUAL_SD = 0.13  # shape units
WIDEST = 2.5  # likewise
FRAMED_SHARE = 0.8  # of the wide window, that a frame holds
FRAME_MARGIN = 0.1  # shape units, besides the narrow window and the reach
JITTER = Jitter(rotation=0.06, log_scale=0.05, shear=0.04, wave=0.025, shift=0.03)


@dataclass(frozen=True)
class Stage:
    level: Level
    frame: Frame
    tests: Array
    forests: Forests
    shape_model: ShapeModel
    inherited: int = 0  # the last trees, which came from a file and cannot be grown again

    @classmethod
    def untrained(cls, level: Level, shape_model: ShapeModel, extent: Array, tests: Array) -> Stage:
        """A stage whose frame holds the points of `extent`, and most of the wide windows."""
        room = FRAMED_SHARE * _half_widths(shape_model) @ [1, 1j] * shape_model.seen
        extent = np.r_[extent, shape_model.mean - room, shape_model.mean + room]
        margin = level.narrow + level.reach + FRAME_MARGIN * level.resolution
        frame = Frame.around(extent, level.resolution, margin)
        return cls(level, frame, tests, Forests.untrained(len(shape_model.mean), 0), shape_model)

    def grow(
        self,
        views: Sequence[View],
        trees: int,
        older: Forests,
        settings: Settings,
        rng: np.random.Generator,
    ) -> Forests:
        """New trees that learn from the mistakes of `older`, on a distorted frame of each view."""
        frames, points = self.frame.cut_distorted(views, JITTER, rng)
        return grow_forests(
            frames,
            points,
            np.array([view.weights for view in views]),
            offsets=self._offsets,
            level=self.level,
            wide=np.maximum(self._wide, self.level.narrow),
            trees=trees,
            older=older,
            soft_labels=settings.soft_labels,
            rng=rng,
        )

    def windows(self, estimate: Array) -> Windows:
        """Windows that cover both the mean shape's spread and the (K,) estimate."""
        shapes = to_xy(self.frame.to_pixels(np.array([self.shape_model.mean, estimate]))).round()
        first = self.level.reach
        last = np.array([self.frame.width, self.frame.height]) - 1 - first
        around_mean, around_estimate = np.clip(np.nan_to_num(shapes), first + 1, last - 1).astype(
            np.int64
        )
        low = np.minimum(around_mean - self._wide, around_estimate - self.level.narrow)
        high = np.maximum(around_mean + self._wide, around_estimate + self.level.narrow)
        return Windows.between(np.maximum(low, first), np.minimum(high, last))

    def respond(self, pyramid: Pyramid, pose: Pose, windows: Windows, earlier: Array) -> Array:
        """The forests' maps. `earlier` holds the log response of the stages before."""
        return respond(self.frame.cut(pyramid, pose), self._offsets, self.forests, windows, earlier)

    @cached_property
    def _wide(self) -> Array:
        """(K, 2) half-widths in pixels."""
        half_widths = _half_widths(self.shape_model) * self.level.resolution
        return np.asarray(half_widths.astype(np.int64) + 1)

    @cached_property
    def _offsets(self) -> Array:
        return flat_offsets(self.tests, self.frame.height, self.frame.width)


def _half_widths(model: ShapeModel) -> Array:
    """(K, 2) of the wide windows, in shape units."""
    roaming = np.maximum(model.sd - USUAL_SD, 0) * model.seen[:, None]
    return np.asarray(np.minimum(WIDE_SDS * model.sd + ROAMING_SDS * roaming, WIDEST))
