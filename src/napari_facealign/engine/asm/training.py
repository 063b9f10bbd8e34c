"""Growing one forest for each landmark from distorted frames."""

import numpy as np

from ..runtime import Array, parallel_map
from ..shape import to_xy
from .forest import Forests, grow_tree
from .samples import NEAR, Sightings, add_decoys, draw_samples, find_decoys
from .settings import Level

SAMPLES_PER_TREE, DECOYS_PER_TREE = 1333, 667
JUDGES = 3  # the newest trees, whose mistakes are the decoys
FIRST_TREES = 2  # of a new forest, which have no judges
TREES_PER_HUNT = 6  # that share one search for decoys
CANDIDATES_PER_TREE = 3000  # in that search, unless the windows have fewer pixels


def grow_forests(
    frames: Array,
    points: Array,
    weights: Array,
    *,
    offsets: Array,
    level: Level,
    wide: Array,
    trees: int,
    older: Forests,
    soft_labels: bool,
    rng: np.random.Generator,
) -> Forests:
    """Train on (F, C, H, W) frames with landmarks at (F, K) `points`, sampled by (F, K) `weights`.

    `wide` is (K, 2): the half-widths of the search windows. The new trees follow on from `older`.
    """
    landmarks, (height, width) = points.shape[1], frames.shape[2:]
    judges = JUDGES if soft_labels else 0
    forests = Forests.untrained(landmarks, trees).followed_by(
        older, np.arange(older.trees)[:judges]
    )
    xy = np.ascontiguousarray(to_xy(np.nan_to_num(points.T, nan=-1)))
    inside = ((xy >= level.reach) & (xy < np.array([width, height]) - level.reach)).all(-1)
    cumulative = np.cumsum(np.ascontiguousarray(weights.T * inside), 1)
    states = rng.integers(2**63, size=(landmarks, 1), dtype=np.uint64)
    pixels = frames.ravel()

    def grow(k: int) -> None:
        sightings = Sightings(frames.shape, level.reach, xy[k], cumulative[k], soft_labels)
        state, nodes, leaves = states[k], forests.nodes[k], forests.leaves[k]
        narrow, whole = (level.narrow, level.narrow, 0.0), (*wide[k], 0.0)
        taught = np.array([NEAR, narrow, NEAR, whole, NEAR, narrow])
        hunted = np.array([narrow, whole, whole, whole])
        left = trees  # newest first, so the last is grown first
        while left:
            batch = min(left, TREES_PER_HUNT if left < len(leaves) else FIRST_TREES)
            count = min(batch * CANDIDATES_PER_TREE, len(frames) * int(np.prod(2 * wide[k])))
            candidates = draw_samples(state, sightings, hunted, count)
            newest = slice(left, left + judges)
            decoys = find_decoys(pixels, offsets, nodes[newest], leaves[newest], candidates)
            for tree in range(left - batch, left):
                samples = draw_samples(state, sightings, taught, SAMPLES_PER_TREE)
                samples = add_decoys(state, samples, *decoys, DECOYS_PER_TREE)
                grow_tree(state, pixels, offsets, *samples, nodes[tree], leaves[tree])
            left -= batch

    parallel_map(grow, np.flatnonzero(cumulative[:, -1]).tolist())
    return Forests(*(np.ascontiguousarray(part[:, :trees]) for part in forests))
