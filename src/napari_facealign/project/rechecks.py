"""Second, blind labellings, kept apart from the labels that they check."""

import sqlite3
import time

import numpy as np

from ..labels import Points, State
from .instances import read_records
from .record import Record
from .rows import BLANK, decode, to_row


def add_recheck(
    db: sqlite3.Connection,
    ids: tuple[int, ...],
    record: Record,
    points: Points,
    annotator: str | None,
) -> int:
    row = to_row(Record(record.image, points, np.full(len(points), State.PLACED, np.uint8)), ids)
    cursor = db.execute(
        "INSERT INTO recheck VALUES (NULL, ?, ?, ?, ?, ?)",
        (record.id, time.time(), annotator, row.states, row.points),
    )
    return int(cursor.lastrowid or 0)


def read_rechecks(db: sqlite3.Connection, ids: tuple[int, ...]) -> list[tuple[Record, Record]]:
    checked = read_records(db, ids, "instance.id IN (SELECT instance FROM recheck)", ())
    firsts = {record.id: record for record in checked}
    pairs = []
    for recheck, instance, made_at, annotator, states, points in db.execute(
        "SELECT * FROM recheck ORDER BY id"
    ):
        if (first := firsts.get(instance)) is not None:
            row = BLANK._replace(
                id=recheck, accepted_at=made_at, annotator=annotator, states=states, points=points
            )
            pairs.append((first, decode(row, first.key, ids, first.scale, first.subject)))
    return pairs
