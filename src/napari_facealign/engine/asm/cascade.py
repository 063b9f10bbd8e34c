"""The stages in sequence: learning them, and running one on an image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import float32

from ..aligner import InImage
from ..lesson import Lesson
from ..pixels.pyramid import Pyramid
from ..runtime import Array, parallel_map
from ..shape import Pose, ShapeModel
from .forest import draw_tests
from .inference import Likelihood, Posterior, Prior, doubted, infer, infer_from_peaks
from .maps import resample_maps, sample_maps
from .settings import Level, Settings
from .stage import Stage

FRAMES = 128  # for all the trees of a stage; an update renders its share of them,
FEWEST_FRAMES = 43  # or this many: trees that have each seen few labels make a worse forest
TREE_BUDGET = 1000  # for all the landmarks of a stage
FEWEST_TREES, MOST_TREES = 8, 32  # for each landmark
CROWD = 200  # past this many landmarks, neighbours stand in for each other's trees
FARTHEST_POINT = 4.0  # shape units beyond the mean shape's box that a frame may reach

RESPONSE_FLOOR = 0.008
SCORE_FLOOR = 0.05
CARRY = 0.5  # weight of each stage's log response, relative to the next one's
FIRST_DOUBT = 0.25  # shape units: how far off the first start may be
CARRIED_DOUBT = 2.0  # times their variance: each stage starts from the sites of the one before
ROUNDS = 4
MIDDLE_ROUNDS = 2  # of a stage that starts close, and only hands a start to the next

# The likelihood is the response raised to a power. Neighbours repeat each other's evidence,
# so the power falls as landmarks get denser.
SHARPNESS = 6.9
SHARPNESS_LANDMARKS = 20  # at which it has that value
SHARPNESS_DECAY = 0.8
SHARPNESS_RANGE = (2.5, 14.0)
NEUTRAL_RESPONSE = 0.5
OUTLIER_RESPONSE = 0.01


@dataclass(frozen=True)
class Hypothesis(InImage):
    """One explanation of an image, after one or more stages."""

    pyramid: Pyramid
    pose: Pose  # of the latest frame, in the pyramid's pixels
    prior: Prior
    log_response: Array  # flat maps: the weighted mean over the stages so far
    likelihood: Likelihood
    posterior: Posterior
    scores: tuple[float, ...]  # each stage's mean log response at its result

    @property
    def score(self) -> float:
        return sum(self.scores) / len(self.scores)

    @cached_property
    def shape(self) -> Array:
        """In the pyramid's pixels."""
        return self.pose(self.posterior.shape)

    def found_at(self, shape: Array) -> Array:
        """(K,) responses of all the stages together, at a shape in shape units."""
        _, windows, _, frame = self.likelihood
        return np.asarray(np.exp(sample_maps(self.log_response, *windows, frame.to_pixels(shape))))


@dataclass(frozen=True)
class Cascade:
    settings: Settings
    prior: Prior
    stages: tuple[Stage, ...]

    @property
    def inherited(self) -> bool:
        """Whether some trees came from a file."""
        return any(stage.inherited for stage in self.stages)

    @classmethod
    def learn(
        cls,
        lesson: Lesson,
        shape_model: ShapeModel,
        settings: Settings,
        seed: Sequence[int],
        previous: Cascade | None,
        share: float,
    ) -> Cascade:
        """Grow this share of a full set of trees, and fill up with the newest of `previous`."""
        olds = previous.stages if previous else ()
        levels = _levels(settings, lesson, len(olds))
        if previous and previous.inherited:
            levels = [stage.level for stage in olds]
        elif previous and (previous.prior.shape_model.seen != shape_model.seen).any():
            share = 1  # a landmark's first label changes what a shape unit is
        extent = lesson.shapes[abs(lesson.shapes - shape_model.mean) < FARTHEST_POINT]
        extent = np.r_[extent, shape_model.mean]

        def learn_stage(index: int) -> Stage:
            rng, level = np.random.default_rng([*seed, index + 1]), levels[index]
            old = olds[index] if index < len(olds) else None
            tests = old.tests if old else draw_tests(rng, level.reach, settings.grey_only)
            stage = Stage.untrained(level, shape_model, extent, tests)
            total = _tree_count(len(shape_model.mean), level)
            inherited = min(old.inherited, total) if old else 0
            if inherited:
                # New trees get no more votes than their share of the labels.
                total = int(np.ceil(total * lesson.cropped_share))
            part = 1 if previous and not old else share
            trees, forests = int(np.ceil(part * total)), stage.forests
            if views := lesson.views(rng, max(FEWEST_FRAMES, int(part * FRAMES)), part):
                forests = stage.grow(views, trees, (old or stage).forests, settings, rng)
            if old:
                own = old.forests.trees - old.inherited
                kept = np.r_[: min(total - forests.trees, own), own : own + inherited]
                forests = forests.followed_by(old.forests, kept)
            return replace(stage, forests=forests, inherited=inherited)

        # The finest stage is the longest job, so it starts first.
        stages = parallel_map(learn_stage, reversed(range(len(levels))))
        return cls(settings, Prior(shape_model), tuple(reversed(stages)))

    def begin(self, pyramid: Pyramid, pose: Pose, start: Array, pins: Array) -> Hypothesis:
        """The first stage, from a (K,) shape near `pose`. Pins are in the image's own pixels."""
        return self._run(pyramid, pose, start, pins, None)

    def advance(self, hypothesis: Hypothesis, pins: Array) -> Hypothesis:
        """The next stage."""
        return self._run(
            hypothesis.pyramid, hypothesis.fitted_pose, hypothesis.shape, pins, hypothesis
        )

    def _run(
        self, pyramid: Pyramid, pose: Pose, start: Array, pins: Array, previous: Hypothesis | None
    ) -> Hypothesis:
        scores = previous.scores if previous else ()
        stage, start = self.stages[len(scores)], pose.inverse(start)
        frame = stage.frame
        windows = stage.windows(start)
        if previous:
            old = previous.likelihood
            to_old = old.frame.to_pixels @ previous.pose.inverse @ pose @ frame.to_pixels.inverse
            carried = resample_maps(previous.log_response, *old.windows, *windows, *to_old)
            sites = doubted(previous.posterior.sites, CARRIED_DOUBT, pose.inverse @ previous.pose)
        else:
            carried = np.zeros(windows.starts[-1], float32)
            sites = self.prior.weak_sites(start, FIRST_DOUBT)
        response = stage.respond(pyramid, pose, windows, carried)
        own_share = float32(1 / sum(CARRY**age for age in range(len(scores) + 1)))
        log_response = carried + own_share * (np.log(response + float32(RESPONSE_FLOOR)) - carried)

        density = len(start) / SHARPNESS_LANDMARKS
        sharpness = float(np.clip(SHARPNESS * density**-SHARPNESS_DECAY, *SHARPNESS_RANGE))
        sharpness *= min(1, CROWD / len(start)) ** 0.5
        values = np.exp(float32(sharpness) * (log_response - float32(np.log(NEUTRAL_RESPONSE))))
        likelihood = Likelihood(
            values, windows, (OUTLIER_RESPONSE / NEUTRAL_RESPONSE) ** sharpness, frame
        )
        if self.settings.best_candidate:
            posterior = infer_from_peaks(self.prior, likelihood._replace(values=response))
        else:
            rounds = MIDDLE_ROUNDS if 0 < len(scores) < len(self.stages) - 1 else ROUNDS
            posterior = infer(
                self.prior, likelihood, sites, pose.inverse(pyramid.reflect(pins)), rounds
            )
        found = sample_maps(response, *windows, frame.to_pixels(posterior.shape))
        score = float(np.log(found[self.prior.shape_model.seen] + SCORE_FLOOR).mean())
        return Hypothesis(
            pyramid, pose, self.prior, log_response, likelihood, posterior, (*scores, score)
        )


def _tree_count(landmarks: int, level: Level) -> int:
    fewest = FEWEST_TREES * min(1, CROWD / landmarks)
    return max(2, int(np.clip(TREE_BUDGET / landmarks, fewest, MOST_TREES) / level.thinning))


def _levels(settings: Settings, lesson: Lesson, earlier: int) -> Sequence[Level]:
    """Once the finest level is in use, it stays."""
    *coarser, finest = settings.levels
    is_whole = not coarser or earlier > len(coarser) or lesson.suits_finest(finest.resolution)
    return settings.levels if is_whole else coarser
