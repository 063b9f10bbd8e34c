"""A linear template of the whole object, slid over the image at one size and rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy import float32
from scipy import fft

from ..pixels.channels import NORMALISED
from ..pixels.distortion import Jitter
from ..pixels.frames import Frame, View
from ..pixels.pyramid import Pyramid
from ..runtime import Array, kernel
from ..shape import Pose

RESOLUTION = 8  # pixels per shape unit
CELL = 2  # pixels
SMALLEST_EXTENT = 0.5 + 0.5j  # shape units each way, for shapes with no width or no height
MARGIN = 0.4  # shape units of template around the mean shape
CONTEXT = 1.0  # and of background around that
JITTER = Jitter(rotation=0.1, log_scale=0.08, shear=0.06, wave=0.04, shift=0.08)
SCENE_LOG_SIZES = (-0.7, 0.3)
SCENE_TURN = 0.7  # radians, a standard deviation
RIDGE = 1.2  # of the backgrounds' mean power
TILE = 320  # pixels scanned at a time each way, which bounds the memory
PEAKS_PER_TILE = 6


@dataclass(frozen=True)
class Template:
    weights: Array  # (rows, columns, NORMALISED) float32
    bias: float  # the object scores about 1, and the background 0
    origin: complex  # of shape units, in pixels from the top left cell

    @classmethod
    def learn(cls, mean: Array, views: Sequence[View], rng: np.random.Generator) -> Template:
        """The mean look of the object, whitened against its surroundings and other scenery."""
        extent = np.r_[mean, SMALLEST_EXTENT, -SMALLEST_EXTENT]
        frame = Frame.around(extent, RESOLUTION, (MARGIN + CONTEXT) * RESOLUTION)
        objects = frame.cut_distorted(views, JITTER, rng, NORMALISED)[0]
        scenes = []
        for pyramid, pose, _, _ in views[::2]:
            change = np.exp(rng.uniform(*SCENE_LOG_SIZES) + 1j * rng.normal(0, SCENE_TURN))
            place = complex(*rng.uniform(0, (pyramid.width, pyramid.height)))
            scenes.append(frame.cut(pyramid, Pose(pose.scale * change, place), NORMALISED))
        cells = np.concatenate([objects, scenes])[..., ::CELL, ::CELL].astype(float32)
        level = cells.mean((0, 2, 3))[:, None, None]
        cells -= level
        rim = int(CONTEXT * RESOLUTION / CELL)
        typical = cells[: len(objects), :, rim:-rim, rim:-rim].mean(0)
        weights = _whitened(typical, cells)
        weights /= max(float((weights * typical).sum()), 1e-6)
        return cls(
            np.ascontiguousarray(weights.transpose(1, 2, 0), float32),
            -float((weights * level).sum()),
            frame.origin - rim * CELL * (1 + 1j),
        )

    def scan(self, pyramid: Pyramid, scale: complex, corners: Array) -> tuple[Array, Array]:
        """Scores and centres of the best matches in the region that `corners` span."""
        rows, columns = (CELL * (side + 1) for side in self.weights.shape[:2])
        area = Frame.around(corners / scale, RESOLUTION, RESOLUTION)
        spare_rows, spare_columns = max(area.height - rows, 1), max(area.width - columns, 1)
        scores, centres = [], []
        for top, left in product(range(0, spare_rows, TILE), range(0, spare_columns, TILE)):
            height, width = min(spare_rows - top, TILE), min(spare_columns - left, TILE)
            tile = Frame(
                RESOLUTION, area.origin - complex(left, top), rows + height, columns + width
            )
            best, cells = _best_matches(tile.cut(pyramid, Pose(scale, 0), NORMALISED), self.weights)
            scores.append(best + self.bias)
            centres.append(scale * tile.to_pixels.inverse(CELL * cells + self.origin))
        return np.concatenate(scores), np.concatenate(centres)


def _whitened(typical: Array, backgrounds: Array) -> Array:
    """The linear discriminant of a (C, h, w) patch against (n, C, H, W) larger ones.

    Backgrounds are taken to look the same at every shift, so their covariance falls apart
    into one small matrix for each spatial frequency.
    """
    count, channels, height, width = backgrounds.shape
    spectra = np.ascontiguousarray(fft.rfft2(backgrounds).reshape(count, channels, -1).T)
    power = spectra @ spectra.conj().transpose(0, 2, 1) / (count * height * width)
    power += np.eye(channels) * (RIDGE * np.trace(power.mean(0)).real / channels + 1)
    target = fft.rfft2(typical, (height, width))
    solved = np.linalg.solve(power, target.reshape(channels, -1).T[..., None]).T
    weights = fft.irfft2(solved.reshape(target.shape), (height, width))
    return np.asarray(weights[:, : typical.shape[1], : typical.shape[2]])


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
