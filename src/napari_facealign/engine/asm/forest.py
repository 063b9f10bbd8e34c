"""Random forests that classify pixels by comparing pairs of nearby values.

A test subtracts one probe from another and compares the result with a threshold. Trees are
complete and stored as heaps: the root is node 1, and node n has the children 2n (at or under
the threshold) and 2n + 1. Samples are positions in a flat array of feature planes.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy import float32, int16, int32, int64, uint32, uint64

from ..pixels.channels import BASIC, CHANNELS, CONTRAST, GREY, ORIENTATIONS, ZERO
from ..runtime import Array, kernel

DEPTH = 8
LEAVES = 2**DEPTH
NEVER = 999  # the threshold of a node that does not split
LEAF_POWER = 0.3  # trees are combined by a power mean, so that they have to agree
LEAF_STEPS = 255
LABEL_STEPS = 255

# Fetching pixels is what training spends its time on, so tests come in groups that share them:
# every pair among a few probes and a constant zero.
PROBES = 4
PAIRS = np.array(list(combinations(range(PROBES + 1), 2)))
GROUP = len(PAIRS)
TEST_POOL = 500 * GROUP
PROBE_SDS = (0.05, 0.55)  # of the reach; each group draws its own, so that many are very local
CROSS_ORIENTATION_SHARE = 0.1
# How often a channel is drawn, against one gradient direction.
BRIGHTNESS_ODDS = 0.5
LATER_ODDS = 1.2  # edge slants and textures

GROUPS_PER_SPLIT = 8
TESTS_PER_SPLIT = GROUPS_PER_SPLIT * GROUP
SAMPLES_PER_SPLIT = 128
FEWEST_TO_SPLIT = 8
LEAST_IMPURITY_TO_SPLIT = 0.02 * LABEL_STEPS**2


class Forests(NamedTuple):
    """T trees for each of K landmarks, newest first."""

    nodes: Array  # (K, T, LEAVES, 2) int16: the test's number in the pool, and the threshold
    leaves: Array  # (K, T, LEAVES) uint8: probability ** LEAF_POWER; all 0 in an untrained tree

    @classmethod
    def untrained(cls, landmarks: int, trees: int) -> Forests:
        nodes = np.zeros((landmarks, trees, LEAVES, 2), int16)
        return cls(nodes, np.zeros((landmarks, trees, LEAVES), np.uint8))

    @property
    def trees(self) -> int:
        return int(self.leaves.shape[1])

    def followed_by(self, older: Forests, kept: Array) -> Forests:
        """These trees, then those of `older` whose numbers are `kept`."""
        pairs = zip(self, older, strict=True)
        return Forests(*(np.concatenate([new, old.take(kept, 1)], 1) for new, old in pairs))


def draw_tests(rng: np.random.Generator, reach: int, grey_only: bool) -> Array:
    """(TEST_POOL, 2, 3) int8: pairs of probes, each a channel, dy and dx."""
    groups = TEST_POOL // GROUP
    sd = np.maximum(0.6, reach * rng.uniform(*PROBE_SDS, (groups, 1, 1)))
    probes = np.empty((groups, PROBES + 1, 3), np.int8)
    probes[..., 1:] = rng.normal(0, sd, (groups, PROBES + 1, 2)).round().clip(-reach, reach)
    odds = np.ones(CHANNELS)
    odds[[CONTRAST, GREY]], odds[ZERO], odds[BASIC:] = BRIGHTNESS_ODDS, 0, LATER_ODDS
    probes[..., 0] = GREY if grey_only else rng.choice(CHANNELS, (groups, 1), p=odds / odds.sum())
    crossed = rng.random((groups, PROBES + 1)) < CROSS_ORIENTATION_SHARE
    crossed &= probes[..., 0] < ORIENTATIONS
    probes[crossed, 0] = rng.integers(ORIENTATIONS, size=crossed.sum())
    probes[:, PROBES] = ZERO, 0, 0
    return np.ascontiguousarray(probes[:, PAIRS].reshape(TEST_POOL, 2, 3))


def flat_offsets(tests: Array, height: int, width: int) -> Array:
    """(TEST_POOL, 2) int32: the probes as offsets into flattened (channels, height, width)."""
    return np.asarray(tests.astype(int32) @ np.array([height * width, width, 1], int32))


@kernel
def uniform(state: Array) -> float:
    """The next number in [0, 1) of a linear congruential generator; `state` is one uint64."""
    state[0] = state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return float(int64(state[0] >> uint64(40))) * (1 / 2**24)


@kernel
def grow_tree(
    state: Array,
    pixels: Array,
    offsets: Array,
    positions: Array,
    labels: Array,
    nodes: Array,
    leaves: Array,
) -> None:
    """Fill one tree from samples with labels between 0 and 1."""
    # A sample is its position, with its label in the low byte.
    samples, spare = np.empty(len(positions), int64), np.empty(len(positions), int64)
    for i in range(len(samples)):
        samples[i] = positions[i] << 8 | int(labels[i] * LABEL_STEPS + 0.5)
    spans, values = np.zeros((2 * LEAVES, 2), int64), np.zeros(2 * LEAVES, float32)
    probed = np.zeros((PROBES + 2, SAMPLES_PER_SPLIT), int32)
    spans[1, 1] = len(samples)
    for node in range(1, 2 * LEAVES):
        start, stop = spans[node, 0], spans[node, 1]
        count, total, squares = stop - start, 0, 0
        for i in range(start, stop):
            label = samples[uint64(i)] & 255
            total += label
            squares += label * label
        # The parent counts as one more sample, so an empty node inherits its value.
        values[node] = (total / LABEL_STEPS + values[node // 2]) / (count + (node > 1))
        if node >= LEAVES:
            leaf = node - LEAVES
            if leaf and values[node] == values[node - 1]:
                leaves[leaf] = leaves[leaf - 1]
            else:
                leaves[leaf] = max(1, int(LEAF_STEPS * values[node] ** float32(LEAF_POWER) + 0.5))
            continue
        nodes[node, 0], nodes[node, 1] = 0, NEVER
        if count < FEWEST_TO_SPLIT or squares - total * total / count < LEAST_IMPURITY_TO_SPLIT:
            continue
        test, threshold = _best_split(state, pixels, offsets, samples, start, count, spare, probed)
        if threshold == NEVER:
            continue
        first, second = offsets[test, 0], offsets[test, 1]
        middle, moved = start, 0
        for i in range(start, stop):
            sample = samples[uint64(i)]
            above = int(_difference(pixels, sample >> 8, first, second) > threshold)
            # Writing to both sides and advancing one avoids an unpredictable branch.
            samples[uint64(middle)] = spare[uint64(moved)] = sample
            middle += 1 - above
            moved += above
        for i in range(moved):
            samples[uint64(middle + i)] = spare[i]
        nodes[node, 0], nodes[node, 1] = test, threshold
        spans[2 * node, 0], spans[2 * node, 1] = start, middle
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, stop


@kernel
def _best_split(
    state: Array,
    pixels: Array,
    offsets: Array,
    samples: Array,
    start: int,
    count: int,
    places: Array,
    probed: Array,
) -> tuple[int, int]:
    """The random test and threshold that lower the Gini impurity of an even subsample most.

    `places` and `probed` are scratch space. Row PROBES of `probed` stays 0.
    """
    taken, weights = min(count, SAMPLES_PER_SPLIT), PROBES + 1
    stride, phase, total = count / taken, uniform(state), 0
    for i in range(taken):
        sample = samples[uint64(start + int((i + phase) * stride))]
        # A weight is a label above a count of 1, so that one sum gives both totals.
        places[i], probed[weights, i] = sample >> 8, (sample & 255) << 8 | 1
        total += sample & 255
    for i in range(taken, SAMPLES_PER_SPLIT):
        probed[weights, i] = 0
    tried = np.empty((3, TESTS_PER_SPLIT), int32)
    for round_ in range(GROUPS_PER_SPLIT):
        group = GROUP * int(uniform(state) * (len(offsets) // GROUP))
        a, b = offsets[group, 0], offsets[group, 1]
        c, d = offsets[group + 1, 1], offsets[group + 2, 1]
        for i in range(taken):
            at = places[i]
            probed[0, i], probed[1, i] = pixels[uint64(at + a)], pixels[uint64(at + b)]
            probed[2, i], probed[3, i] = pixels[uint64(at + c)], pixels[uint64(at + d)]
        for pair in range(GROUP):
            first, second = uint64(PAIRS[pair, 0]), uint64(PAIRS[pair, 1])
            one, other = uint64(uniform(state) * taken), uint64(uniform(state) * taken)
            twice = (
                probed[first, one]
                - probed[second, one]
                + probed[first, other]
                - probed[second, other]
            )
            threshold = int32(twice >> 1)
            # One loop of fixed length and narrow types: a few vector instructions.
            sums = int32(0)
            for i in range(SAMPLES_PER_SPLIT):
                passes = int32(probed[first, i] - probed[second, i]) > threshold
                sums = int32(sums + passes * probed[weights, i])
            slot = round_ * GROUP + pair
            tried[0, slot], tried[1, slot], tried[2, slot] = group + pair, threshold, sums

    # Branching on the gains only now keeps the loops above running without a stall.
    best = 0  # the gain, above the number of its slot
    for slot in range(TESTS_PER_SPLIT):
        above, above_total = float32(tried[2, slot] & 255), float32(tried[2, slot] >> 8)
        below, below_total = float32(taken) - above, float32(total) - above_total
        gain = (
            above_total * above_total / max(above, float32(1)) + below_total * below_total / below
        )
        best = max(best, int(gain * (above > 0)) << 8 | slot)
    slot = best & 255
    return tried[0, slot], tried[1, slot] if best >> 8 else NEVER


@kernel
def _difference(pixels: Array, place: int, first: int, second: int) -> int32:
    return int32(pixels[uint64(place + first)]) - int32(pixels[uint64(place + second)])


@kernel
def add_votes(
    pixels: Array,
    offsets: Array,
    nodes: Array,
    leaves: Array,
    positions: Array,
    votes: Array,
    reached: Array,
) -> None:
    """Add one tree's leaf to the vote of each sample. `reached` is scratch space."""
    count, table = len(positions), np.empty((3, LEAVES), int32)
    first, second, thresholds = table[0], table[1], table[2]
    for node in range(1, LEAVES):
        test = uint64(nodes[node, 0])
        first[node], second[node] = offsets[test, 0], offsets[test, 1]
        thresholds[node] = nodes[node, 1]
    for i in range(count):
        reached[i] = 2 + (_difference(pixels, positions[i], first[1], second[1]) > thresholds[1])
    for _ in range(DEPTH - 1):
        # Level by level, so that the processor can overlap the samples' loads.
        for i in range(count):
            at = uint32(reached[i])
            difference = _difference(pixels, positions[i], first[at], second[at])
            reached[i] = 2 * int64(at) + (difference > thresholds[at])
    for i in range(count):
        votes[i] += leaves[uint64(reached[i] - LEAVES)]
