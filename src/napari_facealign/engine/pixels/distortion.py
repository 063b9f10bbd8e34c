"""Random smooth distortions of the plane, for augmentation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime import Array

WAVES = 3
WAVE_NUMBERS = (1.2, 3.2)  # radians per unit of length
INVERSION_STEPS = 12


class Jitter(NamedTuple):
    """Standard deviations of a distortion. Lengths are in units of the object's radius."""

    rotation: float = 0.0  # radians
    log_scale: float = 0.0
    shear: float = 0.0
    wave: float = 0.0
    shift: float = 0.0


@dataclass(frozen=True)
class Distortions:
    """F maps from a distorted copy to its source: an affine map plus a few plane waves.

    Points are complex and relative to the object's centre, in units of its radius.
    """

    scale: Array  # (F, 1)
    shear: Array  # (F, 1)
    shift: Array  # (F, 1)
    amplitudes: Array  # (WAVES, F, 1)
    wave_vectors: Array  # (WAVES, F, 1)
    phases: Array  # (WAVES, F, 1)

    @classmethod
    def draw(cls, rng: np.random.Generator, count: int, jitter: Jitter) -> Distortions:
        def normal(sd: float, *leading: int) -> Array:
            x, y = rng.normal(0, sd * np.sqrt(0.5), (2, *leading, count, 1))
            return np.asarray(x + 1j * y)

        size, turn = rng.normal(size=(2, count, 1))
        directions, phases = rng.uniform(0, 2 * np.pi, (2, WAVES, count, 1))
        return cls(
            np.exp(size * jitter.log_scale + 1j * turn * jitter.rotation),
            normal(jitter.shear),
            normal(jitter.shift),
            normal(jitter.wave * np.sqrt(2 / WAVES), WAVES),
            rng.uniform(*WAVE_NUMBERS, (WAVES, count, 1)) * np.exp(1j * directions),
            phases,
        )

    def to_source(self, points: Array) -> Array:
        """(F, n): where (n,) or (F, n) points of the copies lie in their sources."""
        angles = (points * self.wave_vectors.conj()).real + self.phases
        waves = (self.amplitudes * np.sin(angles.astype(np.float32))).sum(0)
        return np.asarray(self.scale * points + self.shear * points.conj() + self.shift + waves)

    def to_copy(self, points: Array) -> Array:
        """The inverse of `to_source`."""
        found = np.asarray(points / self.scale)
        for _ in range(INVERSION_STEPS):
            found = found + (points - self.to_source(found)) / self.scale
        return found
