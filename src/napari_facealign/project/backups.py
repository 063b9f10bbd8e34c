"""Rolling backups, and bringing one back."""

import os
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from .database import Database
from .errors import DamagedProjectError, ProjectError, explained
from .location import locate, side_folder

INTERVAL_SECONDS = 600.0
KEPT_LATEST = 3
KEPT_DAYS = 4  # the last backup of each of this many days of work
_TIME = "%Y-%m-%d_%H-%M-%S.%f"


class Backup(NamedTuple):
    made_at: datetime
    path: Path


class RollingBackups:
    """Copies the project in the background while it changes, and once more when it closes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._due = 0.0
        self._behind = False
        self._thread: threading.Thread | None = None

    def note_change(self) -> None:
        self._behind = True
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + INTERVAL_SECONDS
            self._thread = threading.Thread(target=self._back_up, name="facealign backup")
            self._thread.start()

    def finish(self) -> None:
        if self._thread is not None:
            self._thread.join()
        if self._behind:
            self._back_up()

    def _back_up(self) -> None:
        self._behind = False
        try:
            _copy(self._database.path, self._database.id)
        except DamagedProjectError:
            self._database.damage = "some of its pages are unsound"
        except OSError, sqlite3.Error, ProjectError:
            # The edit itself is saved, and the next one will report a full disk or a lost share.
            self._behind = True


def list_backups(path: str | os.PathLike[str]) -> list[Backup]:
    """The backups of a folder's project, newest first."""
    backups = []
    folder = side_folder(locate(path, absent_ok=True)[1]) / "backups"
    with explained("list", folder):
        files = list(folder.glob("*.backup"))
    for file in files:
        with suppress(ValueError):
            made_at = datetime.strptime(file.name.partition("Z")[0], _TIME).replace(tzinfo=UTC)
            backups.append(Backup(made_at, file))
    return sorted(backups, reverse=True)


def first_step(folder: Path) -> str:
    """What to do about a folder that has no project."""
    if list_backups(folder):
        return f'To bring back the one that was deleted, run: facealign restore "{folder}"'
    return "Label or import something."


def restore(path: str | os.PathLike[str], backup: Path | None = None) -> tuple[Path, Path | None]:
    """Replace a damaged or deleted project with its newest sound backup, or any with `backup`.

    Returns the backup used, and where the file that it replaced is kept.
    """
    file = locate(path, absent_ok=True)[1]
    if backup is None:
        if _is_sound(file):
            raise ProjectError(f"{file} is not damaged. To go back anyway, name a backup.")
        backup = next((b.path for b in list_backups(path) if _is_sound(b.path)), None)
        if backup is None:
            raise ProjectError(f"{file} has no sound backup.")
    elif not _is_sound(backup):
        raise ProjectError(f"{backup} is not a sound backup.")
    kept = file.with_name(f"{file.name}.before-{datetime.now(UTC):{_TIME}}Z")
    partial = file.with_name(f"{file.name}.restoring")
    with explained("restore", file):
        try:
            shutil.copyfile(backup, partial)
            with partial.open("rb+") as copy:
                os.fsync(copy.fileno())
            # SQLite would play the old file's journal into the new one.
            for suffix in ("", "-journal"):
                with suppress(FileNotFoundError):
                    Path(f"{file}{suffix}").rename(f"{kept}{suffix}")
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
    return backup, kept if kept.exists() else None


def _is_sound(file: Path) -> bool:
    if not file.is_file() or file.stat().st_size == 0:
        return False
    try:
        with closing(Database(file)) as database:
            database.check()
    except DamagedProjectError:
        return False
    return True


def _copy(file: Path, project: int) -> None:
    folder = side_folder(file) / "backups"
    file.stat()  # nothing is made where a share has gone
    folder.mkdir(parents=True, exist_ok=True)
    backup = folder / f"{datetime.now(UTC):{_TIME}}Z-{project}.backup"
    partial = backup.with_suffix(".partial")
    try:
        with (
            closing(Database(file)) as source,
            closing(sqlite3.connect(partial)) as target,
            source.reading() as db,
        ):
            db.backup(target)
        with closing(Database(partial)) as copy:  # so that damage never pushes out a sound one
            copy.check()
        partial.replace(backup)
    finally:
        partial.unlink(missing_ok=True)

    # Those of an earlier project in the same folder are left alone.
    ours = [b for b in list_backups(file) if b.path.stem.endswith(f"-{project}")]
    daily = list({b.made_at.astimezone().date(): b for b in reversed(ours)}.values())
    for old in set(ours[KEPT_LATEST:]) - set(daily[-KEPT_DAYS:]):
        old.path.unlink(missing_ok=True)
    # Half-written backups and models, left by a process that was killed.
    for abandoned in [*folder.glob("*.partial*"), *folder.parent.glob(".*.part")]:
        if abandoned.stat().st_mtime < time.time() - INTERVAL_SECONDS:
            abandoned.unlink(missing_ok=True)
