"""Growing one forest for each landmark from distorted frames."""

import numpy as np
from numpy import float32, int64

from ..runtime import Array, kernel, spread
from ..shape import to_xy
from .forest import Forests, grow_tree, uniform
from .maps import gaussian
from .settings import Level

SAMPLES_PER_TREE = 2000
LABEL_SD = 1.2  # a soft label is a Gaussian of the distance to the landmark, in pixels
POSITIVE_HALF_WIDTH = 2.5  # of a hard label
NEAR_REACH = 3.4  # a third of the samples lie this close; the others fill the two windows

Window = tuple[int, int, int, int]  # the probes' reach, the narrow half-width and the two wide


def grow_forests(
    frames: Array,
    points: Array,
    weights: Array,
    *,
    offsets: Array,
    level: Level,
    wide: Array,
    trees: int,
    soft_labels: bool,
    rng: np.random.Generator,
) -> Forests:
    """Train on (F, C, H, W) frames with landmarks at (F, K) `points`, sampled by (F, K) `weights`.

    `wide` is (K, 2): the half-widths of the windows that far negatives come from.
    """
    landmarks, (height, width) = points.shape[1], frames.shape[2:]
    forests = Forests.untrained(landmarks, trees)
    xy = to_xy(np.nan_to_num(points.T, nan=-1))
    inside = ((xy >= level.reach) & (xy < np.array([width, height]) - level.reach)).all(-1)
    cumulative = np.cumsum(np.ascontiguousarray(weights.T * inside), 1)
    states = rng.integers(2**63, size=(landmarks, 1), dtype=np.uint64)
    pixels = frames.ravel()

    def grow(start: int, stop: int) -> None:
        for k in start + np.flatnonzero(cumulative[start:stop, -1]):
            window = (level.reach, level.narrow, int(wide[k, 0]), int(wide[k, 1]))
            for nodes, leaves in zip(forests.nodes[k], forests.leaves[k], strict=True):
                samples = draw_samples(
                    states[k], frames.shape, xy[k], cumulative[k], window, soft_labels
                )
                grow_tree(states[k], pixels, offsets, *samples, nodes, leaves)

    spread(grow, landmarks)
    return forests


@kernel
def draw_samples(
    state: Array,
    frames_shape: tuple[int, ...],
    points: Array,
    cumulative: Array,
    window: Window,
    soft_labels: bool,
) -> tuple[Array, Array]:
    """Flat positions of pixels around one landmark's (F, 2) points, and their labels."""
    _, depth, height, width = frames_shape
    reach, narrow, wide_x, wide_y = window
    positions, labels = np.empty(SAMPLES_PER_TREE, int64), np.empty(SAMPLES_PER_TREE, float32)
    frame, phase, step = 0, uniform(state), cumulative[-1] / SAMPLES_PER_TREE
    for i in range(SAMPLES_PER_TREE):
        while cumulative[frame] <= (i + phase) * step:
            frame += 1
        dx, dy = 2 * uniform(state) - 1, 2 * uniform(state) - 1
        if i % 3 == 0:
            dx = (dx + 2 * uniform(state) - 1) * NEAR_REACH / 2
            dy = (dy + 2 * uniform(state) - 1) * NEAR_REACH / 2
        elif i % 3 == 1:
            dx, dy = dx * narrow, dy * narrow
        else:
            dx, dy = dx * wide_x, dy * wide_y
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
    return positions, labels
