"""Checks of a project file."""

import sqlite3

from ..images import MAX_FRAMES
from .errors import MalformedError
from .landmarks import read_landmarks
from .record import ImageKey
from .rows import COLUMNS, LAST_TIME, Row, from_json, verify

# SQLite keeps a value of any type in any column, as a program that edits the file may leave one.
_NUMBER = "typeof({0}) IN ('integer', 'real', 'null')"
_SOUND_ROWS = {
    "image": f"typeof(path) = 'text' AND typeof(frame) = 'integer' AND {_NUMBER.format('scale')}",
    "instance": " AND ".join(
        [
            "typeof(states) = 'blob' AND typeof(drags) IN ('integer', 'null')",
            f"coalesce(accepted_at, 0) BETWEEN 0 AND {LAST_TIME}",
            *map(_NUMBER.format, ["seconds", "score"]),
        ]
    ),
    "frame_count": f"typeof(frames) = 'integer' AND frames <= {MAX_FRAMES}",
}


def check_values(db: sqlite3.Connection) -> None:
    """The quick part of the check, which reads no coordinates."""
    for table, sound in _SOUND_ROWS.items():
        if db.execute(f"SELECT 1 FROM {table} WHERE NOT ({sound})").fetchone():
            raise MalformedError(f"its {table} table holds a value of the wrong kind")
    for (text,) in db.execute("SELECT added_landmarks FROM import"):
        if not (isinstance(ids := from_json(text), list) and all(type(i) is int for i in ids)):
            raise MalformedError("the record of an import is unreadable")


def check_integrity(db: sqlite3.Connection) -> None:
    """Raise MalformedError if SQLite's pages, the landmarks or any instance is unsound."""
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise MalformedError("some of its pages are unsound")
    read_landmarks(db)
    check_values(db)
    for (text,) in db.execute("SELECT json FROM setting"):
        from_json(text)
    query = f"SELECT path, frame, {COLUMNS} FROM instance JOIN image ON instance.image = image.id"
    for row in db.execute(query):
        verify(Row._make(row[2:]), ImageKey(row[0], row[1]))
