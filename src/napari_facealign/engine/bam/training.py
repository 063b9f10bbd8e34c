"""One spell of boosting for one level, on fresh positives, negatives and hard negatives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..pixels.channels import BASIC, GREY, ZERO
from ..pixels.frames import View
from ..runtime import Array
from .boosting import boost
from .haar import Corners, draw_features
from .lanes import LANES
from .level import Level
from .score import Classifiers, evaluate, measure, new_integral
from .warp import interleaved

HARD_ITERATIONS = 6
HARD_WEIGHT = 2.0
TRIED_SHARE = 0.5  # of the candidates, in each round,
MOST_TRIED = 200  # up to this many
LARGEST_MARGIN = 6.0  # bounds the weight of a mistaken label


class Samples(NamedTuple):
    """The first F are the positives."""

    frames: Array  # (F, C, H, W)
    sources: Array  # (S,) the frame of each
    vectors: Array  # (S, 2K)
    weights: Array  # (P, S) for each strong classifier


def improved(
    level: Level, views: Sequence[View], kept: Array, added: int, rng: np.random.Generator
) -> Level:
    """Keep the weak classifiers of these rounds, and boost some more after them."""
    samples = _draw_samples(level, views, rng)
    level = replace(level, classifiers=level.classifiers.taken(kept))
    settings, seen = level.settings, np.flatnonzero(level.space.model.seen)
    parts, positives = len(samples.weights), len(views)
    count = max(settings.candidates // parts, 6)
    anchors = np.arange(parts)[:, None] if settings.by_landmark else rng.choice(seen, (1, count))
    features = draw_features(rng, np.broadcast_to(anchors, (parts, count)), settings.reach)
    values, scores = _measured(level, samples, features)

    scores[:, positives:] *= -1
    weights = samples.weights * np.exp(np.minimum(-settings.shrinkage * scores, LARGEST_MARGIN))
    weights = weights.astype(np.float32)
    usable = np.array([GREY]) if settings.grey_only else np.arange(ZERO)
    chosen = np.zeros((parts, added, 4))
    for part in np.flatnonzero(weights[:, :positives].any(1)):
        tried = rng.random((added, count)).argsort(1)[:, : int(TRIED_SHARE * count)][:, :MOST_TRIED]
        rates = settings.steepness, settings.shrinkage
        boost(values[part], positives, weights[part], tried.copy(), usable, *rates, chosen[part])
    index, channels = np.moveaxis(chosen[..., :2].astype(np.int64), -1, 0)
    picked = np.take_along_axis(features, index[..., None], 1)
    new = Classifiers(picked, channels, chosen[..., 2], chosen[..., 3])
    return replace(level, classifiers=level.classifiers.followed_by(new))


def _draw_samples(level: Level, views: Sequence[View], rng: np.random.Generator) -> Samples:
    settings, space, count = level.settings, level.space, len(views)
    frames, points = level.frame.cut_distorted(views, settings.jitter, rng, BASIC)
    truths = space.completed(level.frame.to_pixels.inverse(points))
    hard = rng.permutation(count)[: settings.hard_negatives if level.classifiers.rounds else 0]
    sources = np.r_[np.repeat(np.arange(count), settings.negatives), hard]
    distances = rng.uniform(*settings.perturbation, len(sources)) / level.resolution
    wrong = space.perturbed(rng, truths[sources], distances)
    first_hard = len(wrong) - len(hard)
    for vector, source in zip(wrong[first_hard:], hard, strict=True):
        pixels = interleaved(frames[source])
        vector[:] = level.ascend(pixels, vector, HARD_ITERATIONS, level.climb.centre)[0]

    trust = np.array([view.weights for view in views]) * np.isfinite(points)
    misses = ((wrong - truths[sources]).reshape(len(wrong), -1, 2) ** 2).sum(2)
    if not settings.by_landmark:
        trust, misses = trust.mean(1, keepdims=True), misses.mean(1, keepdims=True)
    wrongness = 1 - np.exp(-misses * (level.resolution / settings.near_enough) ** 2 / 2)
    wrongness[first_hard:] *= HARD_WEIGHT * wrongness[first_hard:]
    classes = [part / (part.sum(0) + 1e-9) for part in (trust, wrongness * trust[sources])]
    weights = np.ascontiguousarray(np.concatenate(classes).T)
    return Samples(frames, np.r_[:count, sources], np.r_[truths, wrong], weights)


def _measured(level: Level, samples: Samples, features: Array) -> tuple[Array, Array]:
    """(P, G, S, LANES) values of the candidates, and (P, S) scores of the classifiers so far."""
    candidates = Corners.of(features, level.mesh, level.space.opposite)
    values = np.empty((*features.shape[:2], len(samples.sources), LANES), np.uint8)
    scores, integral = np.empty(samples.weights.shape), new_integral(level.mesh)
    scorer, moves, no_slope = level.scorer, samples.vectors * level.resolution, np.zeros(0)
    # Frame by frame, so that each stays in the processor's cache for all its samples.
    for source, pixels in enumerate(map(interleaved, samples.frames)):
        for index in np.flatnonzero(samples.sources == source).tolist():
            scores[:, index] = evaluate(scorer, pixels, moves[index], integral, no_slope)
            measure(candidates, integral, index, values)
    return values, scores
