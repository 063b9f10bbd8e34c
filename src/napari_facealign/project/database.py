"""The SQLite connection: transactions, the format check, and errors in plain words."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .errors import DamagedProjectError, MalformedError, ProjectError
from .integrity import check_integrity, check_values
from .tables import APPLICATION_ID, FORMAT_VERSION, TABLES

BUSY_SECONDS = 30.0  # longer than the largest import holds the file
_CHECKED_BYTES = 16_000_000  # a larger file is checked in the background, with its backups

# The journal stays in its default mode, because WAL is unsafe on network shares. In that mode a
# commit outlives a power cut only with EXTRA, and on macOS only with fullfsync. The first two are
# SQLite's advice for files from other people.
_SETTINGS = """
    PRAGMA trusted_schema = OFF;
    PRAGMA cell_size_check = ON;
    PRAGMA synchronous = EXTRA;
    PRAGMA fullfsync = ON;
    PRAGMA page_size = 8192;
"""

_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program is keeping it locked",
    sqlite3.SQLITE_CANTOPEN: "it or its folder is read-only or out of reach",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk or share is full or not responding",
    sqlite3.SQLITE_PERM: "permission is denied",
    sqlite3.SQLITE_READONLY: "it is read-only, or was moved or deleted while open",
}
# After a share has dropped, its open files stay dead even when it is back.
_RECONNECT_AFTER = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)


class Database:
    """One connection that any thread may use, one transaction at a time.

    The file must exist. If it is empty, it becomes a project.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: str | None = None  # once this is known, nothing more is written
        self._lock = threading.RLock()
        self._depth = 0
        self._checked = self._closed = False
        self._connection: sqlite3.Connection | None = None
        try:
            with self.reading() as db:
                blank = _is_blank(db)
            if blank:
                self._checked = True
                with self._explained("create"), self._transaction("BEGIN IMMEDIATE") as db:
                    if _is_blank(db):  # another process may have got there first
                        _create(db)
            with self.reading() as db:
                self._check_format(db)
                if _is_small(db):
                    check_values(db)
                self.id: int = db.execute("SELECT id FROM project").fetchone()[0]
        except ProjectError:
            self.close()
            raise
        except UnicodeDecodeError as error:  # from SQLite's own complaint, which quotes the damage
            self.close()
            raise DamagedProjectError.at(path, "its tables are unreadable") from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained("read"), self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        # IMMEDIATE waits for other writers; a read that turned into a write would fail instead.
        with self._lock, self._explained("save to"), self._transaction("BEGIN IMMEDIATE") as db:
            if self.damage is not None:
                raise MalformedError(self.damage)
            if self._depth == 1:
                self._check_unswapped(db)
            if not self._checked:
                if _is_small(db):
                    self.check()
                self._checked = True
            yield db

    def in_transaction(self) -> bool:
        """Whether the calling thread is inside one."""
        with self._lock:
            return self._depth > 0

    def check(self) -> None:
        """Read every page, and raise DamagedProjectError if one is unsound."""
        with self.reading() as db:
            check_integrity(db)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        db = self._connection or self._connect()
        nested = self._depth > 0
        # SQLite rolls back by itself on a full disk, and the rest must not be saved alone.
        if nested and not db.in_transaction:
            raise ProjectError(f"Cannot save to {self.path}: an earlier step of this edit failed.")
        db.execute("SAVEPOINT part" if nested else begin)
        self._depth += 1
        try:
            yield db
            db.execute("RELEASE part" if nested else "COMMIT")
        except BaseException:
            if db.in_transaction:
                for statement in ["ROLLBACK TO part", "RELEASE part"] if nested else ["ROLLBACK"]:
                    db.execute(statement)
            raise
        finally:
            self._depth -= 1

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, MalformedError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            unsound = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            # An OperationalError with no code is Python's, for stored text that is not UTF-8.
            garbled = isinstance(error, sqlite3.OperationalError) and not code
            if unsound or garbled or isinstance(error, MalformedError):
                self.damage = str(error)
                raise DamagedProjectError.at(self.path, self.damage) from error
            if code in _RECONNECT_AFTER and self._depth == 0:
                self._disconnect()
            cause = _CAUSES.get(code, error)
            raise ProjectError(f"Cannot {action} {self.path}: {cause}.") from error
        except UnicodeEncodeError as error:
            cause = f"the name {error.object!r} is not valid Unicode"
            raise ProjectError(f"Cannot {action} {self.path}: {cause}.") from error

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise ProjectError(f"{self.path} has been closed.")
        if not os.path.isfile(self.path):  # noqa: PTH113 (Path.is_file raises on a dead share)
            raise ProjectError(f"Cannot reach {self.path}: it was moved, or its drive is gone.")
        with ExitStack() as undo:  # a connection is never kept without its settings
            db = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            undo.callback(db.close)
            db.executescript(_SETTINGS)
            undo.pop_all()
        self._connection = db
        return db

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _check_unswapped(self, db: sqlite3.Connection) -> None:
        """While it is open, the file can be copied over, or upgraded by a later release."""
        found = db.execute("SELECT id, user_version FROM project, pragma_user_version").fetchall()
        if found != [(self.id, FORMAT_VERSION)]:
            raise ProjectError(
                f"Cannot save to {self.path}: it was replaced while open. Reopen it."
            )

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise MalformedError("it is another program's database")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise ProjectError(
                f"{self.path} was made by a newer napari-facealign. Upgrade to open it."
            )
        triggers = db.execute("SELECT 1 FROM sqlite_master WHERE type = 'trigger'").fetchall()
        with closing(sqlite3.connect(":memory:")) as reference:
            _create(reference)
            if triggers or not _columns(db) >= _columns(reference):
                raise MalformedError("its tables have been changed")
        if db.execute("SELECT 1 FROM project").fetchone() is None:
            raise MalformedError("its tables have been emptied")


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _is_small(db: sqlite3.Connection) -> bool:
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return bool(db.execute(size).fetchone()[0] <= _CHECKED_BYTES)


def _columns(db: sqlite3.Connection) -> set[tuple[str, str]]:
    tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    query = "SELECT name FROM pragma_table_info(?)"
    return {(table[0], column) for table in tables for (column,) in db.execute(query, table)}


def _create(db: sqlite3.Connection) -> None:
    for statement in TABLES:
        db.execute(statement)
    db.execute("INSERT INTO project VALUES (?)", [int.from_bytes(os.urandom(6))])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
