"""The faces and starting shapes that every method gets in BAM's experiments.

It needs only numpy and Pillow, so that menpofit's environment can import it too.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from shared_data import dataset

NAMES = ("imm", "bioid")
GROUPS = ("seen", "unseen")
FACE_WIDTH = 40  # pixels, from the leftmost landmark to the rightmost
SIDE = 96  # of the crop around a face
SHAPE_MODES = 29
POSE_SD = 0.1  # RMS radii; the paper gives its four pose modes no eigenvalue
TRIALS = {0.2: 40, 0.6: 40, 1.0: 120, 1.3: 40, 1.6: 40}  # for each sigma
MOST_ITERATIONS, TOLERANCE = 55, 0.025


class Faces(NamedTuple):
    images: np.ndarray  # (N, SIDE, SIDE) uint8
    shapes: np.ndarray  # (N, K, 2)


def split(name):
    """Every third person is unseen. Every fourth image of the others is seen; the rest train."""
    data = dataset(name)
    items = data.meta["items"]
    unseen = set(sorted({item["subject"] for item in items})[::3])
    others = [item for item in items if item["subject"] not in unseen]
    train = [item for index, item in enumerate(others) if index % 4]
    known = {item["subject"] for item in train}
    parts = {
        "train": train,
        "seen": [item for item in others[::4] if item["subject"] in known],
        "unseen": [item for item in items if item["subject"] in unseen],
    }
    return {
        part: Faces(*map(np.array, zip(*(_shrunk(data, item) for item in chosen), strict=True)))
        for part, chosen in parts.items()
    }


def _shrunk(data, item):
    shape = np.array(item["xy"], float)
    zoom = FACE_WIDTH / np.ptp(shape[:, 0])
    with Image.open(data.folder / "images" / item["image"]) as image:
        size = np.rint(np.multiply(image.size, zoom)).astype(int)
        small = np.array(image.convert("L").resize(tuple(size), Image.LANCZOS))
        shape = (shape + 0.5) * size / image.size - 0.5
    left, top = np.rint(shape.mean(0) - SIDE / 2).astype(int)
    crop = np.pad(small, SIDE, mode="edge")[top + SIDE :, left + SIDE :][:SIDE, :SIDE]
    return crop, shape - (left, top)


def _points(xy):
    return xy[..., 0] + 1j * xy[..., 1]


def bases(shapes):
    """The mean with RMS radius 1, and (4 + n, K) complex modes, a standard deviation long."""
    centred = _points(shapes - shapes.mean(1, keepdims=True))
    mean = centred[0]
    for _ in range(5):
        mean = mean / mean.std()
        aligned = centred / (centred @ mean.conj() / len(mean))[:, None]
        mean = aligned.mean(0)
    _, lengths, rows = np.linalg.svd((aligned - mean).view(float), full_matrices=False)
    modes = np.ascontiguousarray(rows * lengths[:, None] / np.sqrt(len(shapes) - 1)).view(complex)
    ones = np.ones_like(mean)
    return mean, np.r_[POSE_SD * np.array([mean, 1j * mean, ones, 1j * ones]), modes[:SHAPE_MODES]]


def displaced(training_shapes, truths, weights):
    """(T, K, 2) truths moved by (T, 4 + n) standard deviations of each mode."""
    mean, modes = bases(training_shapes)
    moves = (weights @ modes) * (_points(truths) @ mean.conj() / len(mean))[:, None]
    return truths + np.stack([moves.real, moves.imag], -1)


def trials(parts, group, sigma):
    """Images, true shapes and starts, by the paper's equation 6."""
    faces, count = parts[group], TRIALS[sigma]
    rng = np.random.default_rng([GROUPS.index(group), round(10 * sigma)])
    chosen = np.resize(rng.permutation(len(faces.images)), count)
    weights = sigma * rng.uniform(-1, 1, (count, 4 + SHAPE_MODES))
    truths = faces.shapes[chosen]
    return faces.images[chosen], truths, displaced(parts["train"].shapes, truths, weights)


def rmse(shapes, truths):
    return np.sqrt(((shapes - truths) ** 2).sum(-1).mean(-1))
