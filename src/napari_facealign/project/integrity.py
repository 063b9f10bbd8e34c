"""A full check of a project file."""

import sqlite3

from .errors import MalformedError
from .landmarks import read_landmarks
from .record import ImageKey
from .rows import COLUMNS, Row, from_json, verify


def check_integrity(db: sqlite3.Connection) -> None:
    """Raise MalformedError if SQLite's pages, the landmarks or any instance is unsound."""
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise MalformedError("some of its pages are unsound")
    read_landmarks(db)
    for (text,) in db.execute("SELECT json FROM setting UNION SELECT added_landmarks FROM import"):
        from_json(text)
    query = f"SELECT path, frame, {COLUMNS} FROM instance JOIN image ON instance.image = image.id"
    for row in db.execute(query):
        verify(Row._make(row[2:]), ImageKey(row[0], row[1]))
