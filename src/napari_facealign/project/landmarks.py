"""The project's landmarks, each with an id that outlives renaming, reordering and removal."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from ..labels import FaceAlignError, Schema
from .errors import MalformedError, ProjectError


class Landmarks(NamedTuple):
    schema: Schema
    ids: tuple[int, ...]


def read_landmarks(db: sqlite3.Connection) -> Landmarks:
    names = dict(db.execute("SELECT id, name FROM landmark WHERE position >= 0 ORDER BY position"))
    if db.execute("SELECT min(id) != 0 OR max(id) + 1 != count(*) FROM landmark").fetchone()[0]:
        raise MalformedError("some of its landmarks are gone")
    index = {landmark: position for position, landmark in enumerate(names)}
    links = db.execute("SELECT kind, first, second FROM link ORDER BY rowid").fetchall()
    edges, mirror = (
        [(index[a], index[b]) for kind, a, b in links if kind == wanted and {a, b} <= index.keys()]
        for wanted in ("edge", "mirror")
    )
    try:
        return Landmarks(Schema(names.values(), edges, mirror), tuple(names))
    except FaceAlignError as error:
        raise MalformedError(str(error).rstrip(".")) from error


def write_landmarks(db: sqlite3.Connection, schema: Schema, ids: Sequence[int | None]) -> Landmarks:
    """Make `schema` the project's. `ids` says which landmark each one is, or None for a new one."""
    (count,) = db.execute("SELECT count(*) FROM landmark").fetchone()
    known = [landmark for landmark in ids if landmark is not None]
    if len(ids) != len(schema) or len(set(known) & set(range(count))) != len(known):
        raise ProjectError("Each landmark needs an id of its own from this project, or None.")
    fresh = iter(range(count, count + len(ids)))
    given = [next(fresh) if landmark is None else int(landmark) for landmark in ids]
    db.execute("UPDATE landmark SET position = NULL")
    db.executemany(
        "REPLACE INTO landmark VALUES (?, ?, ?)",
        zip(given, schema.landmarks, range(len(given)), strict=True),
    )
    db.execute("DELETE FROM link")
    for kind, pairs in (("edge", schema.edges), ("mirror", schema.mirror)):
        db.executemany(
            "INSERT INTO link VALUES (?, ?, ?)", [(kind, given[a], given[b]) for a, b in pairs]
        )
    return read_landmarks(db)


def selected(schema: Schema, order: Sequence[int]) -> Schema:
    """The landmarks at the indices `order`, with the edges and pairs that join them."""
    index = {old: new for new, old in enumerate(order)}
    edges, mirror = (
        [(index[a], index[b]) for a, b in pairs if a in index and b in index]
        for pairs in (schema.edges, schema.mirror)
    )
    return Schema([schema.landmarks[old] for old in order], edges, mirror)
