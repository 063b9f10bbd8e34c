"""Read and write the instances of an image."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..labels import State
from .errors import ProjectError
from .record import ImageKey, Record
from .rows import COLUMNS, WRITE, Row, holds_work, to_record, to_row

CURRENT = "image JOIN instance ON instance.image = image.id AND displaced_by IS NULL"


def read_rows(db: sqlite3.Connection, key: ImageKey) -> list[Row]:
    query = f"SELECT {COLUMNS} FROM {CURRENT} WHERE path = ? AND frame = ? ORDER BY instance.id"
    return [Row._make(row) for row in db.execute(query, key)]


def read_records(
    db: sqlite3.Connection, ids: tuple[int, ...], where: str, values: Sequence[object]
) -> list[Record]:
    query = f"SELECT path, frame, scale, subject, {COLUMNS} FROM {CURRENT} WHERE {where}"
    return [
        to_record(Row._make(row[4:]), ImageKey(row[0], row[1]), ids, row[2], row[3])
        for row in db.execute(f"{query} ORDER BY instance.id", values)
    ]


def work_in(rows: Iterable[Row]) -> int:
    """A number that changes when a person's work in these rows does, but not a proposal."""
    work = []
    for row in rows:
        if row.has_work:
            states = np.frombuffer(row.states, np.uint8)
            slots = np.flatnonzero((states > State.PROPOSED) & (states <= max(State)))
            points = np.frombuffer(row.points, "<f8").reshape(-1, 2)[slots]
            work.append((row.id, row.curves, slots.tobytes(), points.tobytes()))
    return hash(tuple(work))


def replace_rows(
    db: sqlite3.Connection,
    image: int,
    stored: Sequence[Row],
    records: Iterable[Record],
    ids: tuple[int, ...],
) -> list[Row]:
    """Make `records` the instances of an image, writing only those that differ."""
    unclaimed = {row.id: row for row in stored}
    rows = []
    for record in records:
        old = unclaimed.pop(record.id, None)
        row = to_row(record, ids, old)
        # A copy of another instance is a new one; a deleted instance gets its old id back.
        if old is None and db.execute("SELECT 1 FROM instance WHERE id = ?", [row.id]).fetchone():
            row = row._replace(id=None)
        if row != old:
            row = row._replace(id=db.execute(WRITE, (image, *row)).lastrowid)
        rows.append(row)
    db.executemany("DELETE FROM instance WHERE id = ?", [(gone,) for gone in unclaimed])
    return rows


def store_proposals(
    db: sqlite3.Connection, image: int, key: ImageKey, records: list[Record], ids: tuple[int, ...]
) -> int:
    """Store what can be stored without touching a person's work, and count it."""
    if any(record.accepted_at or (record.states > State.PROPOSED).any() for record in records):
        raise ProjectError(f"A proposal for {key.image} holds points that are not proposed.")
    stored = {row.id: row for row in read_rows(db, key)}
    count = 0
    for record in records:
        if (row := stored.get(record.id)) is not None:
            merged = _merged(to_record(row, key, ids), record)
            db.execute(WRITE, (image, *to_row(merged, ids, row)))
            count += 1
    fresh = [record for record in records if record.id is None]
    if fresh and not any(row.has_work for row in stored.values()):
        named = {record.id for record in records}
        replace_rows(db, image, [row for row in stored.values() if row.id not in named], fresh, ids)
        count += len(fresh)
    return count


def _merged(record: Record, proposal: Record) -> Record:
    """`record` with the proposal's points wherever it waits for a person."""
    if proposal.points.shape != record.points.shape:
        raise ProjectError(f"A proposal for {record.image} has the wrong number of landmarks.")
    take = record.pending & (proposal.states == State.PROPOSED)
    first = record.first_proposal
    first = np.full_like(record.points, np.nan) if first is None else first
    confidence = record.confidence
    if proposal.confidence is not None:
        confidence = np.where(
            take, proposal.confidence, np.nan if confidence is None else confidence
        )
    return replace(
        record,
        points=np.where(take[:, None], proposal.points, record.points),
        states=np.where(take, State.PROPOSED, record.states).astype(np.uint8),
        first_proposal=np.where(take[:, None] & np.isnan(first), proposal.points, first),
        confidence=confidence,
        score=record.score if proposal.score is None else proposal.score,
        model_version=record.model_version or proposal.model_version,
    )


def delete_proposals(db: sqlite3.Connection) -> int:
    rows = db.execute("SELECT id, accepted_at, states FROM instance WHERE displaced_by IS NULL")
    idle = [row[:1] for row in rows if not holds_work(*row[1:])]
    return db.executemany("DELETE FROM instance WHERE id = ? AND curves IS NULL", idle).rowcount
