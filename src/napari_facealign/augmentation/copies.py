"""Draw one changed copy of an image and its landmarks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.pixels.distortion import Distortions, Jitter
from ..engine.runtime import kernel
from ..engine.shape import to_xy
from ..images import Pixels
from ..labels import Points, Schema
from .appearance import occlude, restyle
from .recipe import Recipe
from .shapes import Reshaper
from .warp import Bumps, Field, Warp, transformed

_STRENGTHS = (1, 1, 1, 0.7, 0.7, 0.5, 0.3, 0.1, 0)  # tried until no landmark leaves the copy
_MAX_CENTRES = 200  # of one field of bumps


@dataclass
class Copy:
    pixels: Pixels
    shapes: Points  # (instances, K, 2)
    occluded: NDArray[np.bool_]  # (instances, K): under this copy's occluder
    order: NDArray[np.intp]  # (K,): the source's landmark in each slot, which mirroring swaps
    warp: Warp
    transform: dict[str, Any]  # what was drawn, for the manifest


def make_copy(
    pixels: Pixels,
    shapes: Points,
    schema: Schema,
    recipe: Recipe,
    rng: np.random.Generator,
    reshape: Reshaper | None = None,
) -> Copy:
    """`shapes` is (instances, K, 2). Without `reshape`, no new shapes are drawn."""
    height, width = pixels.shape[:2]
    low, high = np.fmin.reduce(shapes, axis=1), np.fmax.reduce(shapes, axis=1)
    size = float(np.fmax.reduce(high - low, axis=None)) or min(width, height) / 4
    centre = (np.fmin.reduce(low) + np.fmax.reduce(high)) / 2
    mirrored = bool(schema.mirror) and rng.random() < recipe.mirror
    targets = None
    if reshape is not None and recipe.shape:
        targets = np.array([reshape(shape, recipe.shape, rng) for shape in shapes])
    for strength in _STRENGTHS:
        matrix, frame, drawn = _pose((width, height), centre, mirrored, recipe, strength, rng)
        straight, middle = transformed(matrix, shapes), transformed(matrix, centre)
        fields: list[Field] = []
        if recipe.warp and strength:
            fields.append(_ripples(middle, size, recipe.warp * strength, rng))
        if targets is not None and strength:
            fields.append(_morph(straight, transformed(matrix, targets), size, strength, rng))
        warp = Warp.of(matrix, frame, fields, size / 24)
        moved = warp.unbent(straight)
        if _none_left(shapes, (width, height), moved, frame):
            break
    order = schema.mirror_order() if mirrored else np.arange(len(schema))
    drawn["largest_bend"] = float(np.fmax.reduce(np.abs(moved - straight), axis=None))
    drawn["new_shape"] = targets is not None and strength > 0
    moved, size = moved[:, order], size * drawn["scale"]

    native = pixels.dtype.kind in "iuf" and pixels.dtype != np.float16
    source = np.atleast_3d(pixels if native else pixels.astype(np.float32))
    out, occluded = warp.image(source), np.zeros(moved.shape[:2], bool)
    if rng.random() < recipe.occluders:
        drawn["occluder"], occluded = occlude(out, moved, size, rng)
    out, style = restyle(out, middle, size, recipe, rng)
    out = (out > 0.5 if pixels.dtype == bool else out).astype(pixels.dtype, copy=False)
    return Copy(
        out if pixels.ndim == 3 else out[..., 0], moved, occluded, order, warp, drawn | style
    )


@kernel
def _none_left(before: Any, size: tuple[int, int], after: Any, frame: tuple[int, int]) -> bool:
    """Whether every point that was on the source is on the copy."""
    for index in np.ndindex(before.shape[:2]):
        (x, y), (u, v) = before[index], after[index]
        was_inside = 0 <= x <= size[0] - 1 and 0 <= y <= size[1] - 1
        if was_inside and not (0 <= u <= frame[0] - 1 and 0 <= v <= frame[1] - 1):
            return False
    return True


def _pose(
    size: tuple[int, int],
    centre: Points,
    mirrored: bool,
    recipe: Recipe,
    strength: float,
    rng: np.random.Generator,
) -> tuple[NDArray[np.float64], tuple[int, int], dict[str, Any]]:
    """Turn and scale about the object, then mirror, shift and crop the image."""
    turn, zoom, right, down, *cuts = (rng.uniform(-1, 1, 8) * strength).tolist()
    degrees, scale = turn * recipe.rotation, (1 + recipe.scale) ** zoom
    left, top, *far = (
        int(abs(cut) * recipe.crop * n) for cut, n in zip(cuts, size * 2, strict=True)
    )
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    x, y = centre.tolist()
    matrix = np.array([[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y]])
    if mirrored:
        matrix[0] = (0, 0, size[0] - 1) - matrix[0]
    matrix[:, 2] += right * recipe.shift * size[0] - left, down * recipe.shift * size[1] - top
    drawn = {"matrix": matrix.tolist(), "rotation": degrees, "scale": scale, "mirrored": mirrored}
    return matrix, (size[0] - left - far[0], size[1] - top - far[1]), drawn


def _ripples(centre: Points, size: float, amount: float, rng: np.random.Generator) -> Field:
    """The shear and the waves with which the engine distorts its own training copies."""
    distortion = Distortions.draw(rng, 1, Jitter(shear=amount, wave=amount / 2))

    def field(xs: NDArray[Any], ys: NDArray[Any]) -> NDArray[np.float64]:
        grid = (xs + 1j * ys[:, None] - complex(*centre)) / (size / 2)
        return to_xy((distortion.to_source(grid.ravel()).reshape(grid.shape) - grid) * size / 2)

    return field


def _morph(
    shapes: Points, targets: Points, size: float, strength: float, rng: np.random.Generator
) -> Bumps:
    """The bend that carries the landmarks to the targets, and the image with them."""
    seen = np.isfinite(shapes[..., 0])
    start, move = shapes[seen], (targets - shapes)[seen] * strength
    if len(start) > _MAX_CENTRES:
        some = rng.choice(len(start), _MAX_CENTRES, replace=False)
        start, move = start[some], move[some]
    return Bumps.through(start + move, -move, 0.35 * size)
