"""Keep the image table true to the files in the folder."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..images import ImageError, fingerprint, image_info, may_have_frames, natural_key
from .database import Database
from .errors import ProjectError
from .instances import read_rows
from .record import ImageKey


class Identity(NamedTuple):
    """A file's content, with the size and time that say whether to look at it again."""

    fingerprint: str | None = None
    size: int | None = None
    modified: int | None = None


@dataclass
class ScanReport:
    """What has happened to the labelled files."""

    renamed: dict[str, str] = field(default_factory=dict)  # old to new; the labels followed
    replaced: list[str] = field(default_factory=list)  # same name, other content
    missing: list[str] = field(default_factory=list)  # gone; the labels are kept


def identify(folder: Path, image: str, known: Identity | None = None) -> Identity:
    """The file's identity now. It is read only if its size or time differ from `known`."""
    path = f"{folder}{os.sep}{image}"
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path doubles the cost)
        if known is not None and known[1:] == (status.st_size, status.st_mtime_ns):
            return known
        return Identity(fingerprint(path), status.st_size, status.st_mtime_ns)
    except (OSError, ImageError):
        return Identity()


def find_image(db: sqlite3.Connection, key: ImageKey) -> int | None:
    row = db.execute("SELECT id FROM image WHERE path = ? AND frame = ?", key).fetchone()
    return None if row is None else int(row[0])


def ensure_image(
    db: sqlite3.Connection, folder: Path, key: ImageKey, identity: Identity | None = None
) -> int:
    """The id of an image's row, which is made the first time that there is something to store."""
    if (image := find_image(db, key)) is not None:
        return image
    parts = key.image.split("/")
    if key.frame < 0 or "\0" in key.image or {"", ".", ".."} & set(parts) or parts[0][1:] == ":":
        raise ProjectError(f"{key.image!r}, frame {key.frame}, is not an image inside {folder}.")
    cursor = db.execute(
        "INSERT INTO image (path, frame, fingerprint, size, modified) VALUES (?, ?, ?, ?, ?)",
        (*key, *(identity or identify(folder, key.image))),
    )
    return int(cursor.lastrowid or 0)


def adopt_replacement(db: sqlite3.Connection, folder: Path, image: int) -> None:
    """The labels now describe the file that is there, if it was marked as replaced."""
    row = db.execute("SELECT path FROM image WHERE id = ? AND replaced", [image]).fetchone()
    if row is not None:
        db.execute(
            "UPDATE image SET fingerprint = ?, size = ?, modified = ?, replaced = 0 WHERE id = ?",
            (*identify(folder, row[0]), image),
        )


def frame_counts(
    database: Database, folder: Path, files: list[str], *, quick: bool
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
        except (OSError, ImageError):  # reported when its pixels are asked for
            known.pop(name, None)
    if fresh:
        with suppress(ProjectError), database.writing() as db:  # only a cache
            db.executemany("REPLACE INTO frame_count VALUES (?, ?, ?, ?)", fresh)
    return {name: row[3] for name, row in known.items()}


def reconcile(database: Database, folder: Path, files: Iterable[str]) -> ScanReport:
    """Let labels follow their content to its new name, and mark files that were replaced."""
    with database.reading() as db:
        tracked = {
            (path, Identity(*identity)): bool(replaced)
            for path, replaced, *identity in db.execute(
                "SELECT DISTINCT path, replaced, fingerprint, size, modified FROM image"
            )
        }
    # The files are read between transactions, so that other writers never wait for them.
    listed = set(files)
    now = {
        path: identify(folder, path, known) if path in listed else Identity()
        for path, known in tracked
    }
    lost = [(p, k) for p, k in tracked if k.fingerprint not in (None, now[p].fingerprint)]
    moves = _match(folder, lost, listed, now, tracked)

    report = ScanReport()
    updates = []
    for (path, known), was_replaced in tracked.items():
        if (path, known) in moves:
            continue
        if now[path].fingerprint is None:
            report.missing.append(path)
        elif known.fingerprint not in (None, now[path].fingerprint):
            report.replaced.append(path)
            if not was_replaced:
                updates.append((*known, True, path, known.fingerprint))
        elif was_replaced or known != now[path]:
            updates.append((*now[path], False, path, known.fingerprint))
    if updates or moves:
        with database.writing() as db:
            db.executemany(
                "UPDATE image SET fingerprint = ?, size = ?, modified = ?, replaced = ? "
                "WHERE path = ? AND fingerprint IS ?",
                updates,
            )
            _move(db, moves, now, report)
    report.missing = sorted(set(report.missing), key=natural_key)
    report.replaced = sorted(set(report.replaced) - set(report.renamed.values()), key=natural_key)
    return report


def _match(
    folder: Path,
    lost: list[tuple[str, Identity]],
    listed: set[str],
    now: dict[str, Identity],
    tracked: Iterable[tuple[str, Identity]],
) -> dict[tuple[str, Identity], str]:
    """The new name of each lost file whose content is still in the folder."""
    if not lost:
        return {}
    sizes = {known.size for _, known in lost}
    for path in listed - now.keys():
        with suppress(OSError):
            if (folder / path).stat().st_size in sizes:
                now[path] = identify(folder, path)
    settled = {path for path, known in tracked if known.fingerprint == now[path].fingerprint}
    holders, seekers = defaultdict(list), defaultdict(list)
    for path, identity in now.items():
        holders[identity.fingerprint].append(path)
    for path, known in lost:
        seekers[known.fingerprint].append((path, known))
    moves = {}
    for content, wanted in seekers.items():
        # Among identical files, one with no labels comes first, then one of the same name.
        free = dict.fromkeys(sorted(holders[content], key=lambda p: (p in settled, natural_key(p))))
        by_name = {PurePosixPath(p).name: p for p in reversed(free) if p not in settled}
        wanted.sort(key=lambda w: (PurePosixPath(w[0]).name not in by_name, natural_key(w[0])))
        for path, known in wanted[: len(free)]:
            target = by_name.pop(PurePosixPath(path).name, None) or next(iter(free))
            moves[path, known] = target
            del free[target]
    return moves


def _move(
    db: sqlite3.Connection,
    moves: dict[tuple[str, Identity], str],
    now: dict[str, Identity],
    report: ScanReport,
) -> None:
    moving = []
    for (path, known), target in moves.items():
        for image, frame, content in db.execute(
            "SELECT id, frame, fingerprint FROM image WHERE path = ?", [path]
        ).fetchall():
            if content == known.fingerprint:
                moving.append((image, path, ImageKey(target, frame)))
    # Names may have been swapped, so every mover first gives up its own.
    db.executemany("UPDATE image SET path = '/' || id WHERE id = ?", [m[:1] for m in moving])
    for image, path, key in moving:
        if (other := find_image(db, key)) is not None and not _make_room(
            db, other, key, now, report
        ):
            if find_image(db, ImageKey(path, key.frame)) is not None:
                path = _set_aside(path, image)
            db.execute("UPDATE image SET path = ? WHERE id = ?", (path, image))
            report.missing.append(path)
            continue
        db.execute(
            "UPDATE image SET path = ?, fingerprint = ?, size = ?, modified = ?, replaced = 0 "
            "WHERE id = ?",
            (key.image, *now[key.image], image),
        )
        report.renamed[path] = key.image


def _make_room(
    db: sqlite3.Connection, image: int, key: ImageKey, now: dict[str, Identity], report: ScanReport
) -> bool:
    """Free a name that labels want to move to, unless a person has labelled that very file."""
    content, noted = db.execute(
        "SELECT fingerprint, skipped OR coalesce(scale, subject) IS NOT NULL FROM image "
        "WHERE id = ?",
        [image],
    ).fetchone()
    if not noted and not any(row.has_work for row in read_rows(db, key)):
        db.execute("DELETE FROM instance WHERE image = ?", [image])
        db.execute("DELETE FROM image WHERE id = ?", [image])
    elif content == now[key.image].fingerprint:
        return False
    else:
        aside = _set_aside(key.image, image)
        db.execute("UPDATE image SET path = ?, replaced = 0 WHERE id = ?", (aside, image))
        report.missing.append(aside)
    return True


def _set_aside(path: str, image: int) -> str:
    """A name for labels whose file is gone, and whose old name another file has taken."""
    name = PurePosixPath(path)
    return str(name.with_stem(f"{name.stem} (lost {image})"))
