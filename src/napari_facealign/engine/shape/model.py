"""The point distribution model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from ...labels.plane import to_complex, to_xy
from ..runtime import Array
from . import covariance
from .pose import Pose, fit_pose
from .procrustes import MeanShape

MOST_MODES = 384  # the rest of the variance is given to each landmark on its own
OWN_SD = 0.01  # what each landmark moves by itself, however many labels there are
UNKNOWN_SD = 0.7  # of a landmark that has never been seen


@dataclass(frozen=True)
class ShapeModel:
    """shape = mean + modes @ b + e, with b standard normal and e independent per coordinate."""

    mean: Array  # (K,) complex, shape units
    modes: Array  # (2K, M): orthogonal, largest first, each as long as its standard deviation
    own_variance: Array  # (2K,) of e
    pose_weights: Array  # (K,)
    seen: Array  # (K,) bool: False for a landmark that no label has

    @classmethod
    def learn(
        cls, mean: MeanShape, shapes: Array, sources: Array, mirror_order: Array | None = None
    ) -> ShapeModel:
        """From (N, K) shapes in shape units; shape i was seen in image number `sources[i]`."""
        order = np.arange(len(mean.points)) if mirror_order is None else mirror_order
        full = covariance.estimate(mean, shapes - mean.points, len(set(sources)), order)
        variances, directions = eigh(full, driver="evd", check_finite=False)
        modes = (directions * np.sqrt(np.maximum(variances, 1e-12)))[:, ::-1][:, :MOST_MODES]
        rest = np.maximum(full.diagonal() - (modes**2).sum(1), 0)
        seen = np.asarray(np.isfinite(shapes).any(0))
        own_variance = rest + OWN_SD**2 + np.repeat(~seen, 2) * UNKNOWN_SD**2
        return cls(
            mean.points, np.ascontiguousarray(modes, float), own_variance, mean.weights, seen
        )

    @cached_property
    def sd(self) -> Array:
        """(K, 2): each landmark's spread in x and y, with the pose taken out."""
        return np.asarray(np.sqrt((self.modes**2).sum(1) + self.own_variance).reshape(-1, 2))

    def pose_of(self, shape: Array, fallback: complex = 1) -> Pose:
        """The pose that best carries the mean onto a (K,) complex shape, which may hold NaN."""
        return fit_pose(self.mean, shape, self.pose_weights, fallback)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """(count, K, 2) plausible shapes in shape units."""
        moves = rng.normal(size=(count, self.modes.shape[1])) @ self.modes.T
        return np.asarray(to_xy(self.mean) + moves.reshape(count, -1, 2))

    def oddness(self, points: Array) -> Array:
        """(K,): how many standard deviations each of (K, 2) points lies from where the others
        put it. NaN for a missing point."""
        shape = to_complex(points)
        residual = to_xy(self.pose_of(shape).inverse(shape) - self.mean).ravel()
        seen = np.repeat(np.isfinite(shape), 2)
        modes = np.c_[self.modes, covariance.pose_modes(self.mean)][seen]
        precision = np.linalg.inv(modes @ modes.T + np.diag(self.own_variance[seen]))
        scores = np.full(len(seen), np.nan)
        scores[seen] = precision @ residual[seen] / np.sqrt(precision.diagonal())
        return np.asarray(np.hypot(*scores.reshape(-1, 2).T))
