"""Frames: the object cut out in a standard pose and size, as feature planes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..runtime import Array, parallel_map
from ..shape.pose import Pose, bounds
from .channels import CHANNELS, NORMALISED, fill_channels
from .distortion import Distortions, Jitter
from .pyramid import Grid, Pyramid

KNOTS_PER_UNIT = 4
TONE_RANGE = 0.8
PLACED_WEIGHT = 5.0  # of a point placed by a person, against one accepted as proposed


class View(NamedTuple):
    """A labelled object, ready to be cut out."""

    pyramid: Pyramid
    pose: Pose  # from shape units to the pyramid's pixels
    shape: Array  # (K,) complex, shape units; NaN where missing
    placed: Array  # (K,) bool: put there by a person
    source: int  # the same for a label and its mirror image

    @property
    def weights(self) -> Array:
        """(K,): how much each point counts in training."""
        return np.where(self.placed, PLACED_WEIGHT, 1.0)


class Frame(NamedTuple):
    """The point z in shape units lies at pixel `z * resolution + origin`."""

    resolution: int
    origin: complex
    height: int
    width: int

    @classmethod
    def around(cls, points: Array, resolution: int, margin: float) -> Frame:
        """The frame that holds these points with `margin` pixels to spare."""
        low, high = bounds(points)
        corner = low * resolution - margin * (1 + 1j)
        size = (high - low) * resolution + (2 * margin + 2) * (1 + 1j)
        origin = -complex(round(corner.real), round(corner.imag))
        return cls(resolution, origin, int(size.imag), int(size.real))

    @property
    def to_pixels(self) -> Pose:
        return Pose(self.resolution, self.origin)

    def cut(self, pyramid: Pyramid, pose: Pose, channels: int = CHANNELS) -> Array:
        """(channels, H, W) of the object that lies at `pose`."""
        grid = Grid.regular(pose @ self.to_pixels.inverse, self.height, self.width)
        out = np.empty((channels, self.height, self.width), np.uint8)
        fill_channels(pyramid.sample(grid, colour=channels > NORMALISED), 0.0, out)
        return out

    def cut_distorted(
        self,
        views: Sequence[View],
        jitter: Jitter,
        rng: np.random.Generator,
        channels: int = CHANNELS,
    ) -> tuple[Array, Array]:
        """One random copy of each view: (F, channels, H, W), and (F, K) landmarks in pixels."""
        distortions = Distortions.draw(rng, len(views), jitter)
        tones = rng.uniform(-TONE_RANGE, TONE_RANGE, len(views))
        spacing = max(2, self.resolution // KNOTS_PER_UNIT)
        y, x = np.mgrid[: self.height + spacing : spacing, : self.width + spacing : spacing]
        knots = distortions.to_source(self.to_pixels.inverse(x + 1j * y).ravel())
        out = np.empty((len(views), channels, self.height, self.width), np.uint8)

        def render(index: int) -> None:
            view = views[index]
            grid = Grid(view.pose(knots[index]).reshape(x.shape), spacing, self.height, self.width)
            frame = view.pyramid.sample(grid, colour=channels > NORMALISED)
            fill_channels(frame, tones[index], out[index])

        parallel_map(render, range(len(views)))
        return out, self.to_pixels(distortions.to_copy(np.array([view.shape for view in views])))
