"""How the labelled objects and other scenery look, and the template that tells them apart."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy import float32
from scipy import fft

from ..pixels.channels import NORMALISED
from ..pixels.distortion import Jitter
from ..pixels.frames import Frame, View
from ..runtime import Array
from ..shape import Pose
from .template import CELL, RESOLUTION, Template

SMALLEST_EXTENT = 0.5 + 0.5j  # shape units each way, for shapes with no width or no height
MARGIN = 0.4  # shape units of template around the mean shape
CONTEXT = 1.0  # and of background around that
JITTER = Jitter(rotation=0.1, log_scale=0.08, shear=0.06, wave=0.04, shift=0.08)
SCENE_LOG_SIZES = (-0.7, 0.3)
SCENE_TURN = 0.7  # radians, a standard deviation
RIDGE = 1.2  # of the backgrounds' mean power


class Looks(NamedTuple):
    objects: Array  # (views, NORMALISED, rows, columns), less `level`
    whitened: Callable[[Array], Array]  # against what lies around them, and other scenery
    level: Array  # (NORMALISED, 1, 1): each channel's mean
    origin: complex  # of shape units, in pixels from an object's top left cell
    sources: Array  # (views,) the label of each

    @classmethod
    def cut(cls, points: Array, views: Sequence[View], rng: np.random.Generator) -> Looks:
        """Of the region that `points`, in shape units, span."""
        extent = np.r_[points, SMALLEST_EXTENT, -SMALLEST_EXTENT]
        frame = Frame.around(extent, RESOLUTION, (MARGIN + CONTEXT) * RESOLUTION)
        objects = frame.cut_distorted(views, JITTER, rng, NORMALISED)[0]
        scenes = []
        for view in views[::2]:
            change = np.exp(rng.uniform(*SCENE_LOG_SIZES) + 1j * rng.normal(0, SCENE_TURN))
            place = complex(*rng.uniform(0, (view.pyramid.width, view.pyramid.height)))
            scenes.append(
                frame.cut(view.pyramid, Pose(view.pose.scale * change, place), NORMALISED)
            )
        cells = np.concatenate([objects, scenes])[..., ::CELL, ::CELL].astype(float32)
        level = cells.mean((0, 2, 3))[:, None, None]
        cells -= level
        rim = int(CONTEXT * RESOLUTION / CELL)
        return cls(
            cells[: len(objects), :, rim:-rim, rim:-rim],
            _whitener(cells),
            level,
            frame.origin - rim * CELL * (1 + 1j),
            np.array([view.source for view in views]),
        )

    def template(self) -> Template:
        """The mean look of the object, whitened against the backgrounds."""
        typical = self.objects.mean(0)
        weights = self.whitened(typical)
        weights /= max(float((weights * typical).sum()), 1e-6)
        return Template(
            np.ascontiguousarray(weights.transpose(1, 2, 0), float32),
            -float((weights * self.level).sum()),
            self.origin,
        )

    def clarity(self) -> float:
        """How far half of the labels stand out to a template of the others. NaN for one label."""
        odd = np.unique(self.sources, return_inverse=True)[1] % 2 == 1
        if not odd.any():
            return np.nan
        weights = self.whitened(self.objects[odd].mean(0))
        return float((weights * self.objects[~odd].mean(0)).sum())


def _whitener(backgrounds: Array) -> Callable[[Array], Array]:
    """Gives the linear discriminant of a (C, h, w) patch against (n, C, H, W) larger ones.

    Backgrounds are taken to look the same at every shift, so their covariance falls apart
    into one small matrix for each spatial frequency.
    """
    count, channels, height, width = backgrounds.shape
    spectra = np.ascontiguousarray(fft.rfft2(backgrounds).reshape(count, channels, -1).T)
    power = spectra @ spectra.conj().transpose(0, 2, 1) / (count * height * width)
    power += np.eye(channels) * (RIDGE * np.trace(power.mean(0)).real / channels + 1)

    def whitened(typical: Array) -> Array:
        target = fft.rfft2(typical, (height, width))
        solved = np.linalg.solve(power, target.reshape(channels, -1).T[..., None]).T
        weights = fft.irfft2(solved.reshape(target.shape), (height, width))
        return np.asarray(weights[:, : typical.shape[1], : typical.shape[2]])

    return whitened
