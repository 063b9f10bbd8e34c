"""SC-BAM's shape constraint: which values of correlated modes the labels have shown together."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..runtime import Array, kernel
from ..shape import ShapeModel
from ..shape.covariance import pose_modes

CELLS = 7  # for each mode, a standard deviation wide
MIDDLE = CELLS // 2
MOST_MODES = 29
SHAPES_PER_MODE = 8
FEWEST_SHAPES = 32  # with fewer, an empty cell says nothing
BLUR = 0.75  # cells each way that a shape also vouches for


class Constraint(NamedTuple):
    analysis: Array  # (n, 2K): from a shape less the mean to its modes' weights, in cells
    synthesis: Array  # (n, 2K): and back
    triples: Array  # (n, 3) int: a mode and the two most correlated with it, largest first
    tables: Array  # (n, CELLS, CELLS, CELLS) bool

    @classmethod
    def none(cls, landmarks: int) -> Constraint:
        empty = np.zeros((0, 2 * landmarks))
        return cls(empty, empty, np.zeros((0, 3), np.int64), np.zeros((0, *[CELLS] * 3), bool))

    @classmethod
    def learn(cls, model: ShapeModel, residuals: Array) -> Constraint:
        """From (N, 2K) shapes less the mean."""
        count = min(MOST_MODES, len(residuals) // SHAPES_PER_MODE, model.modes.shape[1] - 4)
        if count < 3 or len(residuals) < FEWEST_SHAPES:
            return cls.none(len(model.mean))
        modes = model.modes[:, :count]
        analysis = np.linalg.pinv(np.c_[pose_modes(model.mean), modes], 1e-3)[4:]
        weights = residuals @ analysis.T
        sd = np.maximum(weights.std(0), 1)[:, None]
        weights = weights / sd.T
        # Linear correlations between principal modes vanish, so those of their sizes count too.
        related = sum(abs(_correlation(values)) for values in (weights, abs(weights)))
        triples = np.sort(np.argsort(-related - 3 * np.eye(count), axis=1)[:, :3], 1)
        tables = np.zeros((count, CELLS, CELLS, CELLS), bool)
        tables[:, MIDDLE, MIDDLE, MIDDLE] = True
        for offset in product((-BLUR, 0, BLUR), repeat=3):
            cells = np.clip(np.rint(weights[:, triples] + offset) + MIDDLE, 0, CELLS - 1)
            tables[np.arange(count), *np.moveaxis(cells.astype(int), -1, 0)] = True
        return cls(analysis / sd, np.ascontiguousarray(modes.T * sd), triples, tables)


def _correlation(values: Array) -> Array:
    scaled = (values - values.mean(0)) / (values.std(0) + 1e-9)
    return np.asarray(scaled.T @ scaled / len(values))


@kernel
def enforce(constraint: Constraint, residual: Array) -> None:
    """Drag a (2K,) shape less the mean toward the mean, until every table allows it."""
    analysis, synthesis, triples, tables = constraint
    weights, cells = np.zeros(len(triples)), np.empty(len(triples), np.int64)
    for mode in range(len(triples)):
        for i in range(len(residual)):
            weights[mode] += analysis[mode, i] * residual[i]
        cells[mode] = min(max(int(np.rint(weights[mode])), -MIDDLE), MIDDLE)
    dragged = True
    while dragged:
        dragged = False
        for table in range(len(triples) - 1, -1, -1):
            a, b, c = triples[table]
            if not tables[table, cells[a] + MIDDLE, cells[b] + MIDDLE, cells[c] + MIDDLE]:
                mode = c if cells[c] else b if cells[b] else a  # the smallest deforms least
                dragged = dragged or cells[mode] != 0
                cells[mode] -= np.sign(cells[mode])
    for mode in range(len(triples)):
        change = min(max(weights[mode], cells[mode] - 0.499), cells[mode] + 0.499) - weights[mode]
        for i in range(len(residual)):
            residual[i] += change * synthesis[mode, i]
