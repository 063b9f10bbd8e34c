"""The pixels that one landmark's trees learn from.

Nearly all the background is easy to tell from the landmark. So a share of each tree's samples are
*decoys*: pixels away from the landmark that earlier trees mistake for it.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64

from ..runtime import Array, kernel
from .forest import add_votes, uniform
from .maps import gaussian

LABEL_SD = 1.2  # a soft label is a Gaussian of the distance to the landmark, in pixels
POSITIVE_HALF_WIDTH = 2.5  # of a hard label
NEAR = 1.7, 1.7, 1.7  # the box of the samples that show the landmark itself
DECOY_LABEL = 0.005  # at most: any nearer, and it may be the person's point that is off
DECOY_POWER = 3  # of its votes, for the chance that a decoy is drawn
FEWEST_DECOYS = 2000  # so few candidates are not thinned any more


class Sightings(NamedTuple):
    """One landmark in F frames."""

    frames_shape: tuple[int, ...]  # F, C, H, W
    reach: int  # of the probes, and so the margin that samples keep
    points: Array  # (F, 2) pixels
    cumulative: Array  # (F,) running total of the frames' weights
    soft_labels: bool


class Samples(NamedTuple):
    positions: Array  # in the flattened frames
    labels: Array  # from 0 to 1


@kernel
def draw_samples(state: Array, sightings: Sightings, boxes: Array, count: int) -> Samples:
    """From each of (B, 3) boxes around the landmark in turn: two half-widths, and a blur."""
    frames_shape, reach, points, cumulative, soft_labels = sightings
    _, depth, height, width = frames_shape
    positions, labels = np.empty(count, int64), np.empty(count, float32)
    frame, box, phase, step = 0, 0, uniform(state), cumulative[-1] / count
    for i in range(count):
        while cumulative[frame] <= (i + phase) * step:
            frame += 1
        half_width, half_height, blur = boxes[box, 0], boxes[box, 1], boxes[box, 2]
        dx, dy = half_width * _signed(state), half_height * _signed(state)
        if blur:
            dx, dy = dx + blur * _signed(state), dy + blur * _signed(state)
        box = box + 1 if box + 1 < len(boxes) else 0
        true_x, true_y = points[frame, 0], points[frame, 1]
        x, y = int(true_x + dx + 0.5), int(true_y + dy + 0.5)
        if not reach <= x < width - reach:
            x = reach + int(uniform(state) * (width - 2 * reach))
        if not reach <= y < height - reach:
            y = reach + int(uniform(state) * (height - 2 * reach))
        positions[i] = (frame * depth * height + y) * width + x
        if soft_labels:
            labels[i] = gaussian(float32(((x - true_x) ** 2 + (y - true_y) ** 2) / LABEL_SD**2))
        else:
            labels[i] = max(abs(x - true_x), abs(y - true_y)) < POSITIVE_HALF_WIDTH
    return Samples(positions, labels)


@kernel
def _signed(state: Array) -> float:
    return 2 * uniform(state) - 1


@kernel
def find_decoys(
    pixels: Array, offsets: Array, nodes: Array, leaves: Array, candidates: Samples
) -> tuple[Samples, Array]:
    """The candidates that these trees like, and the running total of their chances.

    With no trees, all are as likely. `candidates` is spoiled.
    """
    positions, labels = candidates
    count = len(positions)
    votes, scratch = np.zeros(count, int32), np.empty(count, int32)
    for tree in range(len(leaves)):
        add_votes(pixels, offsets, nodes[tree], leaves[tree], positions[:count], votes, scratch)
        if count > FEWEST_DECOYS:
            least, kept = votes[:count].sum() // count, 0
            for i in range(count):
                positions[kept], labels[kept], votes[kept] = positions[i], labels[i], votes[i]
                kept += votes[i] >= least
            count = kept
    cumulative, total = np.empty(count), 0.0
    for i in range(count):
        total += (votes[i] + 1.0) ** DECOY_POWER * (labels[i] < DECOY_LABEL)
        cumulative[i] = total
    return Samples(positions[:count], labels[:count]), cumulative


@kernel
def add_decoys(
    state: Array, samples: Samples, decoys: Samples, cumulative: Array, count: int
) -> Samples:
    """The samples, and `count` decoys drawn by the running total of their chances."""
    chosen, decoy = np.empty(count, int64), 0
    phase, step = uniform(state), cumulative[-1] / count
    for i in range(count):
        while cumulative[decoy] < (i + phase) * step and decoy + 1 < len(cumulative):
            decoy += 1
        chosen[i] = decoy
    return Samples(
        np.concatenate((samples.positions, decoys.positions[chosen])),
        np.concatenate((samples.labels, decoys.labels[chosen])),
    )
