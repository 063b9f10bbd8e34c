"""Random forests that classify pixels by comparing pairs of nearby values.

A test subtracts one probe from another and compares the result with a threshold. Trees are
complete and stored as heaps: the root is node 1, and node n has the children 2n (at or under
the threshold) and 2n + 1. Samples are positions in a flat array of feature planes.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64, uint64

from ..pixels.channels import GREY, ORIENTATIONS, ZERO
from ..runtime import Array, kernel

DEPTH = 8
LEAVES = 2**DEPTH
NEVER = 999  # the threshold of a node that does not split
LEAF_POWER = 0.3  # trees are combined by a power mean, so that they have to agree
LEAF_STEPS = 255

TEST_POOL = 4096
SHORTEST_REACH = 0.15  # each test draws its own reach, from this share of the full one
CROSS_ORIENTATION_SHARE = 0.4
SINGLE_PROBE_SHARE = 0.3

TESTS_PER_SPLIT = 24
THRESHOLDS_PER_TEST = 2
SAMPLES_PER_SPLIT = 64
FEWEST_TO_SPLIT = 8
LEAST_IMPURITY_TO_SPLIT = 0.02


class Forests(NamedTuple):
    """T trees for each of K landmarks, newest first."""

    nodes: Array  # (K, T, LEAVES, 2) int16: the test's number in the pool, and the threshold
    leaves: Array  # (K, T, LEAVES) uint8: probability ** LEAF_POWER; all 0 in an untrained tree

    @classmethod
    def untrained(cls, landmarks: int, trees: int) -> "Forests":
        nodes = np.zeros((landmarks, trees, LEAVES, 2), np.int16)
        return cls(nodes, np.zeros((landmarks, trees, LEAVES), np.uint8))

    @property
    def trees(self) -> int:
        return int(self.leaves.shape[1])

    def followed_by(self, older: "Forests", kept: Array) -> "Forests":
        """These trees, then those of `older` whose numbers are `kept`."""
        pairs = zip(self, older, strict=True)
        return Forests(*(np.concatenate([new, old[:, kept]], 1) for new, old in pairs))


def draw_tests(rng: np.random.Generator, reach: int, grey_only: bool) -> Array:
    """(TEST_POOL, 2, 3) int8: pairs of probes, each a channel, dy and dx."""
    radius = np.maximum(1, np.round(reach * rng.uniform(SHORTEST_REACH, 1, (TEST_POOL, 1, 1))))
    tests = np.empty((TEST_POOL, 2, 3), np.int8)
    tests[..., 1:] = rng.integers(-radius, radius + 1, (TEST_POOL, 2, 2))
    tests[..., 0] = GREY if grey_only else rng.integers(ZERO, size=(TEST_POOL, 1))
    crossed = (tests[:, 0, 0] < ORIENTATIONS) & (rng.random(TEST_POOL) < CROSS_ORIENTATION_SHARE)
    tests[crossed, 1, 0] = rng.integers(ORIENTATIONS, size=crossed.sum())
    tests[rng.random(TEST_POOL) < SINGLE_PROBE_SHARE, 1] = ZERO, 0, 0
    return tests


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
    """Fill one tree from samples with labels between 0 and 1, which are reordered."""
    spans = np.zeros((2 * LEAVES, 2), int64)
    values = np.zeros(2 * LEAVES, float32)
    spare_positions, spare_labels = np.empty_like(positions), np.empty_like(labels)
    differences = np.empty(SAMPLES_PER_SPLIT, int32)
    spans[1, 1] = len(positions)
    for node in range(1, 2 * LEAVES):
        start, stop = spans[node, 0], spans[node, 1]
        count = stop - start
        total = squares = float32(0)
        for i in range(start, stop):
            total += labels[uint64(i)]
            squares += labels[uint64(i)] * labels[uint64(i)]
        # The parent counts as one more sample, so an empty node inherits its value.
        values[node] = (total + values[node // 2]) / (count + (node > 1))
        if node >= LEAVES:
            if count == 0 and node > LEAVES and values[node] == values[node - 1]:
                leaves[node - LEAVES] = leaves[node - LEAVES - 1]
            else:
                leaves[node - LEAVES] = max(
                    1, int(LEAF_STEPS * values[node] ** float32(LEAF_POWER) + 0.5)
                )
            continue
        nodes[node, 0], nodes[node, 1] = 0, NEVER
        if count < FEWEST_TO_SPLIT or squares - total * total / count < LEAST_IMPURITY_TO_SPLIT:
            continue

        # The split is chosen on an even subsample, by the fall in Gini impurity.
        taken = min(count, SAMPLES_PER_SPLIT)
        stride, phase, total = count / taken, uniform(state), float32(0)
        for i in range(taken):
            at = uint64(start + int((i + phase) * stride))
            spare_positions[i], spare_labels[i] = positions[at], labels[at]
            total += labels[at]
        best_gain, best_test, best_threshold = float32(0), -1, 0
        for _ in range(TESTS_PER_SPLIT):
            test = int(uniform(state) * len(offsets))
            first, second = offsets[test, 0], offsets[test, 1]
            for i in range(taken):
                place = spare_positions[i]
                differences[i] = int32(pixels[uint64(place + first)]) - int32(
                    pixels[uint64(place + second)]
                )
            for _ in range(THRESHOLDS_PER_TEST):
                threshold = differences[int(uniform(state) * taken)]
                above = above_total = float32(0)
                for i in range(taken):
                    passes = float32(differences[i] > threshold)
                    above += passes
                    above_total += passes * spare_labels[i]
                if 0 < above < taken:
                    below_total = total - above_total
                    gain = above_total * above_total / above + below_total * below_total / (
                        float32(taken) - above
                    )
                    if gain > best_gain:
                        best_gain, best_test, best_threshold = gain, test, threshold
        if best_test < 0:
            continue

        first, second = offsets[best_test, 0], offsets[best_test, 1]
        middle, moved = start, 0
        for i in range(start, stop):
            place, label = positions[uint64(i)], labels[uint64(i)]
            goes = int(
                int32(pixels[uint64(place + first)]) - int32(pixels[uint64(place + second)])
                > best_threshold
            )
            # Writing to both sides and advancing one avoids an unpredictable branch.
            positions[uint64(middle)], labels[uint64(middle)] = place, label
            spare_positions[uint64(moved)], spare_labels[uint64(moved)] = place, label
            middle += 1 - goes
            moved += goes
        for i in range(moved):
            positions[uint64(middle + i)], labels[uint64(middle + i)] = (
                spare_positions[i],
                spare_labels[i],
            )
        nodes[node, 0], nodes[node, 1] = best_test, best_threshold
        spans[2 * node, 0], spans[2 * node, 1] = start, middle
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, stop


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
    count = len(positions)
    tests, probes = nodes.ravel(), offsets.ravel()
    for i in range(count):
        reached[i] = 1
    for _ in range(DEPTH):
        # Level by level, so that the processor can overlap the samples' loads.
        for i in range(count):
            node, place = uint64(2 * reached[i]), positions[i]
            test = uint64(2 * tests[node])
            first = int32(pixels[uint64(place + probes[test])])
            second = int32(pixels[uint64(place + probes[test + uint64(1)])])
            reached[i] = int32(node) + (first - second > tests[node + uint64(1)])
    for i in range(count):
        votes[i] += leaves[uint64(reached[i] - LEAVES)]
