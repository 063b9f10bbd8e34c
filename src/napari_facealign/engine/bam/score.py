"""The strong classifiers' score of a shape, and its gradient."""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from ..runtime import Array, kernel
from .haar import CORNERS, Corners
from .lanes import LANES, load, splat, store
from .warp import Mesh, integrate, locate, pull_back

ZERO = 128  # a feature's value of 0, as a byte


class Classifiers(NamedTuple):
    """P strong classifiers of M weak ones each: 2 / pi * atan(gain * feature - threshold)."""

    features: Array  # (P, M, 6) int
    channels: Array  # (P, M) int
    gains: Array  # (P, M); the sign is the paper's g
    thresholds: Array  # (P, M)

    @classmethod
    def none(cls, parts: int) -> Classifiers:
        empty = np.zeros((parts, 0))
        return cls(np.zeros((parts, 0, 6), np.int64), empty.astype(np.int64), empty, empty)

    @property
    def rounds(self) -> int:
        return int(self.gains.shape[1])

    def taken(self, rounds: Array) -> Classifiers:
        return Classifiers(*(np.ascontiguousarray(array[:, rounds]) for array in self))

    def followed_by(self, more: Classifiers) -> Classifiers:
        return Classifiers(*(np.concatenate(pair, 1) for pair in zip(self, more, strict=True)))


class Scorer(NamedTuple):
    """Classifiers laid out on a mesh."""

    mesh: Mesh
    corners: Corners
    classifiers: Classifiers


@kernel
def squash(value: float) -> float:
    """2 / pi * atan(value) to within 1e-5, by a polynomial, which vectorises."""
    size = abs(value)
    x = (size - 1) / (size + 1)
    xx = x * x
    angle = x * (0.999866 + xx * (-0.3302995 + xx * (0.180141 + xx * (0.0208351 * xx - 0.085133))))
    return float(np.copysign(0.5 + angle * (2 / np.pi), value))


@kernel
def new_integral(mesh: Mesh) -> Array:
    return np.empty((mesh.rest.shape[0] + 1, mesh.rest.shape[1] + 1, LANES), float32)


@kernel
def _respond(scorer: Scorer, integral: Array) -> tuple[Array, Array]:
    """The (P,) scores, and the (P, M) arguments of the arctangents."""
    _, channels, gains, thresholds = scorer.classifiers
    places, weights = scorer.corners
    flat, scores, excess = integral.ravel(), np.zeros(len(gains)), np.empty(gains.shape)
    for part in range(len(gains)):
        for m in range(gains.shape[1]):
            value = 0.0
            for corner in range(CORNERS):
                at = uint64(places[part, m, corner] * LANES + channels[part, m])
                value += float(weights[part, m, corner]) * np.float64(flat[at])
            excess[part, m] = gains[part, m] * value - thresholds[part, m]
            scores[part] += squash(excess[part, m])
    return scores, excess


@kernel
def evaluate(scorer: Scorer, pixels: Array, moves: Array, integral: Array, slope: Array) -> Array:
    """The (P,) scores with the landmarks (2K,) `moves` from the mean, in the frame's pixels.

    Unless it is empty, (2K,) `slope` is filled with the gradient of their sum.
    """
    starts, shares = locate(scorer.mesh, moves, pixels.shape[0], pixels.shape[1])
    integrate(pixels, starts, shares, integral)
    scores, excess = _respond(scorer, integral)
    if len(slope):
        _, channels, gains, _ = scorer.classifiers
        places, weights = scorer.corners
        flat = integral.ravel()
        flat[:] = 0
        for part in range(len(gains)):
            for m in range(gains.shape[1]):
                pull = 2 / np.pi * gains[part, m] / (1 + excess[part, m] * excess[part, m])
                for corner in range(CORNERS):
                    at = uint64(places[part, m, corner] * LANES + channels[part, m])
                    flat[at] += pull * weights[part, m, corner]
        slope[:] = 0
        pull_back(scorer.mesh, pixels, starts, shares, integral, slope)
    return scores


@kernel
def measure(candidates: Corners, integral: Array, sample: int, values: Array) -> None:
    """Put (P, G) candidates' values on every channel in (P, G, S, LANES) `values`, as bytes."""
    places, weights = candidates
    parts, count, samples, _ = values.shape
    for part in range(parts):
        for g in range(count):
            value = splat(ZERO + 0.5)
            for c in range(CORNERS):
                value = value + splat(weights[part, g, c]) * load(integral, places[part, g, c])
            store(values, (part * count + g) * samples + sample, value)
