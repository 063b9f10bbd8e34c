"""GentleBoost with arctangent weak classifiers."""

import numpy as np
from numpy import float32, uint64

from ..runtime import Array, kernel
from .lanes import LANES, load, splat, store
from .score import ZERO, squash

LEVELS = 256
FINALISTS = 3  # of a round's candidates, whose thresholds are searched
SPREAD_CREDIT = 0.5  # a threshold can use about this share of a difference in spread
NOISE = 4.0  # variance added to every feature's, in squared grey levels
SEARCH_STEPS = 4


@kernel
def boost(
    values: Array,
    positives: int,
    weights: Array,
    tried: Array,
    usable: Array,
    steepness: float,
    shrinkage: float,
    chosen: Array,
) -> None:
    """Add M weak classifiers to one strong one, and update the samples' (S,) weights.

    `values` is (G, S, LANES), positives first. Round m looks at the candidates `tried[m]`, on the
    `usable` channels. Rows of (M, 4) `chosen` become: candidate, channel, gain and threshold.
    """
    sums, factors = np.empty((2, LEVELS)), np.empty((2, LEVELS))
    for m in range(len(tried)):
        whole = weights.sum()
        for s in range(len(weights)):
            weights[s] /= whole
        promise, differences, variances = _screen(values, positives, weights, tried[m], usable)
        least = np.inf
        for _ in range(FINALISTS):
            best = promise.argmax()
            promise[best] = -1
            candidate, channel = tried[m, best // LANES], usable[best % LANES]
            sums[:] = 0
            for s in range(len(weights)):
                sums[int(s >= positives), values[candidate, s, channel]] += weights[s]
            gain = np.copysign(steepness / np.sqrt(variances[best]), differences[best])
            threshold, error = _best_threshold(sums, gain)
            if error < least:
                least = error
                chosen[m, 0], chosen[m, 1] = candidate, channel
                chosen[m, 2], chosen[m, 3] = gain, threshold
        for level in range(LEVELS):
            vote = squash(chosen[m, 2] * (level - ZERO) - chosen[m, 3])
            factors[1, level] = np.exp(shrinkage * vote)
            factors[0, level] = 1 / factors[1, level]
        column = values[int(chosen[m, 0]), :, int(chosen[m, 1])]
        for s in range(len(weights)):
            weights[s] *= factors[int(s >= positives), column[s]]


@kernel
def _screen(
    values: Array, positives: int, weights: Array, tried: Array, usable: Array
) -> tuple[Array, Array, Array]:
    """For each candidate and channel: how far apart the classes lie, the difference of their
    means, and the mean of their variances."""
    samples, count = len(weights), len(tried) * LANES
    promise, differences, variances = np.full(count, -1.0), np.zeros(count), np.ones(count)
    moments = np.empty((4, LANES), float32)
    edges = (0, positives, samples)
    masses = (weights[:positives].sum() + 1e-30, weights[positives:].sum() + 1e-30)
    for i in range(len(tried)):
        for side in range(2):
            first = second = splat(0)
            for s in range(edges[side], edges[side + 1]):
                value = load(values, tried[i] * samples + s) - splat(ZERO)
                weighted = splat(weights[uint64(s)]) * value
                first, second = first + weighted, second + weighted * value
            first = first * splat(1 / masses[side])
            store(moments, side, first)
            store(moments, 2 + side, second * splat(1 / masses[side]) - first * first)
        for j in range(len(usable)):
            lane, at = usable[j], i * LANES + j
            right, wrong = moments[2, lane] + NOISE, moments[3, lane] + NOISE
            differences[at] = moments[0, lane] - moments[1, lane]
            variances[at] = (right + wrong) / 2
            apart = abs(differences[at]) + SPREAD_CREDIT * max(np.sqrt(wrong) - np.sqrt(right), 0)
            promise[at] = apart * apart / variances[at]
    return promise, differences, variances


@kernel
def _best_threshold(sums: Array, gain: float) -> tuple[float, float]:
    """By halving steps, from (2, LEVELS) weights of positives and negatives. Also its error."""
    best = 0.0
    for level in range(LEVELS):
        best += (sums[0, level] + sums[1, level]) * gain * (level - ZERO)
    least, step = _error(sums, gain, best), abs(gain) * 12 + 0.3
    for _ in range(SEARCH_STEPS):
        for threshold in (best - step, best + step):
            error = _error(sums, gain, threshold)
            if error < least:
                least, best = error, threshold
        step /= 2
    return best, least


@kernel
def _error(sums: Array, gain: float, threshold: float) -> float:
    """The paper's equation 8."""
    error = 0.0
    for level in range(LEVELS):
        vote = squash(gain * (level - ZERO) - threshold)
        error += sums[0, level] * (1 - vote) * (1 - vote) + sums[1, level] * (1 + vote) * (1 + vote)
    return error
