"""New plausible shapes, from the same shape model that the aligners learn."""

from dataclasses import dataclass

import numpy as np

from ..engine.runtime import serial_blas
from ..engine.shape import ShapeModel, to_complex, to_xy
from ..engine.shape.pose import fit_poses
from ..engine.shape.procrustes import is_reflected, mean_shape
from ..labels import Points, Schema

MOST_SHAPES = 2000  # more would only slow the start


@dataclass(frozen=True)
class Reshaper:
    model: ShapeModel
    may_reflect: bool  # left and right wings, say, share their landmarks

    @classmethod
    def learn(cls, shapes: list[Points], schema: Schema) -> Reshaper:
        known = to_complex(shapes[:: len(shapes) // MOST_SHAPES + 1])
        sources = np.arange(len(known))
        if schema.mirror:
            known = np.concatenate([known, -known[:, schema.mirror_order()].conj()])
            sources = np.tile(sources, 2)
        mean = mean_shape(known, may_reflect=not schema.mirror)
        known[mean.reflected] = -known[mean.reflected].conj()
        scales, shifts = fit_poses(mean.points, known, mean.weights, 1)
        aligned = (known - shifts[:, None]) / scales[:, None]
        trusted = mean.trusted
        with serial_blas():
            order = schema.mirror_order()
            model = ShapeModel.learn(mean, aligned[trusted], sources[trusted], order)
        return cls(model, not schema.mirror)

    def __call__(self, points: Points, amount: float, rng: np.random.Generator) -> Points:
        """A shape in the pose of `points`. At an `amount` of 1 it is wholly new."""
        shape, mean = to_complex(points), self.model.mean
        if np.nanvar(shape) < 1e-9 or not mean.any():
            return points
        flip = self.may_reflect and is_reflected(mean, shape, self.model.pose_weights)
        shape = -shape.conj() if flip else shape
        pose = self.model.pose_of(shape)
        own, drawn = pose.inverse(shape) - mean, to_complex(self.model.draw(rng, 1)[0]) - mean
        # These weights keep the variance, where a plain average would drift towards the mean.
        shape = pose(mean + np.sqrt(1 - amount**2) * own + amount * drawn)
        return to_xy(-shape.conj() if flip else shape)
