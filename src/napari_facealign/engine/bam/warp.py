"""The piecewise-affine warp from an image to the mean shape, and its derivative."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy import float32, int64, uint64

from ..pixels.frames import Frame
from ..runtime import Array, kernel
from ..shape import to_xy
from ..shape.pose import bounds
from .lanes import LANES, load, splat, store, total

HELPERS_PER_SIDE = 6


class Mesh(NamedTuple):
    """Each pixel of the warped image, tied to the corners of its triangle.

    The warped image is the box around the mean shape or, where that is smaller, a column of
    tiles, one around each landmark.
    """

    rest: Array  # (H, W, 2) float32: x, y in the frame when the shape is the mean
    corners: Array  # (H, W, 3) uint32: landmarks
    weights: Array  # (H, W, 3) float32: barycentric
    anchors: Array  # (K, 2) int: the column and row at which each landmark lies

    @classmethod
    def of(cls, mean: Array, seen: Array, frame: Frame, reach: int) -> Mesh:
        """Covers `reach` pixels each way from every point of the (K,) mean."""
        points = frame.to_pixels(mean)
        centres = np.ceil(to_xy(points)).astype(int64)
        low, high = centres.min(0) - reach, centres.max(0) + reach
        if (high - low).prod() <= len(mean) * (2 * reach) ** 2:
            rest, anchors = _grid(low, high), centres - low
        else:
            tile = _grid(np.full(2, -reach), np.full(2, reach))
            rest = np.concatenate(centres[:, None, None] + tile)
            anchors = reach + np.outer(np.arange(len(mean)), [0, 2 * reach])

        # A frame of helper points, each moving with its nearest landmark, gives any shape a
        # mesh, and lets features straddle the outline.
        landmarks = np.flatnonzero(seen)
        inner, helpers = to_xy(points[landmarks]), to_xy(_helpers(points, reach + 2))
        follows = np.r_[landmarks, landmarks[scipy.spatial.KDTree(inner).query(helpers)[1]]]
        triangles = scipy.spatial.Delaunay(np.r_[inner, helpers])
        which = triangles.find_simplex(rest)
        affine = triangles.transform[which]
        two = np.einsum("...ij,...j", affine[..., :2, :], rest - affine[..., 2, :])
        weights = np.concatenate([two, 1 - two.sum(-1, keepdims=True)], -1)
        corners = follows[triangles.simplices[which]]
        return cls(
            rest.astype(float32), corners.astype(np.uint32), weights.astype(float32), anchors
        )


def _grid(low: Array, high: Array) -> Array:
    return np.stack(np.meshgrid(*map(np.arange, low, high, strict=True)), -1)


def _helpers(points: Array, margin: float) -> Array:
    """Far enough out that the landmarks' own triangles fill their hull."""
    low, high = bounds(points)
    margin += abs(high - low)
    low, high = low - margin * (1 + 1j), high + margin * (1 + 1j)
    box = np.array([low, complex(high.real, low.imag), high, complex(low.real, high.imag)])
    along = np.arange(HELPERS_PER_SIDE)[:, None] / HELPERS_PER_SIDE
    return np.ravel(box + along * (np.roll(box, 1) - box))


@kernel
def interleaved(planes: Array) -> Array:
    """(C, H, W) planes as (H, W, LANES). Spare lanes repeat the last plane."""
    depth, height, width = planes.shape
    flat, words = planes.reshape(depth, -1), np.empty(height * width * LANES // 4, np.uint32)
    # Four bytes at a time, which vectorises where single bytes do not.
    for pixel in range(height * width):
        for word in range(LANES // 4):
            packed = 0
            for byte in range(4):
                packed |= flat[min(4 * word + byte, depth - 1), pixel] << 8 * byte
            words[pixel * (LANES // 4) + word] = packed
    return words.view(np.uint8).reshape(height, width, LANES)


@kernel
def locate(mesh: Mesh, moves: Array, height: int, width: int) -> tuple[Array, Array]:
    """Where each warped pixel falls in a frame, when landmarks lie (2K,) pixels from the mean.

    Returns the (N,) flat indices of the pixels up and to the left, and the (N, 2) remainders.
    """
    rest, corners, weights = mesh.rest.ravel(), mesh.corners.ravel(), mesh.weights.ravel()
    count, moved = len(rest) // 2, moves.astype(float32)
    starts, shares = np.empty(count, int64), np.empty((count, 2), float32)
    last_x, last_y = float32(width - 1.01), float32(height - 1.01)
    for i in range(count):
        x, y = rest[uint64(2 * i)], rest[uint64(2 * i + 1)]
        for j in range(3):
            at = uint64(3 * i + j)
            x += weights[at] * moved[uint64(2 * corners[at])]
            y += weights[at] * moved[uint64(2 * corners[at] + 1)]
        # Written so that NaN lands inside too.
        x = min(x, last_x) if x > 0 else float32(0)
        y = min(y, last_y) if y > 0 else float32(0)
        left, top = int(x), int(y)
        starts[i], shares[i, 0], shares[i, 1] = top * width + left, x - left, y - top
    return starts, shares


@kernel
def integrate(pixels: Array, starts: Array, shares: Array, out: Array) -> None:
    """Fill (H + 1, W + 1, LANES) `out` with the integral image of the warped frame."""
    down, height, width = pixels.shape[1], out.shape[0] - 1, out.shape[1] - 1
    for x in range(width + 1):
        store(out, x, splat(0))
    for y in range(height):
        row = splat(0)
        store(out, (y + 1) * (width + 1), row)
        for x in range(width):
            i = uint64(y * width + x)
            at, across = starts[i], splat(shares[i, 0])
            upper, lower = load(pixels, at), load(pixels, at + down)
            upper = upper + across * (load(pixels, at + 1) - upper)
            lower = lower + across * (load(pixels, at + down + 1) - lower)
            row = row + (upper + splat(shares[i, 1]) * (lower - upper))
            above = y * (width + 1) + x + 1
            store(out, above + width + 1, load(out, above) + row)


@kernel
def pull_back(
    mesh: Mesh, pixels: Array, starts: Array, shares: Array, slopes: Array, out: Array
) -> None:
    """Add to (2K,) `out` the derivative by the moves, given that by each entry of the integral.

    One pass serves every mode, where the paper makes an integral image for each.
    """
    down, height, width = pixels.shape[1], slopes.shape[0] - 1, slopes.shape[1] - 1
    corners, weights = mesh.corners.ravel(), mesh.weights.ravel()
    below = np.zeros((width, LANES), float32)
    for y in range(height - 1, -1, -1):
        row = splat(0)
        for x in range(width - 1, -1, -1):
            row = row + load(slopes, (y + 1) * (width + 1) + x + 1)
            slope = load(below, x) + row
            store(below, x, slope)
            i = uint64(y * width + x)
            at = starts[i]
            first, under = load(pixels, at), load(pixels, at + down)
            right = load(pixels, at + 1) - first
            twist = load(pixels, at + down + 1) - under - right
            dx = total(slope * (right + splat(shares[i, 1]) * twist))
            dy = total(slope * (under - first + splat(shares[i, 0]) * twist))
            for j in range(3):
                corner = uint64(3 * (y * width + x) + j)
                out[uint64(2 * corners[corner])] += weights[corner] * dx
                out[uint64(2 * corners[corner] + 1)] += weights[corner] * dy
