"""Gaussian stand-ins for the response maps, and the per-landmark half of expectation propagation.

A Gaussian over one landmark is a row of five numbers: x, y, and the covariance xx, xy, yy.
"""

import numpy as np
from numpy import float32

from ..runtime import Array, kernel
from .maps import gaussian

CAVITY_BLUR = 0.25  # squared pixels
MAP_VARIANCE = 0.1  # squared pixels, added to each map's moments
CAVITY_REACH = 6.0  # standard deviations within which a map is read
LEAST_PRECISION = 0.1  # of a site, as a share of its cavity's smallest precision
Symmetric = tuple[float, float, float]


@kernel
def invert(xx: float, xy: float, yy: float) -> Symmetric:
    scale = 1 / (xx * yy - xy * xy)
    return yy * scale, -xy * scale, xx * scale


@kernel
def whiten(sites: Array, own: Array, mean: Array, modes: Array) -> tuple[Array, Array, Array]:
    """Each site as two independent observations of the modes' weights, with unit noise.

    Returns the (2K, M) design, the (2K,) observations and (K, 3) lower Cholesky factors.
    """
    design, observed = np.empty_like(modes), np.empty(len(modes))
    factors = np.empty((len(sites), 3))
    for k in range(len(sites)):
        x, y = 2 * k, 2 * k + 1
        a = np.sqrt(sites[k, 2] + own[x])
        b = sites[k, 3] / a
        c = np.sqrt(sites[k, 4] + own[y] - b * b)
        factors[k, 0], factors[k, 1], factors[k, 2] = a, b, c
        observed[x] = (sites[k, 0] - mean[k].real) / a
        observed[y] = (sites[k, 1] - mean[k].imag - b * observed[x]) / c
        for m in range(modes.shape[1]):
            design[x, m] = modes[x, m] / a
            design[y, m] = (modes[y, m] - b * design[x, m]) / c
    return design, observed, factors


@kernel
def leave_out(sites: Array, factors: Array, hat_root: Array, misfit: Array) -> Array:
    """(K, 5) cavities: each landmark as the prior and all the other sites see it."""
    cavities = np.empty_like(sites)
    for k in range(len(sites)):
        row_x, row_y = hat_root[2 * k], hat_root[2 * k + 1]
        xx = xy = yy = 0.0
        for m in range(len(row_x)):
            xx += row_x[m] * row_x[m]
            xy += row_x[m] * row_y[m]
            yy += row_y[m] * row_y[m]
        xx, xy, yy = invert(1 - xx, -xy, 1 - yy)
        u = xx * misfit[2 * k] + xy * misfit[2 * k + 1]
        v = xy * misfit[2 * k] + yy * misfit[2 * k + 1]
        a, b, c = factors[k]
        cavities[k, 0], cavities[k, 1] = sites[k, 0] - a * u, sites[k, 1] - b * u - c * v
        cavities[k, 2] = a * a * xx - sites[k, 2]
        cavities[k, 3] = a * (b * xx + c * xy) - sites[k, 3]
        cavities[k, 4] = b * b * xx + 2 * b * c * xy + c * c * yy - sites[k, 4]
    return cavities


@kernel
def combine(first: Array, second: Array) -> Array:
    """(K, 5): the products of two sets of Gaussians, of which the second may be exact."""
    out = np.empty_like(first)
    for k in range(len(first)):
        a, b, c = first[k, 2:]
        xx, xy, yy = invert(a + second[k, 2], b + second[k, 3], c + second[k, 4])
        g00, g01, g10, g11 = a * xx + b * xy, a * xy + b * yy, b * xx + c * xy, b * xy + c * yy
        dx, dy = second[k, 0] - first[k, 0], second[k, 1] - first[k, 1]
        out[k, 0], out[k, 1] = first[k, 0] + g00 * dx + g01 * dy, first[k, 1] + g10 * dx + g11 * dy
        out[k, 2], out[k, 3] = a - g00 * a - g01 * b, b - g00 * b - g01 * c
        out[k, 4] = c - g10 * b - g11 * c
    return out


@kernel
def tilt(
    values: Array,
    boxes: Array,
    starts: Array,
    floor: float,
    resolution: int,
    origin: complex,
    cavities: Array,
    free: Array,
    peak_radius: float,
    beliefs: Array,
    peaks: Array,
) -> None:
    """Fill (K, 5) `beliefs` with the moments of each cavity times its map plus `floor`.

    With a `peak_radius`, also fill (K,) `peaks` with the centre of the heaviest region that wide.
    """
    weights = np.empty(np.max(starts[1:] - starts[:-1]), float32)
    area = resolution * resolution
    for k in range(len(boxes)):
        if not free[k]:
            continue
        left, top, width, height = boxes[k]
        centre_x = cavities[k, 0] * resolution + origin.real - left
        centre_y = cavities[k, 1] * resolution + origin.imag - top
        cxx, cxy = cavities[k, 2] * area + CAVITY_BLUR, cavities[k, 3] * area
        cyy = cavities[k, 4] * area + CAVITY_BLUR
        pxx, pxy, pyy = invert(cxx, cxy, cyy)
        x0, x1 = _span(centre_x, cxx, width)
        y0, y1 = _span(centre_y, cyy, height)
        columns = x1 - x0
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for y in range(y0, y1):
            dy = y - centre_y
            row, out = values[starts[k] + y * width + x0 :], weights[(y - y0) * columns :]
            first, square = float32(x0 - centre_x), float32(pxx)
            linear, constant = float32(2 * pxy * dy), float32(pyy * dy * dy)
            row_mass = row_x = row_xx = float32(0)
            for x in range(columns):
                dx = first + float32(np.int32(x))
                weight = row[x] * gaussian((square * dx + linear) * dx + constant)
                out[x] = weight
                row_mass += weight
                row_x += weight * dx
                row_xx += weight * dx * dx
            mass += float(row_mass)
            sum_x += float(row_x)
            sum_xx += float(row_xx)
            sum_y += row_mass * dy
            sum_xy += row_x * dy
            sum_yy += row_mass * dy * dy
        # The floor stands for a misleading map, and leaves the cavity as it is.
        floor_mass = floor * 2 * np.pi * np.sqrt(cxx * cyy - cxy * cxy)
        total = mass + floor_mass
        mean_x, mean_y = sum_x / total, sum_y / total
        xx = (sum_xx + floor_mass * cxx) / total - mean_x * mean_x + MAP_VARIANCE
        xy = (sum_xy + floor_mass * cxy) / total - mean_x * mean_y
        yy = (sum_yy + floor_mass * cyy) / total - mean_y * mean_y + MAP_VARIANCE
        beliefs[k, 0] = cavities[k, 0] + mean_x / resolution
        beliefs[k, 1] = cavities[k, 1] + mean_y / resolution
        beliefs[k, 2], beliefs[k, 3], beliefs[k, 4] = xx / area, xy / area, yy / area
        radius = peak_radius * resolution
        if radius and mass > floor_mass and xx + yy > radius * radius:
            peak = _heaviest(weights[: (y1 - y0) * columns].reshape(y1 - y0, columns), radius)
            peaks[k] = (peak + complex(left + x0, top + y0) - origin) / resolution


@kernel
def _span(centre: float, variance: float, length: int) -> tuple[int, int]:
    reach = CAVITY_REACH * np.sqrt(variance)
    start = min(max(int(centre - reach), 0), length)
    return start, min(max(int(centre + reach) + 2, start), length)


@kernel
def _heaviest(weights: Array, radius: float) -> complex:
    """The centre of mass of the square of this radius that holds the most weight."""
    height, width = weights.shape
    sums = np.zeros((height + 1, width + 1))
    for y in range(height):
        running = 0.0
        for x in range(width):
            running += weights[y, x]
            sums[y + 1, x + 1] = sums[y, x + 1] + running
    half, best, box = max(1, int(radius + 0.5)), -1.0, (0, 0, 0, 0)
    stride = max(1, half // 2)
    for y in range(0, height, stride):
        y0, y1 = max(y - half, 0), min(y + half + 1, height)
        for x in range(0, width, stride):
            x0, x1 = max(x - half, 0), min(x + half + 1, width)
            held = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]
            if held > best:
                best, box = held, (x0, x1, y0, y1)
    centre = 0j
    for y in range(box[2], box[3]):
        for x in range(box[0], box[1]):
            centre += weights[y, x] * complex(x, y)
    return centre / best


@kernel
def revise(
    sites: Array, cavities: Array, beliefs: Array, free: Array, resolution: int, step: float
) -> Array:
    """A damped step towards the sites that, times their cavities, have the beliefs' moments."""
    out, blur = sites.copy(), CAVITY_BLUR / resolution**2
    for k in range(len(sites)):
        if not free[k]:
            continue
        cxx, cxy, cyy = invert(cavities[k, 2] + blur, cavities[k, 3], cavities[k, 4] + blur)
        bxx, bxy, byy = invert(beliefs[k, 2], beliefs[k, 3], beliefs[k, 4])
        least = LEAST_PRECISION * ((cxx + cyy) / 2 - np.hypot((cxx - cyy) / 2, cxy))
        xx, xy, yy = _at_least(bxx - cxx, bxy - cxy, byy - cyy, least)
        dx, dy = beliefs[k, 0] - cavities[k, 0], beliefs[k, 1] - cavities[k, 1]
        pull_x = xx * beliefs[k, 0] + xy * beliefs[k, 1] + cxx * dx + cxy * dy
        pull_y = xy * beliefs[k, 0] + yy * beliefs[k, 1] + cxy * dx + cyy * dy
        oxx, oxy, oyy = invert(sites[k, 2], sites[k, 3], sites[k, 4])
        keep = 1 - step
        pull_x = step * pull_x + keep * (oxx * sites[k, 0] + oxy * sites[k, 1])
        pull_y = step * pull_y + keep * (oxy * sites[k, 0] + oyy * sites[k, 1])
        xx, xy, yy = invert(step * xx + keep * oxx, step * xy + keep * oxy, step * yy + keep * oyy)
        out[k, 0], out[k, 1] = xx * pull_x + xy * pull_y, xy * pull_x + yy * pull_y
        out[k, 2], out[k, 3], out[k, 4] = xx, xy, yy
    return out


@kernel
def _at_least(xx: float, xy: float, yy: float, least: float) -> Symmetric:
    """The matrix with its eigenvalues raised to `least`."""
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    high, low = max(middle + gap, least), max(middle - gap, least)
    ratio = (high - low) / (2 * gap) if gap > 0 else 0.0
    return (
        (high + low) / 2 + ratio * (xx - middle),
        ratio * xy,
        (high + low) / 2 + ratio * (yy - middle),
    )
