"""What each gesture does to an instance. Every function returns a new record."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..labels import Points, Schema, State
from ..project import ImageKey, Record


def blank(key: ImageKey, count: int) -> Record:
    """An instance whose landmarks all wait to be clicked."""
    points, states = np.full((count, 2), np.nan), np.zeros(count, np.uint8)
    return Record(key.image, points, states, key.frame, unseen=np.ones(count, bool))


def pins(record: Record) -> dict[int, Points]:
    """The points that a refit must hold."""
    return {int(i): record.points[i] for i in np.flatnonzero(record.states > State.PROPOSED)}


def is_untouched(record: Record) -> bool:
    """Whether it is exactly as it was proposed."""
    first = record.first_proposal
    if first is None or record.curves or not record.pending.all():
        return False
    return np.array_equal(record.points, first, equal_nan=True)


def with_points(
    record: Record, landmarks: int | Sequence[int], points: ArrayLike, state: State
) -> Record:
    edited = replace(record, points=record.points.copy(), states=record.states.copy())
    edited.points[landmarks], edited.states[landmarks] = points, state
    if record.unseen is not None:
        edited.unseen = record.unseen.copy()
        edited.unseen[landmarks] = False
    return edited


def placed(record: Record, landmarks: int | Sequence[int], points: ArrayLike) -> Record:
    """A person puts points somewhere. An occluded one stays occluded."""
    edited = with_points(record, landmarks, points, State.PLACED)
    edited.states[record.states == State.OCCLUDED] = State.OCCLUDED
    return edited


def counted(record: Record) -> Record:
    """One more drag, unless the instance is finished and its cost already known."""
    return record if record.accepted_at else replace(record, drags=(record.drags or 0) + 1)


def followed(record: Record, points: Points, confidence: Points | None) -> Record:
    """Move only the points that are still proposed."""
    free = record.states == State.PROPOSED
    return replace(
        record, points=np.where(free[:, None], points, record.points), confidence=confidence
    )


def reshaped(record: Record, points: Points) -> Record:
    """A person moves the whole shape. Proposed points stay proposed."""
    states = np.where(record.states == State.ACCEPTED, State.PLACED, record.states)
    return replace(record, points=points, states=states.astype(np.uint8))


def flipped(record: Record, schema: Schema) -> Record:
    """Mirror a shape about its upright centre line. Mirror pairs trade places."""
    order = schema.mirror_order()
    points = record.points[order]
    points[:, 0] = 2 * np.nanmean(points[:, 0]) - points[:, 0]
    unseen = None if record.unseen is None else record.unseen[order]
    return reshaped(replace(record, states=record.states[order], unseen=unseen), points)


def accepted(record: Record, annotator: str | None, seconds: float) -> Record:
    """An instance that was finished before keeps the time and cost of its first acceptance."""
    done = record.accepted(annotator)
    if record.accepted_at is None:
        return replace(done, drags=record.drags or 0, seconds=seconds)
    return replace(done, accepted_at=record.accepted_at, annotator=record.annotator or annotator)
