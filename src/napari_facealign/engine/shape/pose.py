"""Similarity transforms of complex points."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime import Array

POINT_SIZE = 0.06  # of the image's diagonal: the radius given to a shape with no extent
FALLBACK_WEIGHT = 1e-9  # matters only where the points fix no size or rotation


class Pose(NamedTuple):
    """z -> scale * z + shift. The modulus of `scale` is the size, its argument the rotation."""

    scale: Any  # complex, or an array of them for many poses at once
    shift: Any

    def __call__(self, points: Any) -> Array:
        return np.asarray(self.scale * points + self.shift)

    def __matmul__(self, first: Pose) -> Pose:
        return Pose(self.scale * first.scale, self.scale * first.shift + self.shift)

    @property
    def inverse(self) -> Pose:
        return Pose(1 / self.scale, -self.shift / self.scale)

    @property
    def size(self) -> float:
        return float(abs(self.scale))


def bounds(points: Array) -> tuple[complex, complex]:
    """The low and the high corner of the box around the points that are not NaN."""
    seen = points[np.isfinite(points)]
    return complex(seen.real.min(), seen.imag.min()), complex(seen.real.max(), seen.imag.max())


def fit_poses(source: Array, targets: Array, weights: Any, fallback: Any) -> tuple[Array, Array]:
    """Least-squares scales and shifts that carry (K,) `source` onto (..., K) `targets`.

    Targets may hold NaN. Where the points coincide, the scale is `fallback`.
    """
    visible = np.isfinite(targets)
    weights = visible * weights
    weights = weights / weights.sum(-1, keepdims=True)
    targets = np.where(visible, targets, 0)
    source_centre, target_centre = weights @ source, (weights * targets).sum(-1)
    centred = source - source_centre[..., None]
    overlap = (weights * centred.conj() * targets).sum(-1)
    spread = (weights * abs(centred) ** 2).sum(-1)
    scale = (overlap + FALLBACK_WEIGHT * fallback) / (spread + FALLBACK_WEIGHT)
    scale = np.where(abs(scale) > 1e-3 * abs(fallback), scale, fallback)
    return scale, target_centre - scale * source_centre


def fit_pose(source: Array, target: Array, weights: Any = 1.0, fallback: complex = 1) -> Pose:
    """`fit_poses` for one shape."""
    scale, shift = fit_poses(source, target, weights, fallback)
    return Pose(complex(scale), complex(shift))
