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
# One stray point is likelier than a wrong object, so the estimate stays unless a rival outscores
KEEPING_COST = 0.06  # it less this,
MISS_COST = 0.03  # and less this much of each pin's squared miss, where 1 is that far


class Guide(NamedTuple):
    """How the points of one estimate are proposed, refitted and judged, in its shape units."""

    estimate: Estimate
    posterior: Posterior
    refit: Callable[[Array], Posterior]
    confidence: Callable[[Posterior], Array]

    @classmethod
    def calibrated(
        cls, calibration: Calibration, found: Estimate, refit: Callable[[Array], Posterior]
    ) -> Guide:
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
    def by_asm(cls, calibration: Calibration, found: Estimate) -> Guide:
        assert isinstance(found, Hypothesis)
        return cls.calibrated(calibration, found, Refitter(found, calibration.proneness).refit)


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
    _anchors: Array  # where each pin began, or was at the last search: slow drags add up from here
    _unpinned: Fit | None = field(default=None)

    @classmethod
    def of(cls, proposer: Proposer, found: Estimate) -> Fit:
        guide = proposer.guide(found)
        shape = found.to_image(guide.posterior.shape)
        no_pins = proposer.search.no_pins
        return cls(proposer, guide, guide.posterior, shape, no_pins, no_pins)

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

    def pin(self, index: int, point: ArrayLike) -> Fit:
        """A fit that holds landmark `index` at (x, y), and every earlier pin, exactly."""
        return self._refitted(self._with(self._pins, {index: point}))

    def with_pins(self, pins: Mapping[int, ArrayLike]) -> Fit:
        """A fit that holds these landmarks at their (x, y), and no others."""
        unpinned = self._unpinned or self
        if not pins:
            return unpinned
        points = self._with(self._proposer.search.no_pins, pins)
        return (self if unpinned._is_lost(points) else unpinned)._refitted(points)

    def showing(self, points: ArrayLike) -> Fit:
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

    @property
    def _origins(self) -> Array:
        return np.where(np.isnan(self._anchors), self._shape, self._anchors)

    def _misses(self, pins: Array, shape: Array) -> Array:
        """Of the pins alone, scaled so that over 1 is too far for the same object."""
        estimate = self._guide.estimate
        limits = np.maximum(LOST_DISTANCE, LOST_SDS * np.hypot(*estimate.prior.shape_model.sd.T))
        return np.asarray(abs(pins - shape) / estimate.pose.size / limits)[np.isfinite(pins)]

    def _is_lost(self, pins: Array) -> bool:
        far = self._misses(pins, self._origins) > 1
        return bool(far.any() and (~far).sum() < LOST_MOST_PINS)

    def _searched_again(self, pins: Array) -> Guide:
        current = self._guide.estimate
        misses = self._misses(pins, current.to_image(current.posterior.shape))
        handicap = KEEPING_COST + MISS_COST * float(misses @ misses)
        found = self._proposer.search.around(pins, current, handicap)
        return self._guide if found is current else self._proposer.guide(found)

    def _refitted(self, pins: Array) -> Fit:
        guide, anchors = self._guide, np.where(np.isnan(pins), pins, self._origins)
        with serial_blas():
            if self._is_lost(pins):
                guide, anchors = self._searched_again(pins), pins
            posterior = guide.refit(guide.estimate.from_image(pins))
        shape = np.where(np.isnan(pins), guide.estimate.to_image(posterior.shape), pins)
        return Fit(self._proposer, guide, posterior, shape, pins, anchors, self._unpinned or self)
