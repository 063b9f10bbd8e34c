"""How labels made from proposals compare with the same labels made blind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from ...engine.runtime import Array
from ...engine.shape import to_complex, to_xy
from ...engine.shape.pose import fit_poses
from ...engine.shape.procrustes import mean_shape
from ...labels import Points
from ...project import Record

FEWEST_PAIRS = 3
_LEVEL = 0.05


@dataclass
class Agreement:
    """Arrays are by landmark, and NaN for one with too few pairs. Lengths are in object sizes."""

    pairs: int
    counts: Array
    bias: Points  # (K, 2): the mean of label minus blind, with each object turned upright
    bias_p: Points  # of Hotelling's test that it is zero
    scatter: Points  # the technical error of measurement: the RMS difference over root 2
    repeatability: Points  # the intraclass correlation
    variance_ratio: Points  # of the labels, over that of their blind twins
    overall_repeatability: float
    overall_ratio: float
    ratio_interval: tuple[float, float]  # 95%, by the jackknife over pairs

    @property
    def biased(self) -> Array:
        """(K,): where the bias is beyond chance, allowing for the number of landmarks tested."""
        return np.asarray(self.bias_p < _LEVEL / max(1, np.isfinite(self.bias_p).sum()))


def agreement(pairs: Sequence[tuple[Record, Record]], *, may_reflect: bool) -> Agreement | None:
    """None if there are too few pairs, or too few points in them to give an object a pose."""
    if len(pairs) < FEWEST_PAIRS:
        return None
    shapes = to_complex([[first.confirmed_points, second.points] for first, second in pairs])
    shapes = np.where(np.isfinite(shapes).all(axis=1, keepdims=True), shapes, np.nan)
    shapes = shapes[np.isfinite(shapes[:, 0]).sum(axis=1) > 2]
    counts = np.isfinite(shapes[:, 0]).sum(axis=0)
    if not (enough := counts >= FEWEST_PAIRS).any():
        return None
    mean = mean_shape(shapes.mean(axis=1), may_reflect=may_reflect)
    shapes[mean.reflected] = -shapes[mean.reflected].conj()

    def upright(points: Array, guide: Array) -> Array:
        scales, shifts = fit_poses(mean.points, guide, 1.0, 1)
        return np.asarray((points - shifts[..., None]) / scales[..., None])[..., enough]

    # One pose for both of a pair keeps a shift of the whole shape in the differences.
    together = upright(shapes, shapes.mean(axis=1, keepdims=True))
    differences = together[:, 0] - together[:, 1]
    # A pose for each is what a study of shape would use.
    apart = upright(shapes, shapes)
    within = np.nanmean(abs(apart[:, 0] - apart[:, 1]) ** 2, axis=0) / 2
    among = 2 * _variance(apart.mean(axis=1))
    spread = _variance(apart)

    def by_landmark(values: Array) -> Points:
        full = np.full((len(enough), *values.shape[1:]), np.nan)
        full[enough] = values
        return full

    with np.errstate(divide="ignore", invalid="ignore"):  # identical shapes have no ratios
        return Agreement(
            len(shapes),
            counts,
            by_landmark(to_xy(np.nanmean(differences, axis=0))),
            by_landmark(np.array([_hotelling(column) for column in differences.T])),
            by_landmark(np.sqrt(np.nanmean(abs(differences) ** 2, axis=0) / 2)),
            by_landmark((among - within) / (among + within)),
            by_landmark(spread[0] / spread[1]),
            float((among - within).sum() / (among + within).sum()),
            float(spread[0].sum() / spread[1].sum()),
            _ratio_interval(apart),
        )


def _variance(shapes: Array) -> Array:
    """Over the first axis, of complex values with NaN."""
    return np.asarray(np.nanvar(shapes, axis=0, ddof=1).real)


def _hotelling(differences: Array) -> float:
    xy = to_xy(differences[np.isfinite(differences)])
    count, mean = len(xy), xy.mean(axis=0)
    t_squared = count * mean @ np.linalg.solve(np.cov(xy.T) + 1e-12 * np.eye(2), mean)
    return float(fdtrc(2, count - 2, max(0, t_squared) * (count - 2) / (2 * (count - 1))))


def _ratio_interval(shapes: Array) -> tuple[float, float]:
    """From (N, 2, K) shapes. The logarithm of the ratio is taken to follow Student's t."""
    count = len(shapes)
    samples = [shapes, *(np.delete(shapes, index, axis=0) for index in range(count))]
    totals = np.array([_variance(sample).sum(axis=1) for sample in samples])
    logs = np.log(totals[:, 0] / totals[:, 1])
    reach = stdtrit(count - 1, 1 - _LEVEL / 2) * np.sqrt((count - 1) * logs[1:].var())
    return float(np.exp(logs[0] - reach)), float(np.exp(logs[0] + reach))
