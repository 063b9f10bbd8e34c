"""A proposed shape, and refitting it around points that a person has pinned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..labels import Points
from . import inputs
from .aligner import Estimate
from .asm.cascade import Hypothesis
from .asm.inference import Posterior
from .asm.refit import Refitter
from .confidence import Calibration
from .runtime import Array, serial_blas
from .search import Search
from .shape import to_xy

# A pin this far from its estimate means that the object was found in the wrong place,
LOST_DISTANCE = 0.35  # shape units, and also
LOST_SDS = 3
LOST_MOST_PINS = 4  # unless more pins than this agree with the estimate


class Guide(NamedTuple):
    """How the points of one estimate are proposed, refitted and judged, in its shape units."""

    estimate: Estimate
    posterior: Posterior
    refit: Callable[[Array], Posterior]
    confidence: Callable[[Posterior], Array]

    @classmethod
    def calibrated(
        cls, calibration: Calibration, found: Estimate, refit: Callable[[Array], Posterior]
    ) -> "Guide":
        """Leaning, and judging, as the user's corrections have taught."""
        moves = calibration.leaning.moves(found)

        def leaning(posterior: Posterior) -> Posterior:
            return posterior._replace(shape=posterior.shape + moves)

        return cls(
            found,
            leaning(found.posterior),
            lambda pins: leaning(refit(pins - moves)),
            partial(calibration.confidence, found),
        )

    @classmethod
    def by_asm(cls, calibration: Calibration, found: Estimate) -> "Guide":
        assert isinstance(found, Hypothesis)
        return cls.calibrated(calibration, found, Refitter(found).refit)


class Proposer(NamedTuple):
    """A family, or both together, set to work on one image."""

    family: str  # of the search
    search: Search
    guide: Callable[[Any], Guide]  # for an estimate that the search found


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Landmarks on one image. A fit never changes: pinning returns a new one."""

    _proposer: Proposer
    _guide: Guide
    _posterior: Posterior
    _shape: Array  # (K,) complex, image pixels
    _pins: Array  # likewise, NaN where free
    _unpinned: "Fit | None" = field(default=None)

    @classmethod
    def of(cls, proposer: Proposer, found: Estimate) -> "Fit":
        guide = proposer.guide(found)
        shape = found.to_image(guide.posterior.shape)
        return cls(proposer, guide, guide.posterior, shape, proposer.search.no_pins)

    @property
    def family(self) -> str:
        """Which proposed these points: "asm" or "bam"."""
        return self._proposer.family

    @property
    def points(self) -> Points:
        """(K, 2): x, y in image pixels, always finite."""
        return to_xy(self._shape)

    @cached_property
    def confidence(self) -> Points:
        """(K,): the chance that each point needs no drag. Pins have 1."""
        return np.where(np.isnan(self._pins), self._guide.confidence(self._posterior), 1.0)

    @property
    def score(self) -> float:
        """How much the image looks like the object here: from 0 to about 1, higher is better."""
        return float(np.exp(self._guide.estimate.score))

    def pin(self, index: int, point: ArrayLike) -> "Fit":
        """A fit that holds landmark `index` at (x, y), and every earlier pin, exactly."""
        return self._refitted(self._with(self._pins, {index: point}))

    def with_pins(self, pins: Mapping[int, ArrayLike]) -> "Fit":
        """A fit that holds these landmarks at their (x, y), and no others."""
        unpinned = self._unpinned or self
        if not pins:
            return unpinned
        points = self._with(self._proposer.search.no_pins, pins)
        return (self if unpinned._is_lost(points) else unpinned)._refitted(points)

    def showing(self, points: ArrayLike) -> "Fit":
        """This fit with its free points at (K, 2) `points`, until the next pin moves them."""
        shape = inputs.as_points(points, "points", self._shape.shape)
        shape = np.where(np.isnan(shape) | np.isfinite(self._pins), self._shape, shape)
        shown = self._posterior._replace(shape=self._guide.estimate.from_image(shape))
        return replace(self, _shape=shape, _posterior=shown)

    def _with(self, pins: Array, more: Mapping[int, ArrayLike]) -> Array:
        pins = pins.copy()
        for index, point in more.items():
            pins[inputs.as_index(index, len(pins))] = inputs.as_point(point, "A pin")
        return pins

    def _is_lost(self, pins: Array) -> bool:
        estimate = self._guide.estimate
        misses = abs(pins - self._shape) / estimate.pose.size
        limits = np.maximum(LOST_DISTANCE, LOST_SDS * np.hypot(*estimate.prior.shape_model.sd.T))
        return bool((misses > limits).any() and (misses <= limits).sum() < LOST_MOST_PINS)

    def _refitted(self, pins: Array) -> "Fit":
        proposer, guide = self._proposer, self._guide
        with serial_blas():
            if self._is_lost(pins):
                guide = proposer.guide(proposer.search.around(pins, guide.estimate))
            posterior = guide.refit(guide.estimate.from_image(pins))
        shape = np.where(np.isnan(pins), guide.estimate.to_image(posterior.shape), pins)
        return Fit(proposer, guide, posterior, shape, pins, self._unpinned or self)
