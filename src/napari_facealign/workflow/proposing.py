"""Where the points on screen come from: a model, or until there is one, a known shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..images import Pixels
from ..labels import Points, State
from ..project import ImageKey, Record
from . import edits
from .geometry import bend
from .templates import Template

if TYPE_CHECKING:
    from ..engine import Fit, Model

# How readily a sketch moves as a whole, and not only near the pin.
ADRIFT, IN_PLACE, RIGID = 20.0, 0.1, 1e4


@dataclass(frozen=True, eq=False)
class Sketch:
    """Follows pins as a model's fit does, but knows only a shape and not the image."""

    shape: Points
    points: Points
    rigidity: float
    confidence: None = None

    def with_pins(self, pins: Mapping[int, Points]) -> Sketch:
        return replace(self, points=bend(self.shape, pins, rigidity=self.rigidity))


class Proposal(NamedTuple):
    record: Record
    guide: "Fit | Sketch | None"  # moves the proposed points when others are pinned


def from_fit(model: "Model", key: ImageKey, fit: "Fit") -> Proposal:
    """A landmark that the model has never seen waits for a click, rather than being guessed."""
    from .training import model_version

    unseen = fit.confidence == 0
    record = Record.proposal(
        key,
        np.where(unseen[:, None], np.nan, fit.points),
        confidence=fit.confidence,
        score=fit.score,
        model_version=model_version(model),
    )
    record.unseen = unseen
    return Proposal(record, fit)


def propose(
    model: "Model", key: ImageKey, pixels: Pixels, starts: Sequence[Points] = ()
) -> list[Proposal]:
    """One instance for each of the previous frame's `starts`, or else the best in the image."""
    fits = [model.align(pixels, start=completed(start, model.mean_shape)) for start in starts]
    if len(fits) < 2:  # a lone object may have jumped, as at a cut
        fits = [max([*fits, model.align(pixels)], key=lambda fit: fit.score)]
    return [from_fit(model, key, fit) for fit in fits]


def propose_pending(
    model: "Model", record: Record, pixels: Pixels, fit: "Fit | None" = None
) -> Proposal:
    """Propose afresh the points that wait for a person, around those that do not."""
    fit = fit or model.align(pixels, start=completed(record.points, model.mean_shape))
    if pins := edits.pins(record):
        fit = fit.with_pins(pins)
    fresh = from_fit(model, record.key, fit).record
    take = np.flatnonzero(record.pending & (fresh.states == State.PROPOSED)).tolist()
    merged = edits.with_points(record, take, fresh.points[take], State.PROPOSED)
    merged.confidence = fresh.confidence
    if record.model_version is None and record.accepted_at is None:
        merged.first_proposal, merged.model_version = fresh.first_proposal, fresh.model_version
        merged.score = fresh.score
    return Proposal(merged, fit)


def resume(model: "Model | None", record: Record, pixels: Pixels) -> "Fit | Sketch":
    """A guide for points that are already there."""
    if model is None:
        return Sketch(record.points, record.points, IN_PLACE)
    return model.resume(pixels, completed(record.points, model.mean_shape))


def completed(points: Points, reference: Points) -> Points:
    """`points` with the missing ones put where the `reference` shape suggests."""
    present = np.flatnonzero(np.isfinite(points[:, 0]))
    if len(present) == len(points):
        return points
    pins = {int(index): points[index] for index in present}
    return bend(reference, pins, rigidity=RIGID)


def stand_in(key: ImageKey, shape: Points, size: tuple[int, int]) -> Proposal:
    """A known shape to drag into place: where it was, or in the middle if it does not fit."""
    low, high = np.nanmin(shape, axis=0), np.nanmax(shape, axis=0)
    if (low < -0.5).any() or (high > size).any():
        zoom = 0.6 / max(((high - low) / size).max(), 1e-9)
        shape = (shape - (low + high) / 2) * zoom + np.divide(size, 2)
    return sketched(key, shape, ADRIFT)


def sketched(key: ImageKey, points: Points, rigidity: float) -> Proposal:
    record = Record.proposal(key, points)
    record.unseen = record.states == State.MISSING
    return Proposal(record, Sketch(record.points, record.points, rigidity))


def on_face(template: Template, pixels: Pixels) -> Points | None:
    """The template on the largest face in the image, if there is one."""
    from ..engine import find_faces

    faces = find_faces(pixels)
    return template.on_eyes(faces[0].left_eye, faces[0].right_eye) if faces else None
