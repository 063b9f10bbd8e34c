"""Ready-made face layouts, drawn for this project.

The eye centres are at (-0.5, 0) and (0.5, 0). Left and right in the names are the person's
own, so the right eye is on the image's left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..labels import Points, Schema

Path = Sequence[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Template:
    """Landmarks, and where they sit on an upright face."""

    schema: Schema
    points: Points

    def on_eyes(self, left: Sequence[float], right: Sequence[float]) -> Points:
        """The points on a face whose eyes are at `left` and `right` in the image."""
        across = np.subtract(right, left)
        basis = np.array([across, (-across[1], across[0])])
        return np.asarray(self.points @ basis + np.add(left, right) / 2)


def _flipped(path: Path) -> Path:
    return [(-x, y) for x, y in path]


def _across(half: Path) -> Path:
    """Continue a path that ends on the midline to the other side of the face."""
    return [*half, *_flipped(half[-2::-1])]


def _lips(upper_half: Path, lower_half: Path) -> Path:
    return [*_across(upper_half), *_across(lower_half)[::-1]]


def _other_side(loop: Path, inner_corner: int) -> Path:
    """The mirror image of a clockwise loop, again clockwise from its leftmost point."""
    return _flipped([loop[(inner_corner - step) % len(loop)] for step in range(len(loop))])


def _template(*parts: tuple[str, Path], closed: Sequence[str] = ()) -> Template:
    names: list[str] = []
    edges: list[tuple[int, int]] = []
    for part, path in parts:
        slots = range(len(names), len(names) + len(path))
        names += [f"{part} {n + 1}" for n in range(len(path))] if len(path) > 1 else [part]
        edges += pairwise(slots)
        if part.endswith(tuple(closed)):
            edges.append((slots[-1], slots[0]))
    points = [point for _, path in parts for point in path]
    opposite = [points.index((-x, y)) for x, y in points]
    mirror = [pair for pair in enumerate(opposite) if pair[0] < pair[1]]
    return Template(Schema(names, edges, mirror), np.array(points, dtype=float))


# fmt: off
def _face_5() -> Template:
    return _template(
        ("right eye", [(-0.5, 0)]),
        ("left eye", [(0.5, 0)]),
        ("nose tip", [(0, 0.6)]),
        ("right mouth corner", [(-0.43, 1.15)]),
        ("left mouth corner", [(0.43, 1.15)]),
    )


def _face_68() -> Template:
    """In the order of the Multi-PIE and 300-W markup."""
    jaw = [(-1.12, 0.05), (-1.11, 0.36), (-1.07, 0.66), (-1.0, 0.96), (-0.89, 1.24),
           (-0.72, 1.48), (-0.52, 1.68), (-0.28, 1.83), (0, 1.88)]
    brow = [(-0.9, -0.22), (-0.76, -0.32), (-0.57, -0.35), (-0.38, -0.33), (-0.2, -0.28)]
    eye = [(-0.71, 0.01), (-0.58, -0.08), (-0.42, -0.08), (-0.29, 0.03), (-0.42, 0.06),
           (-0.58, 0.06)]
    return _template(
        ("jaw", _across(jaw)),
        ("right brow", brow),
        ("left brow", _flipped(brow[::-1])),
        ("nose bridge", [(0, 0), (0, 0.2), (0, 0.4), (0, 0.6)]),
        ("nose base", _across([(-0.24, 0.74), (-0.12, 0.77), (0, 0.8)])),
        ("right eye", eye),
        ("left eye", _other_side(eye, 3)),
        ("outer lip", _lips([(-0.43, 1.15), (-0.27, 1.07), (-0.11, 1.02), (0, 1.04)],
                            [(-0.28, 1.27), (-0.13, 1.33), (0, 1.34)])),
        ("inner lip", _lips([(-0.36, 1.15), (-0.12, 1.13), (0, 1.14)],
                            [(-0.12, 1.18), (0, 1.19)])),
        closed=["eye", "lip"],
    )


def _face_88() -> Template:
    """As many points as the random-forest ASM paper uses. Their layout is our own."""
    jaw = [(-1.12, 0.05), (-1.11, 0.3), (-1.09, 0.54), (-1.05, 0.78), (-0.98, 1.02),
           (-0.89, 1.24), (-0.76, 1.44), (-0.6, 1.61), (-0.43, 1.75), (-0.22, 1.85), (0, 1.88)]
    brow = [(-0.9, -0.22), (-0.76, -0.35), (-0.57, -0.4), (-0.38, -0.38), (-0.2, -0.28),
            (-0.38, -0.26), (-0.57, -0.28), (-0.75, -0.26)]
    eye = [(-0.71, 0.01), (-0.62, -0.06), (-0.5, -0.09), (-0.38, -0.06), (-0.29, 0.03),
           (-0.39, 0.05), (-0.5, 0.07), (-0.61, 0.05)]
    nose = [(-0.13, 0.05), (-0.15, 0.27), (-0.21, 0.48), (-0.3, 0.64), (-0.24, 0.75),
            (-0.12, 0.77), (0, 0.8)]
    return _template(
        ("jaw", _across(jaw)),
        ("right brow", brow),
        ("left brow", _other_side(brow, 4)),
        ("right eye", eye),
        ("left eye", _other_side(eye, 4)),
        ("nose", _across(nose)),
        ("outer lip", _lips([(-0.43, 1.15), (-0.27, 1.07), (-0.11, 1.02), (0, 1.04)],
                            [(-0.28, 1.27), (-0.13, 1.33), (0, 1.34)])),
        ("inner upper lip", _across([(-0.29, 1.13), (-0.14, 1.13), (0, 1.14)])),
        ("inner lower lip", _across([(-0.29, 1.18), (-0.14, 1.18), (0, 1.19)])),
        closed=["brow", "eye", "outer lip"],
    )
# fmt: on


TEMPLATES = {
    "Face, 5 points": _face_5(),
    "Face, 68 points": _face_68(),
    "Face, 88 points": _face_88(),
}
