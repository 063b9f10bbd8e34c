"""Searching one image: from the locator's candidates to the best hypothesis."""

from collections.abc import Callable
from functools import cached_property, partial
from operator import itemgetter

import numpy as np

from .aligner import Aligner, Estimate
from .locator.candidates import Candidates, Plausibility, Start
from .locator.locator import Locator
from .pixels.pyramid import Pyramid
from .runtime import Array, parallel_map
from .shape import Pose
from .shape.pose import POINT_SIZE, fit_pose
from .shape.procrustes import is_reflected

MOST_STARTS = 6
START_GAP = 0.25  # under the locator's best score
MOST_FINALISTS = 3
FINALIST_GAP = 0.22  # under the best hypothesis's rating
JUDGED_GAP = 0.08  # likewise: only so close a call is worth the judge's time
FINALIST_DISTANCE = 0.08  # shape units, mean over the landmarks
JUDGED_DISTANCE = 0.25  # likewise: between two fits of one object the judge knows no better

# The search widens when its result scores under what is expected, and sooner if the locator
# had no clear favourite.
CONTESTED_STARTS = 3
SHORTFALL, CONTESTED_SHORTFALL = 0.4, 0.15
FACE_MARGIN = 0.1
# In clutter the object may be far down the locator's list, which is tried last, and only if the
# template doubts the result too.
LAST_SHORTFALL, LAST_MATCH, LAST_STARTS = 0.25, 0.7, 32

PIN_SD = 0.2  # shape units, besides the shape model's spread
PIN_WEIGHT = 0.05  # against the locator's score
MOST_RESTARTS = 4
SIZES_ABOUT_ONE_PIN = (0.7, 1.0, 1.4)
CLICK_WEIGHT = 0.3  # of the squared distance from a click to the object, in shape units

Judge = Callable[[Estimate], float]  # adds to the ratings of the last rivals


class Search:
    """The scans of the image are kept, so that searching again around a pin is quick."""

    def __init__(
        self,
        cascade: Aligner,
        locator: Locator,
        pyramid: Pyramid,
        expected: float,
        judge: Judge | None = None,
    ) -> None:
        """`expected` is the score that a right result usually has."""
        self._cascade, self._locator, self._pyramid = cascade, locator, pyramid
        self._expected, self._judge = expected, judge
        self.shape_model = cascade.prior.shape_model
        self.no_pins = np.full(len(self.shape_model.mean), np.nan, complex)

    def everywhere(self) -> Estimate:
        prior = self._locator.poses.score
        starts = self._usual.best(MOST_STARTS, START_GAP)
        contested = len(starts) >= CONTESTED_STARTS
        best = self._best(starts if contested else starts[:1], self.no_pins, prior)
        if not contested and best.score < self._expected - CONTESTED_SHORTFALL:
            best = self._best(starts[1:], self.no_pins, prior, best)
        if contested and best.score < self._expected + FACE_MARGIN:
            best = self._best(self._faces, self.no_pins, prior, best)
        if self._locator.surroundings and best.score < self._expected - CONTESTED_SHORTFALL:
            bare = self._locator.find(self._pyramid, prior, bare=True)
            best = self._best(bare.best(MOST_STARTS, START_GAP), self.no_pins, prior, best)
        if best.score < self._expected - (CONTESTED_SHORTFALL if contested else SHORTFALL):
            best = self._best(self._unusual.best(MOST_STARTS, START_GAP), self.no_pins, prior, best)
        if (
            best.score < self._expected - LAST_SHORTFALL
            and self._locator.template.match(best.pyramid, best.fitted_pose) < LAST_MATCH
        ):
            unlikely = self._usual.best(LAST_STARTS)[len(starts) :]
            best = self._best(unlikely, self.no_pins, prior, best)
        return best

    def near(self, click: complex) -> Estimate:
        def prior(pyramid: Pyramid, pose: Pose) -> Array:
            place = pose.inverse(pyramid.reflect(np.array(click)))
            distance = abs(place[..., None] - np.r_[0, self.shape_model.mean]).min(-1)
            usual = self._locator.poses.score(pyramid, pose, anywhere=True)
            return np.asarray(usual - CLICK_WEIGHT * (distance**2 + 0.1 * abs(place) ** 2))

        found = self._locator.find(self._pyramid, prior, near=click)
        best = self._best(found.best(MOST_STARTS, START_GAP), self.no_pins, prior)
        if best.score >= self._expected - CONTESTED_SHORTFALL:
            return best
        found = self._locator.find(self._pyramid, prior, near=click, unusual=True)
        return self._best(found.best(MOST_STARTS, START_GAP), self.no_pins, prior, best)

    def from_shape(self, shape: Array) -> Estimate:
        """Refine a (K,) shape in image pixels, which may have missing points."""
        start = self._start_at(shape)
        shape = start.pyramid.reflect(shape)
        return self._refine(
            start, np.where(np.isnan(shape), start.pose(self.shape_model.mean), shape)
        )

    def from_pose_of(self, shape: Array) -> Estimate:
        """What would be proposed if the locator found this shape's pose."""
        start = self._start_at(shape)
        return self._refine(start, start.pose(self.shape_model.mean))

    def around(self, pins: Array, current: Estimate, handicap: float) -> Estimate:
        """The best hypothesis for (K,) pins. The current one, far from them, has a handicap."""
        held = np.isfinite(pins)
        mean = self.shape_model.mean[held]
        variance = (self.shape_model.sd[held] ** 2).sum(1) + PIN_SD**2
        starts = [Start(current.pyramid, current.pose)]
        for found in (self._usual, self._unusual):
            targets = np.where(
                found.flipped[:, None], self._pyramid.mirrored().reflect(pins[held]), pins[held]
            )
            misses = targets - found.shifts[:, None] - found.scales[:, None] * mean
            costs = (abs(misses / found.scales[:, None]) ** 2 / variance).mean(1)
            moved = found._replace(
                scores=found.scores - PIN_WEIGHT * costs, shifts=found.shifts + misses.mean(1)
            )
            starts += moved.best(MOST_RESTARTS)
        for pyramid in self._locator.sides(self._pyramid) if len(mean) > 1 else [current.pyramid]:
            targets = pyramid.reflect(pins[held])
            sizes = SIZES_ABOUT_ONE_PIN if len(mean) == 1 else (1.0,)
            starts += [
                Start(pyramid, fit_pose(mean, targets, fallback=size * current.pose.scale))
                for size in sizes
            ]
        prior = self._locator.poses.score
        best = self._best(starts, pins, prior)
        better = self._rating(prior, best) > self._rating(prior, current) - handicap
        return best if better else current

    @cached_property
    def _usual(self) -> Candidates:
        return self._locator.find(self._pyramid, self._locator.poses.score)

    @cached_property
    def _unusual(self) -> Candidates:
        return self._locator.find(self._pyramid, self._locator.poses.score, unusual=True)

    @cached_property
    def _faces(self) -> list[Start]:
        return self._locator.faces(self._pyramid)

    def _start_at(self, shape: Array) -> Start:
        model, pyramid = self.shape_model, self._pyramid
        if self._locator.poses.reflected is not None and is_reflected(
            model.mean, shape, model.pose_weights
        ):
            pyramid = pyramid.mirrored()
        return Start(pyramid, model.pose_of(pyramid.reflect(shape), POINT_SIZE * pyramid.diagonal))

    def _refine(self, start: Start, shape: Array) -> Estimate:
        hypothesis = self._cascade.begin(*start, shape, self.no_pins)
        for _ in self._cascade.stages[1:]:
            hypothesis = self._cascade.advance(hypothesis, self.no_pins)
        return hypothesis

    def _best(
        self,
        starts: list[Start],
        pins: Array,
        prior: Plausibility,
        holder: Estimate | None = None,
    ) -> Estimate:
        """Run the first stage from every start, and the later ones from the best few results."""
        cascade, mean = self._cascade, self.shape_model.mean
        rate = partial(self._rating, prior)
        rivals = parallel_map(lambda start: cascade.begin(*start, start.pose(mean), pins), starts)
        for _ in cascade.stages[1:]:
            rivals = parallel_map(
                lambda rival: cascade.advance(rival, pins), _finalists(rivals, rate)
            )
        rivals = [holder, *rivals] if holder else rivals
        rated = [(rate(rival), rival) for rival in rivals]
        top, best = max(rated, key=itemgetter(0))
        if judge := self._judge:
            close = [
                (rating, rival)
                for rating, rival in rated
                if rating > top - JUDGED_GAP and _apart(rival, best) > JUDGED_DISTANCE
            ]
            if close:
                _, best = max([(top, best), *close], key=lambda pair: pair[0] + judge(pair[1]))
        return best

    def _rating(self, prior: Plausibility, rival: Estimate) -> float:
        where = rival.pyramid, rival.fitted_pose
        return rival.score + float(prior(*where)) + self._locator.surroundings_score(*where)


def _finalists(rivals: list[Estimate], rate: Callable[[Estimate], float]) -> list[Estimate]:
    if len(rivals) < 2:
        return rivals
    ratings = np.array([rate(rival) for rival in rivals])
    finalists: list[Estimate] = []
    for index in np.argsort(-ratings):
        rival = rivals[index]
        if len(finalists) == MOST_FINALISTS or ratings[index] < ratings.max() - FINALIST_GAP:
            break
        if all(_apart(rival, other) > FINALIST_DISTANCE for other in finalists):
            finalists.append(rival)
    return finalists


def _apart(one: Estimate, other: Estimate) -> float:
    """The mean distance between their landmarks in the image, in the first one's shape units."""
    gaps = one.pyramid.reflect(one.shape) - other.pyramid.reflect(other.shape)
    return float(abs(gaps).mean()) / one.pose.size
