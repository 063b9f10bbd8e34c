"""The SQLite connection: transactions, the format check, and errors in plain words."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import DamagedProjectError, ProjectError
from .tables import APPLICATION_ID, FORMAT_VERSION, TABLES

BUSY_SECONDS = 30.0  # longer than the largest import holds the file

_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program is keeping it locked",
    sqlite3.SQLITE_CANTOPEN: "its folder is read-only or out of reach",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk or share is full or not responding",
    sqlite3.SQLITE_PERM: "permission is denied",
    sqlite3.SQLITE_READONLY: "it is read-only, or was moved or deleted while open",
}


class Database:
    """One connection that any thread may use, one transaction at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._depth = 0
        with self._explained("open"):
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except ProjectError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._explained("read"), self._transaction("BEGIN"):
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        # IMMEDIATE waits for other writers; a read that turned into a write would fail instead.
        with self._explained("save to"), self._transaction("BEGIN IMMEDIATE"):
            yield self._connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock:
            nested = self._depth > 0
            self._connection.execute("SAVEPOINT part" if nested else begin)
            self._depth += 1
            try:
                yield
                self._connection.execute("RELEASE part" if nested else "COMMIT")
            except BaseException:
                if self._connection.in_transaction:  # SQLite rolls back by itself on a full disk
                    self._connection.execute("ROLLBACK TO part" if nested else "ROLLBACK")
                    if nested:
                        self._connection.execute("RELEASE part")
                raise
            finally:
                self._depth -= 1

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise damaged(self.path, str(error)) from error
            raise ProjectError(
                f"Cannot {action} {self.path}: {_CAUSES.get(code, error)}."
            ) from error
        except UnicodeEncodeError as error:
            raise ProjectError(
                f"Cannot {action} {self.path}: the name {error.object!r} is not valid Unicode."
            ) from error

    def _prepare(self) -> None:
        with self._explained("open"):
            # The journal stays in its default mode, because WAL is unsafe on network shares.
            self._connection.execute("PRAGMA trusted_schema = OFF")
            self._connection.execute("PRAGMA synchronous = FULL")
            self._connection.execute("PRAGMA page_size = 8192")
        with self.reading() as db:
            blank = _is_blank(db)
        if blank:
            with self.writing() as db:
                if _is_blank(db):  # another process may have got there first
                    for statement in TABLES:
                        db.execute(statement)
                    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        with self.reading() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise damaged(self.path, "it is another program's database")
            if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise ProjectError(
                    f"{self.path} was made by a newer napari-facealign. Upgrade to open it."
                )


def damaged(path: Path, cause: str) -> DamagedProjectError:
    return DamagedProjectError(
        f"{path} is damaged ({cause}) and has been left as it is. "
        f'To bring back its latest backup, run: facealign restore "{path}"'
    )


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None
