"""A proposed shape, and refitting it around points that a person has pinned."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..labels import Points
from . import inputs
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


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Landmarks on one image. A fit never changes: pinning returns a new one."""

    _search: Search
    _calibration: Calibration
    _refitter: Refitter
    _posterior: Posterior
    _shape: Array  # (K,) complex, image pixels
    _pins: Array  # likewise, NaN where free
    _unpinned: "Fit | None" = field(default=None)

    @classmethod
    def of(cls, search: Search, calibration: Calibration, found: Hypothesis) -> "Fit":
        shape = found.to_image(found.posterior.shape)
        return cls(search, calibration, Refitter(found), found.posterior, shape, search.no_pins)

    @property
    def points(self) -> Points:
        """(K, 2): x, y in image pixels, always finite."""
        return to_xy(self._shape)

    @cached_property
    def confidence(self) -> Points:
        """(K,): the chance that each point needs no drag. Pins have 1."""
        chance = self._calibration.confidence(self._refitter.hypothesis, self._posterior)
        return np.where(np.isnan(self._pins), chance, 1.0)

    @property
    def score(self) -> float:
        """How much the image looks like the object here: from 0 to about 1, higher is better."""
        return float(np.exp(self._refitter.hypothesis.score))

    def pin(self, index: int, point: ArrayLike) -> "Fit":
        """A fit that holds landmark `index` at (x, y), and every earlier pin, exactly."""
        return self._refitted(self._with(self._pins, {index: point}))

    def with_pins(self, pins: Mapping[int, ArrayLike]) -> "Fit":
        """A fit that holds these landmarks at their (x, y), and no others."""
        unpinned = self._unpinned or self
        if not pins:
            return unpinned
        points = self._with(self._search.no_pins, pins)
        return (self if unpinned._is_lost(points) else unpinned)._refitted(points)

    def showing(self, points: ArrayLike) -> "Fit":
        """This fit with its free points at (K, 2) `points`, until the next pin moves them."""
        shape = inputs.as_points(points, "points", self._shape.shape)
        shape = np.where(np.isnan(shape) | np.isfinite(self._pins), self._shape, shape)
        shown = self._posterior._replace(shape=self._refitter.hypothesis.from_image(shape))
        return replace(self, _shape=shape, _posterior=shown)

    def _with(self, pins: Array, more: Mapping[int, ArrayLike]) -> Array:
        pins = pins.copy()
        for index, point in more.items():
            pins[inputs.as_index(index, len(pins))] = inputs.as_point(point, "A pin")
        return pins

    def _is_lost(self, pins: Array) -> bool:
        misses = abs(pins - self._shape) / self._refitter.hypothesis.pose.size
        limits = np.maximum(LOST_DISTANCE, LOST_SDS * np.hypot(*self._search.shape_model.sd.T))
        return bool((misses > limits).any() and (misses <= limits).sum() < LOST_MOST_PINS)

    def _refitted(self, pins: Array) -> "Fit":
        refitter = self._refitter
        with serial_blas():
            if self._is_lost(pins):
                refitter = Refitter(self._search.around(pins, refitter.hypothesis))
            posterior = refitter.refit(refitter.hypothesis.from_image(pins))
        shape = np.where(np.isnan(pins), refitter.hypothesis.to_image(posterior.shape), pins)
        unpinned = self._unpinned or self
        return Fit(self._search, self._calibration, refitter, posterior, shape, pins, unpinned)
