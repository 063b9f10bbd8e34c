"""Fitting the shape model to the response maps.

Expectation propagation replaces each map by a Gaussian *site*: a position and a 2 x 2 weight.
Given the sites, the posterior mean is the solution of the paper's equation 4. Everything here
is in shape units.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from ..pixels.frames import Frame
from ..runtime import Array
from ..shape import Pose, ShapeModel, to_complex, to_xy
from ..shape.covariance import pose_modes
from .maps import Windows
from .sites import combine, leave_out, revise, tilt, whiten

MOST_MODES = 96  # the variance of the others is given to each landmark on its own
POSE_SD = 0.2  # freedom to shift, turn and scale within a frame
FIRST_SITE_LANDMARKS = 8  # the first sites together weigh as much as this many landmarks
STEP = 0.7
PEAK_RADIUS = 0.08  # a landmark torn between places goes to the heaviest region this wide
PEAK_DISTANCE = 0.04
BEST_CANDIDATE_SD = 3.0  # pixels, at a response of 1
UNMOVED = Pose(1, 0)


class Likelihood(NamedTuple):
    values: Array  # flat maps
    windows: Windows
    floor: float  # added to every value, and all there is outside the windows
    frame: Frame


@dataclass(frozen=True)
class Prior:
    """The shape model, with freedom of pose added."""

    shape_model: ShapeModel

    @cached_property
    def all_modes(self) -> Array:
        return np.asarray(
            np.c_[POSE_SD * pose_modes(self.shape_model.mean), self.shape_model.modes]
        )

    @cached_property
    def modes(self) -> Array:
        return np.ascontiguousarray(self.all_modes[:, :MOST_MODES])

    @cached_property
    def own_variance(self) -> Array:
        return np.asarray(
            self.shape_model.own_variance + (self.all_modes[:, MOST_MODES:] ** 2).sum(1)
        )

    def weak_sites(self, shape: Array, doubt: float) -> Array:
        """Sites at a (K,) shape whose position is unsure by `doubt`."""
        variance = doubt**2 * len(shape) / FIRST_SITE_LANDMARKS + (self.shape_model.sd**2).sum(1)
        return round_sites(shape, variance)

    def cavities(self, sites: Array, own: Array) -> Array:
        """Each landmark as the other sites see it, given (2K,) variances of their own."""
        design, observed, factors = whiten(sites, own, self.shape_model.mean, self.modes)
        hat_root = blas.dtrsm(1.0, precision_root(design), design.T, lower=1, overwrite_b=1).T
        return leave_out(sites, factors, hat_root, observed - hat_root @ (observed @ hat_root))


class Posterior(NamedTuple):
    shape: Array  # (K,) complex
    spread: Array  # (K,) RMS distance of each landmark's belief from its mean
    sites: Array  # (K, 5)


def round_sites(points: Array, variance: Array | float) -> Array:
    sites = np.zeros((len(points), 5))
    sites[:, 0], sites[:, 1] = points.real, points.imag
    sites[:, 2] = sites[:, 4] = variance
    return sites


def doubted(sites: Array, factor: float, move: Pose = UNMOVED) -> Array:
    """The sites with `factor` times the variance, at positions that may move a little."""
    return np.asarray(np.c_[to_xy(move(to_complex(sites[:, :2]))), factor * sites[:, 2:]])


def precision_root(design: Array) -> Array:
    """The lower Cholesky factor of the posterior precision of the modes' weights."""
    gram = blas.dsyrk(1.0, design.T, lower=1)
    gram.flat[:: len(gram) + 1] += 1
    return np.asarray(lapack.dpotrf(gram, lower=1, overwrite_a=1)[0])


def infer(
    prior: Prior,
    likelihood: Likelihood,
    sites: Array,
    pins: Array,
    rounds: int,
    pin_sd: Array | float = 0,
) -> Posterior:
    """Refine `sites` for some rounds. `pins` is (K,) complex, NaN where a landmark is free."""
    free, frame = np.isnan(pins), likelihood.frame
    sites = np.where(free[:, None], sites, round_sites(pins, 0.0))
    own = prior.own_variance + np.repeat(~free, 2) * pin_sd**2
    beliefs, peaks = sites.copy(), np.full(len(pins), np.nan, complex)
    for remaining in reversed(range(rounds)):
        cavities = prior.cavities(sites, own)
        tilt(
            likelihood.values,
            *likelihood.windows,
            likelihood.floor,
            frame.resolution,
            frame.origin,
            cavities,
            free,
            0.0 if remaining else PEAK_RADIUS,
            beliefs,
            peaks,
        )
        sites = revise(sites, cavities, beliefs, free, frame.resolution, STEP)
    shape = to_complex(combine(prior.cavities(sites, own), sites)[:, :2])
    shape = np.where(abs(peaks - shape) > PEAK_DISTANCE, peaks, shape)
    return Posterior(shape, np.sqrt(beliefs[:, 2] + beliefs[:, 4]), sites)


def infer_from_peaks(prior: Prior, likelihood: Likelihood) -> Posterior:
    """The paper's plain step: each map's best pixel, weighted by its response."""
    values, (boxes, starts), _, frame = likelihood
    best = np.array([np.argmax(map_) for map_ in np.split(values, starts[1:-1])])
    y, x = np.divmod(best, boxes[:, 2])
    peaks = frame.to_pixels.inverse(boxes[:, 0] + x + 1j * (boxes[:, 1] + y))
    variance = (BEST_CANDIDATE_SD / frame.resolution) ** 2 / values[starts[:-1] + best]
    sites = round_sites(peaks, variance)
    fitted = combine(prior.cavities(sites, prior.own_variance), sites)
    return Posterior(to_complex(fitted[:, :2]), np.sqrt(fitted[:, 2] + fitted[:, 4]), sites)
