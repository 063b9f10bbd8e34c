"""Climbing the score: the paper's gradient ascent, and L-BFGS under the shape prior.

Shapes here are (2K,) vectors in shape units, less the mean.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from ..runtime import Array, kernel
from .constraint import Constraint, enforce
from .score import Scorer, evaluate, new_integral

MEMORY = 5  # earlier steps that shape the next one
LONGEST_STEP = 1.5  # pixels, RMS over the landmarks
BACKTRACK = 0.3


class Matrix(NamedTuple):
    """diag(diagonal) + sign * rows.T @ rows."""

    diagonal: Array  # (2K,)
    rows: Array  # (n, 2K)
    sign: float

    def inverse(self, added: Array | float = 0.0) -> Matrix:
        """Of this matrix with more on its diagonal. An infinite amount holds that coordinate."""
        diagonal = 1 / (self.diagonal + added)
        scaled = self.rows * diagonal
        root = np.linalg.cholesky(np.eye(len(scaled)) + self.sign * scaled @ self.rows.T)
        rows = solve_triangular(root, scaled, lower=True, check_finite=False)
        return Matrix(diagonal, np.ascontiguousarray(rows), -self.sign)


class Climb(NamedTuple):
    """What is maximised, and how: `weight * score - away @ precision @ away / 2`, where `away`
    is the shape less `centre`."""

    resolution: float  # pixels per shape unit
    weight: float
    centre: Array  # (2K,)
    precision: Matrix
    steps: Matrix  # turns a gradient into a step
    tolerance: float  # it stops at a step this short: pixels, RMS over the landmarks
    plain: bool  # take every step as it comes


@kernel
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _add(target: Array, factor: float, vector: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * vector[i]


@kernel
def _scaled(factor: float, vector: Array) -> Array:
    out = np.zeros(len(vector))
    _add(out, factor, vector)
    return out


@kernel
def multiply(matrix: Matrix, vector: Array) -> Array:
    out = np.empty(len(vector))
    for i in range(len(out)):
        out[i] = matrix.diagonal[i] * vector[i]
    for row in matrix.rows:
        _add(out, matrix.sign * _dot(row, vector), row)
    return out


@kernel
def ascend(
    scorer: Scorer, climb: Climb, constraint: Constraint, pixels: Array, start: Array, most: int
) -> tuple[Array, Array, int]:
    """The shape at the top, its (P,) scores, and how many steps it took, at `most`."""
    integral, to_pixels = new_integral(scorer.mesh), climb.resolution / np.sqrt(len(start) / 2)
    history, remembered = np.zeros((MEMORY, 2, len(start))), 0
    shape, step, gradient = start, np.zeros(len(start)), np.zeros(len(start))
    height, scores, iteration = -np.inf, np.zeros(0), 0
    for iteration in range(most + 1):
        trial, slope = shape.copy(), np.empty(len(start))
        _add(trial, 1.0, step)
        enforce(constraint, trial)
        for i in range(len(trial)):
            if climb.steps.diagonal[i] == 0 and not climb.plain:
                trial[i] = start[i]
        found = evaluate(scorer, pixels, _scaled(climb.resolution, trial), integral, slope)
        away = trial.copy()
        _add(away, -1.0, climb.centre)
        pull = multiply(climb.precision, away)
        trial_height = climb.weight * found.sum() - _dot(pull, away) / 2
        if climb.plain or not iteration or trial_height > height:
            slope = _scaled(climb.weight * climb.resolution, slope)
            _add(slope, -1.0, pull)
            if iteration and not climb.plain:
                moved, bend = history[remembered % MEMORY]
                for i in range(len(trial)):
                    moved[i], bend[i] = trial[i] - shape[i], gradient[i] - slope[i]
                remembered = remembered + 1 if _dot(moved, bend) > 0 else 0
            shape, gradient, height, scores = trial, slope, trial_height, found
            step = _direction(climb.steps, gradient, history, remembered)
        else:
            step = _scaled(BACKTRACK, step)
        length = np.sqrt(_dot(step, step)) * to_pixels
        if not length > climb.tolerance:
            break
        if length > LONGEST_STEP and not climb.plain:
            step = _scaled(LONGEST_STEP / length, step)
    return shape, scores, iteration


@kernel
def _direction(steps: Matrix, gradient: Array, history: Array, remembered: int) -> Array:
    """L-BFGS's two loops, over pairs of a move and the fall in the gradient that it made."""
    rest, shares = gradient.copy(), np.empty(MEMORY)
    ages = min(remembered, MEMORY)
    for age in range(ages):
        moved, bend = history[(remembered - 1 - age) % MEMORY]
        shares[age] = _dot(moved, rest) / _dot(moved, bend)
        _add(rest, -shares[age], bend)
    step = multiply(steps, rest)
    for age in range(ages - 1, -1, -1):
        moved, bend = history[(remembered - 1 - age) % MEMORY]
        _add(step, shares[age] - _dot(bend, step) / _dot(moved, bend), moved)
    return step
