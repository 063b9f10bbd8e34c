"""The shape model in the form that BAM's ascent and its negatives use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..asm.inference import Prior
from ..runtime import Array
from ..shape import ShapeModel, to_complex, to_xy
from ..shape.covariance import pose_modes
from .ascent import Matrix, multiply
from .constraint import Constraint, enforce

POSE_SD = 0.1  # of each of the four pose modes in a perturbation, in shape units
PLAIN_MODES = 29  # besides those four, as in the paper


@dataclass(frozen=True)
class Space:
    """Its vectors are (2K,): a shape in shape units, less the mean."""

    prior: Prior
    constraint: Constraint
    opposite: Array  # (K,) each landmark's mirror partner, or itself

    @classmethod
    def learn(cls, model: ShapeModel, shapes: Array, opposite: Array, constrained: bool) -> Space:
        """From the labels' (N, K) shapes. Only the modes that a fit uses are kept."""
        prior = Prior(model)
        modes = np.ascontiguousarray(model.modes[:, : prior.modes.shape[1] - 4])
        model = replace(model, modes=modes, own_variance=prior.own_variance)
        space = cls(Prior(model), Constraint.none(len(opposite)), opposite)
        if constrained:
            return replace(space, constraint=Constraint.learn(model, space.completed(shapes)))
        return space

    @property
    def model(self) -> ShapeModel:
        return self.prior.shape_model

    @cached_property
    def precision(self) -> Matrix:
        modes = np.ascontiguousarray(self.prior.modes.T)
        return Matrix(self.prior.own_variance, modes, 1.0).inverse()

    @cached_property
    def basis(self) -> Array:
        """(n, 2K): the paper's shape bases, each as long as its standard deviation."""
        pose = POSE_SD * pose_modes(self.model.mean)
        return np.vstack([pose.T, self.model.modes.T[:PLAIN_MODES]])

    def vectors(self, shapes: Array) -> Array:
        return to_xy(shapes - self.model.mean).reshape(*shapes.shape[:-1], -1)

    def shape(self, vector: Array) -> Array:
        return np.asarray(self.model.mean + to_complex(vector.reshape(-1, 2)))

    def completed(self, shapes: Array) -> Array:
        """Vectors of (N, K) shapes, with missing points where the others suggest."""
        vectors = self.vectors(shapes)
        modes, own = self.prior.modes, self.prior.own_variance
        for vector in vectors:
            if not (known := np.isfinite(vector)).all():
                scaled = modes[known].T / own[known]
                gram = np.eye(len(scaled)) + scaled @ modes[known]
                vector[~known] = modes[~known] @ np.linalg.solve(gram, scaled @ vector[known])
        return vectors

    def perturbed(self, rng: np.random.Generator, vectors: Array, distances: Array) -> Array:
        """The paper's equation 6, with each sigma chosen to move a shape by an RMS distance."""
        moves = rng.uniform(-1, 1, (len(vectors), len(self.basis))) @ self.basis
        lengths = np.sqrt(2 * (moves**2).mean(1))
        moved = vectors + moves * (distances / lengths)[:, None]
        for vector in moved if len(self.constraint.triples) else ():
            enforce(self.constraint, vector)
        return np.asarray(moved)

    def following(self, steps: Matrix, vector: Array, pins: Array) -> Array:
        """`vector` with the (2K,) pins that are not NaN met, and the rest carried along.

        `steps` is the covariance of its errors with the pins held.
        """
        misses = np.nan_to_num(pins - vector)
        return np.asarray(vector + misses - multiply(steps, multiply(self.precision, misses)))
