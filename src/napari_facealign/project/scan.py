"""Compare the labelled files with the folder: follow renames, notice replacements and losses."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..images import Listing, natural_key
from .database import Database
from .errors import DamagedProjectError, ProjectError
from .files import Identity, find_image, identify
from .instances import CURRENT, read_rows
from .record import ImageKey
from .rows import holds_work


@dataclass
class ScanReport:
    """What has happened to the labelled files."""

    renamed: dict[str, str] = field(default_factory=dict)  # old to new; the labels followed
    replaced: list[str] = field(default_factory=list)  # same name, other content
    missing: list[str] = field(default_factory=list)  # gone; the labels are kept


def reconcile(database: Database, folder: Path, files: Listing) -> ScanReport:
    """Let labels follow their content to its new name, and mark files that were replaced."""
    # The files are read between transactions, so that other writers never wait for them.
    tracked, strangers = _in_doubt(database, files)
    now = {
        path: identify(folder, path, known) if path in files else Identity()
        for path, known in tracked
    }
    lost = [(p, k) for p, k in tracked if k.fingerprint not in (None, now[p].fingerprint)]
    moves = _match(database, folder, lost, strangers, now, tracked)

    report = ScanReport()
    updates, outdated = [], []
    with database.reading() as db:
        for (path, known), was_replaced in tracked.items():
            if (path, known) in moves:
                continue
            if now[path].fingerprint is None:
                report.missing += [path] * _is_labelled(db, path)
            elif known.fingerprint in (None, now[path].fingerprint):
                if was_replaced or known != now[path]:
                    updates.append((*now[path], False, path, known.fingerprint))
            elif _is_labelled(db, path):
                report.replaced.append(path)
                if not was_replaced:
                    updates.append((*known, True, path, known.fingerprint))
            else:
                outdated.append((path, known.fingerprint))
    try:
        if updates or moves or outdated:
            with database.writing() as db:
                for path, content in outdated:  # proposals for a file that is no longer there
                    if not _is_labelled(db, path):
                        images = "SELECT id FROM image WHERE path = ? AND fingerprint = ?"
                        db.execute(
                            f"DELETE FROM instance WHERE image IN ({images})", (path, content)
                        )
                        updates.append((*now[path], False, path, content))
                db.executemany(
                    "UPDATE image SET fingerprint = ?, size = ?, modified = ?, replaced = ? "
                    "WHERE path = ? AND fingerprint IS ?",
                    updates,
                )
                _move(db, moves, now, report)
    except DamagedProjectError:
        raise
    except ProjectError:  # a read-only project can still be looked at and exported
        report.renamed.clear()
        report.missing += [path for path, _ in moves]
    report.missing = sorted(set(report.missing), key=natural_key)
    report.replaced = sorted(set(report.replaced) - set(report.renamed.values()), key=natural_key)
    return report


def _in_doubt(
    database: Database, files: Listing
) -> tuple[dict[tuple[str, Identity], bool], Listing]:
    """The stored files that may have changed or are twins of those, each with whether it was
    marked as replaced, and the files that they could have become.
    """
    with database.reading() as db:
        rows = db.execute(
            "SELECT path, replaced, fingerprint, size, modified FROM image "
            "WHERE typeof(path) = 'text'"
        ).fetchall()
    paths, contents = set(), set()
    for path, replaced, content, size, modified in rows:
        try:
            status = files[path].stat()
            if not replaced and size == status.st_size and modified == status.st_mtime_ns:
                continue
        except KeyError, OSError:
            pass
        paths.add(path)
        contents.add(content)
    if not paths:
        return {}, {}
    paths.update([row[0] for row in rows if row[2] in contents])
    tracked = {(row[0], Identity(*row[2:])): bool(row[1]) for row in rows if row[0] in paths}
    return tracked, {path: files[path] for path in files.keys() - {row[0] for row in rows}}


def _is_labelled(db: sqlite3.Connection, path: str) -> bool:
    query = f"SELECT accepted_at, states, curves FROM {CURRENT} WHERE path = ?"
    rows = db.execute(query, [path]).fetchall()
    return any(holds_work(accepted, states) or curves for accepted, states, curves in rows)


def _match(
    database: Database,
    folder: Path,
    lost: list[tuple[str, Identity]],
    strangers: Listing,
    now: dict[str, Identity],
    tracked: Iterable[tuple[str, Identity]],
) -> dict[tuple[str, Identity], str]:
    """The new name of each lost file whose content is still in the folder."""
    if not lost:
        return {}
    sizes = {known.size for _, known in lost}
    for path, entry in strangers.items():
        with suppress(OSError):
            if entry.stat().st_size in sizes:
                now[path] = identify(folder, path)
    wanted = {known.fingerprint for _, known in lost}
    free = {path: identity for path, identity in now.items() if identity.fingerprint in wanted}
    with database.reading() as db:
        for path, known in tracked:
            if (
                path in free
                and known.fingerprint == now[path].fingerprint
                and _is_labelled(db, path)
            ):
                del free[path]
    moves: dict[tuple[str, Identity], str] = {}
    # Several files can share a fingerprint, and labels on the wrong one would be worse than
    # labels reported missing. So they move only where some clue leaves exactly one choice.
    clues: tuple[Callable[[str, Identity], object], ...] = (
        lambda path, identity: (identity.fingerprint, PurePosixPath(path).name),
        lambda path, identity: identity,
        lambda path, identity: identity.fingerprint,
    )
    for clue in clues:
        holders, seekers = defaultdict(list), defaultdict(list)
        for path, identity in free.items():
            holders[clue(path, identity)].append(path)
        for seeker in lost:
            if seeker not in moves:
                seekers[clue(*seeker)].append(seeker)
        for value, group in seekers.items():
            if len(group) == len(holders[value]) == 1:
                moves[group[0]] = holders[value][0]
                del free[holders[value][0]]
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
