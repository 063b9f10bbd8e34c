"""The image table: which file each row stands for, and what is known of it."""

import math
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from ..images import ImageError, fingerprint, image_info, may_have_frames
from .database import Database
from .errors import ProjectError
from .instances import read_rows
from .record import ImageDetails, ImageKey


class Identity(NamedTuple):
    """A file's content, with the size and time that say whether to look at it again."""

    fingerprint: str | None = None
    size: int | None = None
    modified: int | None = None


def identify(folder: Path, image: str, known: Identity | None = None) -> Identity:
    """The file's identity now. It is read only if its size or time differ from `known`."""
    path = f"{folder}{os.sep}{image}"
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path doubles the cost)
        if known is not None and known[1:] == (status.st_size, status.st_mtime_ns):
            return known
        return Identity(fingerprint(path), status.st_size, status.st_mtime_ns)
    except OSError, ImageError:
        return Identity()


def find_image(db: sqlite3.Connection, key: ImageKey) -> int | None:
    row = db.execute("SELECT id FROM image WHERE path = ? AND frame = ?", key).fetchone()
    return None if row is None else int(row[0])


def ensure_image(db: sqlite3.Connection, folder: Path, key: ImageKey, identity: Identity) -> int:
    """The id of an image's row, which is made the first time that there is something to store."""
    return find_image(db, key) or add_image(db, folder, key, identity)


def add_image(db: sqlite3.Connection, folder: Path, key: ImageKey, identity: Identity) -> int:
    if not key.is_inside_folder():
        raise ProjectError(f"{key.image!r}, frame {key.frame}, is not an image inside {folder}.")
    cursor = db.execute(
        "INSERT INTO image (path, frame, fingerprint, size, modified) VALUES (?, ?, ?, ?, ?)",
        (*key, *identity),
    )
    return int(cursor.lastrowid or 0)


def known_identity(db: sqlite3.Connection, key: ImageKey) -> Identity | None:
    query = "SELECT fingerprint, size, modified FROM image WHERE path = ? AND frame = ?"
    row = db.execute(query, key).fetchone()
    return None if row is None else Identity(*row)


def adopt(db: sqlite3.Connection, image: int, identity: Identity) -> None:
    """Record that the image's instances describe the file that is there now, if one is."""
    if identity.fingerprint is not None:
        db.execute(
            "UPDATE image SET fingerprint = :fingerprint, size = :size, modified = :modified, "
            "replaced = 0 WHERE id = :id AND (replaced OR fingerprint IS NOT :fingerprint)",
            {**identity._asdict(), "id": image},
        )


def read_details(db: sqlite3.Connection, folder: Path, key: ImageKey) -> ImageDetails:
    query = "SELECT scale, unit, subject, skipped FROM image WHERE path = ? AND frame = ?"
    known = known_identity(db, key)
    if known is None:
        return ImageDetails()
    scale, unit, subject, skipped = db.execute(query, key).fetchone()
    contents = {known.fingerprint, identify(folder, key.image, known).fingerprint} - {None}
    replaced = len(contents) > 1 and any(row.has_work for row in read_rows(db, key))
    return ImageDetails(scale, unit, subject, bool(skipped), replaced)


def write_details(
    db: sqlite3.Connection, folder: Path, keys: Iterable[ImageKey], details: dict[str, Any]
) -> None:
    if not details or details.keys() - {"scale", "unit", "subject", "skipped"}:
        raise TypeError("Give scale, unit, subject or skipped.")
    if details.get("scale") is not None:
        details["scale"] = float(details["scale"])
        if not 0 < details["scale"] < math.inf:
            raise ProjectError(f"A scale must be a positive number, not {details['scale']}.")
    for name in details.keys() & {"unit", "subject"}:  # SQLite would keep a numpy number as bytes
        details[name] = None if details[name] is None else str(details[name])
    if "skipped" in details:
        details["skipped"] = bool(details["skipped"])
    columns = ", ".join(f"{name} = ?" for name in details)
    identity_of = lru_cache(maxsize=1)(partial(identify, folder))  # once for a video's frames
    for key in keys:
        image = find_image(db, key) or add_image(db, folder, key, identity_of(key.image))
        db.execute(f"UPDATE image SET {columns} WHERE id = ?", (*details.values(), image))
        db.execute(  # so that undoing an import does not undo this
            f"UPDATE before_import SET {columns} WHERE import IN (SELECT id FROM import) "
            "AND image = ?",
            (*details.values(), image),
        )


def frame_counts(
    database: Database, folder: Path, files: Iterable[str], *, quick: bool
) -> dict[str, int]:
    """The number of frames in each stack and video. An unreadable one is left out."""
    with database.reading() as db:
        known = {row[0]: row for row in db.execute("SELECT * FROM frame_count")}
    fresh = []
    for name in () if quick else filter(may_have_frames, files):
        try:
            status = (folder / name).stat()
            state = (name, status.st_size, status.st_mtime_ns)
            if known.get(name, ())[:3] != state:
                known[name] = (*state, image_info(folder / name).frames)
                fresh.append(known[name])
        except OSError, ImageError:  # reported when its pixels are asked for
            known.pop(name, None)
    if fresh:
        with suppress(ProjectError), database.writing() as db:  # only a cache
            db.executemany("REPLACE INTO frame_count VALUES (?, ?, ?, ?)", fresh)
    return {name: row[3] for name, row in known.items()}
