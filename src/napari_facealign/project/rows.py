"""Turn records into rows of the instance table, and back."""

import hashlib
import json
import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..labels import State
from .errors import MalformedError, ProjectError
from .record import ImageKey, Record

UNSEEN = 255  # the stored state of a landmark that nobody has been asked for
LAST_TIME = 250_000_000_000  # in Unix time, the year 9892; dates end soon after
CONFIRMED = bytes([State.PLACED, State.ACCEPTED, State.OCCLUDED])
# Plain numbers, because numpy compares with them several times faster than with an enum.
_MISSING, _STATES = int(State.MISSING), bytes(State)
_IS_CONFIRMED = np.isin(np.arange(256), list(CONFIRMED))


class Row(NamedTuple):
    id: int | None
    accepted_at: float | None
    annotator: str | None
    drags: int | None
    seconds: float | None
    origin: str | None
    model_version: str | None
    score: float | None
    stamp: int | None
    states: bytes
    points: bytes
    confidence: bytes | None
    first_proposal: bytes | None
    curves: str | None
    identity: str | None
    category: str
    box: str | None
    checksum: int = 0

    @property
    def has_work(self) -> bool:
        """Whether a person had a hand in it."""
        return holds_work(self.accepted_at, self.states) or self.curves is not None


COLUMNS = ", ".join(f"instance.{name}" for name in Row._fields)
WRITE = (
    f"REPLACE INTO instance (image, {', '.join(Row._fields)}) VALUES (?{', ?' * len(Row._fields)})"
)
BLANK = Row._make([None] * len(Row._fields))._replace(states=b"", points=b"", category="")


def holds_work(accepted_at: float | None, states: bytes) -> bool:
    return accepted_at is not None or any(state in states for state in CONFIRMED)


def to_row(record: Record, ids: tuple[int, ...], stored: Row | None = None) -> Row:
    """Landmarks outside `ids` keep what `stored` has for them."""
    if record.source is not None:
        read_ids, read_row = record.source
        stored = stored or read_row
        if len(read_ids) == len(record.points):
            ids = read_ids
    stored = stored or BLANK
    points, states = _checked(record, len(ids))
    all_states = _scatter(states, ids, stored.states, "u1", UNSEEN)
    all_points = _scatter(points, ids, stored.points, "<f8", np.nan)
    confidence = first = None
    if record.confidence is not None:
        confidence = _scatter(record.confidence, ids, stored.confidence, "<f4", np.nan).tobytes()
    if record.first_proposal is not None:
        first = _scatter(record.first_proposal, ids, _first(stored), "<f8", np.nan).tobytes()
    packed = all_points.tobytes()
    row = Row(
        record.id,
        None if record.accepted_at is None else float(record.accepted_at),
        record.annotator,
        None if record.drags is None else int(record.drags),
        None if record.seconds is None else float(record.seconds),
        record.origin,
        record.model_version,
        None if record.score is None else float(record.score),
        None if record.accepted_at is None else _stamp(all_states, all_points),
        all_states.tobytes(),
        packed,
        confidence,
        b"" if first == packed else first,
        json.dumps([np.asarray(c).tolist() for c in record.curves]) if record.curves else None,
        record.identity,
        record.category,
        None if record.box is None else json.dumps([float(side) for side in record.box]),
    )
    return Row._make((*row[:-1], _checksum(row)))


def to_record(
    row: Row,
    key: ImageKey,
    ids: tuple[int, ...],
    scale: float | None = None,
    subject: str | None = None,
) -> Record:
    verify(row, key)
    return decode(row, key, ids, scale, subject)


def verify(row: Row, key: ImageKey) -> None:
    try:
        sound = key.is_inside_folder() and row.checksum == _checksum(row)
    except TypeError:
        sound = False
    if not sound:
        raise MalformedError(f"the labels of {key.image} are not as they were saved")


def _checksum(row: Row) -> int:
    arrays = (row.states, row.points, row.confidence or b"", row.first_proposal or b"")
    return zlib.crc32(b"".join((*arrays, f"{row.curves or ''}{row.box or ''}".encode())))


def decode(
    row: Row, key: ImageKey, ids: tuple[int, ...], scale: float | None, subject: str | None
) -> Record:
    states = _gather(row.states, ids, "u1", UNSEEN, ())
    unseen = states == UNSEEN
    states[unseen] = _MISSING
    first = _first(row)
    return Record(
        key.image,
        _gather(row.points, ids, "<f8", np.nan, (2,)),
        states,
        key.frame,
        tuple(np.array(c, float).reshape(-1, 2) for c in from_json(row.curves))
        if row.curves
        else (),
        scale,
        subject,
        identity=row.identity,
        category=row.category,
        box=None if row.box is None else tuple(from_json(row.box)),
        id=row.id,
        confidence=None
        if row.confidence is None
        else _gather(row.confidence, ids, "<f4", np.nan, ()).astype(np.float64),
        score=row.score,
        first_proposal=None if first is None else _gather(first, ids, "<f8", np.nan, (2,)),
        model_version=row.model_version,
        accepted_at=row.accepted_at,
        annotator=row.annotator,
        drags=row.drags,
        seconds=row.seconds,
        origin=row.origin,
        unseen=unseen,
        source=(ids, row),
    )


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise MalformedError("a stored value is unreadable") from error


def _first(row: Row) -> bytes | None:
    return row.points if row.first_proposal == b"" else row.first_proposal


def _checked(record: Record, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The points and states to store, in which a point is NaN exactly when it is missing."""
    points, states = np.array(record.points, np.float64), np.array(record.states, np.uint8)
    extras = (record.confidence, record.first_proposal, record.unseen)
    if (points.shape, states.shape) != ((count, 2), (count,)) or any(
        extra is not None and len(extra) != count for extra in extras
    ):
        raise ProjectError(f"An instance on {record.image} does not have {count} landmarks.")
    if not 0 <= (record.accepted_at or 0) <= LAST_TIME:
        raise ProjectError(f"An instance on {record.image} was not accepted at a Unix time.")
    if states.tobytes().translate(None, _STATES):
        raise ProjectError(f"An instance on {record.image} has a point in an unknown state.")
    finite = np.isfinite(points)
    if _MISSING in states.tobytes() or 0 in finite.tobytes():
        missing = (states == _MISSING) | ~finite.all(axis=1)
        points[missing], states[missing] = np.nan, _MISSING
        if record.unseen is not None:
            states[missing & record.unseen] = UNSEEN
    return points, states


def _stamp(states: NDArray[Any], points: NDArray[Any]) -> int | None:
    slots, prefix = _confirmed(states.tobytes())
    if not len(slots):
        return None
    return int.from_bytes(hashlib.sha256(prefix + points.take(slots, 0).tobytes()).digest()[:7])


@lru_cache(maxsize=64)  # most instances of a large import have the same states
def _confirmed(packed: bytes) -> tuple[NDArray[np.intp], bytes]:
    """The slots that are trained on, and those with their states as bytes."""
    states = np.frombuffer(packed, np.uint8)
    (slots,) = _IS_CONFIRMED.take(states).nonzero()
    return slots, slots.astype("<u4").tobytes() + states[slots].tobytes()


@lru_cache(maxsize=8)
def _slots(ids: tuple[int, ...]) -> tuple[NDArray[np.intp] | slice, int]:
    """An index for `ids` into a stored array, and the length that it needs."""
    length = max(ids, default=-1) + 1
    return slice(length) if ids == tuple(range(length)) else np.array(ids, np.intp), length


def _unpack(
    blob: bytes, length: int, dtype: str, fill: float, item: tuple[int, ...]
) -> NDArray[Any]:
    try:
        stored = np.frombuffer(blob, dtype).reshape(-1, *item)
    except (TypeError, ValueError) as error:
        raise MalformedError("some points are unreadable") from error
    whole = np.empty((max(length, len(stored)), *item), dtype)
    whole[: len(stored)] = stored
    whole[len(stored) :] = fill
    return whole


def _gather(
    blob: bytes, ids: tuple[int, ...], dtype: str, fill: float, item: tuple[int, ...]
) -> NDArray[Any]:
    index, length = _slots(ids)
    return _unpack(blob, length, dtype, fill, item)[index]


def _scatter(
    values: NDArray[Any], ids: tuple[int, ...], blob: bytes | None, dtype: str, fill: float
) -> NDArray[Any]:
    index, length = _slots(ids)
    if not blob and isinstance(index, slice):  # the usual case in a large import
        return values.astype(dtype, copy=False)
    whole = _unpack(blob or b"", length, dtype, fill, values.shape[1:])
    whole[index] = values
    return whole
