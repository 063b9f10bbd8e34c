"""Suggest which images to label first."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist

from ...images import Pixels
from ...labels import Points, Progress
from ...project import ImageKey, Stage, Summary
from .waiting import UNTOUCHED, Read, proposals, readable

if TYPE_CHECKING:
    from ...engine import Model

MOST_READ = 200  # images that are looked at for one ranking, however large the folder
_SIDE = 16  # of the thumbnails that are compared
_LABELLED = (Stage.DONE, Stage.REVIEW)


class Order(StrEnum):
    NAME = "By name"
    LEAST_CONFIDENT = "Least confident first"
    MOST_DIFFERENT = "Most different first"


def suggest(
    order: Order,
    read: Read,
    keys: Sequence[ImageKey],
    summaries: Mapping[ImageKey, Summary],
    model: "Model | None",
    progress: Progress,
) -> list[ImageKey]:
    """Rank the untouched images among `keys` or, where there are many, a sample of them."""
    blank = Summary()
    waiting = [key for key in keys if summaries.get(key, blank).stage in UNTOUCHED]
    if order is Order.MOST_DIFFERENT:
        labelled = [key for key, summary in summaries.items() if summary.stage in _LABELLED]
        return _most_different(read, _sample(waiting), _sample(labelled), progress)
    if order is Order.LEAST_CONFIDENT:
        scores = {key: summaries.get(key, blank).score for key in waiting}
        if model is not None:
            unscored = _sample([key for key in waiting if scores[key] is None])
            scores |= {k: r.score for k, r in proposals(read, model, unscored, progress).items()}
        known = {key: score for key, score in scores.items() if score is not None}
        return sorted(known, key=known.__getitem__)
    return []


def _sample(keys: Sequence[ImageKey]) -> list[ImageKey]:
    """In their own order, in which a video is quickest to read."""
    chosen = Random(len(keys)).sample(range(len(keys)), min(len(keys), MOST_READ))
    return [keys[index] for index in sorted(chosen)]


def _most_different(
    read: Read, waiting: list[ImageKey], labelled: list[ImageKey], progress: Progress
) -> list[ImageKey]:
    """Each next image is the one least like any that is labelled or comes before it."""
    looks = {key: _look(pixels) for key, pixels in readable(read, waiting + labelled, progress)}
    if not (waiting := [key for key in waiting if key in looks]):
        return []
    distances = cdist([*looks.values()][: len(waiting)], [*looks.values()])
    apart, known = distances[:, : len(waiting)], distances[:, len(waiting) :]
    nearest = known.min(axis=1, initial=np.inf)
    order: list[int] = []
    # With nothing labelled, start from the most typical image.
    choice = int(nearest.argmax() if known.size else apart.sum(axis=1).argmin())
    for _ in waiting:
        order.append(choice)
        nearest = np.minimum(nearest, apart[choice])
        nearest[choice] = -1
        choice = int(nearest.argmax())
    return [waiting[index] for index in order]


def _look(pixels: Pixels) -> Points:
    """A grey thumbnail, with brightness and contrast taken out."""
    steps = [max(1, length // (8 * _SIDE)) for length in pixels.shape[:2]]
    grey = np.atleast_3d(pixels[:: steps[0], :: steps[1]]).mean(axis=2, dtype=np.float32)
    small = Image.fromarray(grey).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    look = np.asarray(small, float).ravel()
    return np.asarray((look - look.mean()) / (look.std() or 1))
