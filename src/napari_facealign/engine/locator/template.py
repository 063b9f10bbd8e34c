"""A linear template of the whole object, slid over the image at one size and rotation."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy import float32

from ..pixels.channels import NORMALISED
from ..pixels.frames import Frame
from ..pixels.pyramid import Pyramid
from ..runtime import Array, kernel
from ..shape import Pose

RESOLUTION = 8  # pixels per shape unit
CELL = 2  # pixels
TILE = 320  # pixels scanned at a time each way, which bounds the memory
PEAKS_PER_TILE = 16


@dataclass(frozen=True)
class Template:
    weights: Array  # (rows, columns, NORMALISED) float32
    bias: float  # the object scores about 1, and the background 0
    origin: complex  # of shape units, in pixels from the top left cell

    def scan(
        self, pyramid: Pyramid, scale: complex, corners: Array, overhang: float = 1
    ) -> tuple[Array, Array]:
        """Scores and centres of the best matches in the region that `corners` span, which the
        template may leave by `overhang` shape units.
        """
        rows, columns = (CELL * (side + 1) for side in self.weights.shape[:2])
        area = Frame.around(corners / scale, RESOLUTION, overhang * RESOLUTION)
        spare_rows, spare_columns = max(area.height - rows, 1), max(area.width - columns, 1)
        matches = []
        for top, left in product(range(0, spare_rows, TILE), range(0, spare_columns, TILE)):
            height, width = min(spare_rows - top, TILE), min(spare_columns - left, TILE)
            tile = Frame(
                RESOLUTION, area.origin - complex(left, top), rows + height, columns + width
            )
            matches.append(self._peaks(tile, pyramid, Pose(scale, 0)))
        scores, centres = map(np.concatenate, zip(*matches, strict=True))
        return scores, centres

    def around(self, pyramid: Pyramid, pose: Pose, slack: int) -> tuple[Array, Array]:
        """Scores and centres of the best matches within `slack` cells of a pose."""
        rows, columns = (CELL * (side + 2 * slack) for side in self.weights.shape[:2])
        tile = Frame(RESOLUTION, self.origin + CELL * slack * (1 + 1j), rows, columns)
        return self._peaks(tile, pyramid, pose)

    def match(self, pyramid: Pyramid, pose: Pose) -> float:
        """The score at a pose, give or take a cell."""
        return float(self.around(pyramid, pose, slack=1)[0].max())

    def _peaks(self, tile: Frame, pyramid: Pyramid, pose: Pose) -> tuple[Array, Array]:
        best, cells = _best_matches(tile.cut(pyramid, pose, NORMALISED), self.weights)
        return best + self.bias, pose(tile.to_pixels.inverse(CELL * cells + self.origin))


@kernel
def _best_matches(planes: Array, weights: Array) -> tuple[Array, Array]:
    """Scores and top left cells of the template's highest local maxima."""
    depth, height, width = len(planes), planes.shape[1] // CELL, planes.shape[2] // CELL
    rows, columns, _ = weights.shape
    cells = np.zeros((depth, height * width + columns), float32)
    for channel in range(depth):
        for y in range(height):
            source, target = planes[channel, y * CELL], cells[channel, y * width :]
            for x in range(width):
                target[x] = source[np.uint64(x * CELL)]
    # All rows at once, wrapping round: the long loop vectorises, and the overhang is ignored.
    sums = np.zeros((height - rows + 1) * width, float32)
    for row in range(rows):
        for column in range(columns):
            at, w = row * width + column, weights[row, column]
            for n in range(0, NORMALISED, 5):
                a, b, c = cells[n, at:], cells[n + 1, at:], cells[n + 2, at:]
                d, e = cells[n + 3, at:], cells[n + 4, at:]
                wa, wb, wc, wd, we = w[n], w[n + 1], w[n + 2], w[n + 3], w[n + 4]
                for i in range(len(sums)):
                    sums[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] + we * e[i]

    last_y, last_x = height - rows, width - columns
    best, places = np.full(PEAKS_PER_TILE, -1e9), np.zeros(PEAKS_PER_TILE, np.complex128)
    weakest = 0
    for y in range(last_y + 1):
        for x in range(last_x + 1):
            score = sums[y * width + x]
            highest = score > best[weakest]
            if highest:
                for v in range(max(y - 1, 0), min(y + 1, last_y) + 1):
                    for u in range(max(x - 1, 0), min(x + 1, last_x) + 1):
                        highest &= score >= sums[v * width + u]
            if highest:
                best[weakest], places[weakest] = score, complex(x, y)
                for other in range(PEAKS_PER_TILE):
                    if best[other] < best[weakest]:
                        weakest = other
    return best, places
