"""A connection to a study's SQLite file, its transactions, and its errors in the user's words."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from ageaudit.db.errors import AuditError, StorageError

if TYPE_CHECKING:
    import sqlite_utils

T = TypeVar("T")
Row = sqlite3.Row

WAIT_SECONDS = 600.0
"""How long to wait for another program that has locked the study."""
RETRY_SECONDS = 0.1
"""SQLite cannot be interrupted while it waits, so it waits only this long at a time."""
ANNOUNCE_SECONDS = 2.0
WRITING_CACHE_KB, SPILLING_CACHE_KB = 256_000, 16_000

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Tests a column against a list of any length, which is bound with `dump`."""

_log = logging.getLogger("ageaudit")


class Connection(sqlite3.Connection):
    """Waits for a locked study in short spells, so that Ctrl-C works, and says that it is waiting."""

    wait_seconds = WAIT_SECONDS

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._when_unlocked(partial(super().execute, sql, parameters))

    def commit(self) -> None:
        self._when_unlocked(super().commit)

    def _when_unlocked(self, action: Callable[[], T]) -> T:
        start, announced = time.monotonic(), False
        while True:
            try:
                return action()
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - start
                if error.sqlite_errorname != "SQLITE_BUSY" or waited >= self.wait_seconds:
                    raise
            if waited > ANNOUNCE_SECONDS and not announced:
                _log.warning("Waiting for another program, which has locked the study. Ctrl-C gives up.")
                announced = True


@contextmanager
def open_file(path: Path, wait_seconds: float = WAIT_SECONDS) -> Iterator[Connection]:
    """Open the file as it is, whatever its format."""
    # Readers open for writing too, since only that can roll back the journal of a killed job.
    # SQLite falls back to reading by itself where the file is write-protected.
    uri = f"{path.absolute().as_uri()}?mode=rw"
    with (
        explained(path),
        closing(
            sqlite3.connect(uri, uri=True, timeout=RETRY_SECONDS, isolation_level=None, factory=Connection)
        ) as db,
    ):
        db.wait_seconds = wait_seconds
        db.row_factory = Row
        yield db


@contextmanager
def transaction(db: Connection, *, overwrite_deleted: bool = False, spill: bool = False) -> Iterator[None]:
    """Take the write lock at once: upgrading a read lock later can fail without waiting.

    Changes stay in memory, so that only the commit itself keeps readers out. With `spill`, for more than
    memory may hold, they go to the file as they are made.
    """
    db.execute(f"PRAGMA secure_delete = {overwrite_deleted}")
    db.execute(f"PRAGMA cache_spill = {spill}")
    # Changed pages count against the cache. In a small one, they would push out every page that is read.
    db.execute(f"PRAGMA cache_size = {-(SPILLING_CACHE_KB if spill else WRITING_CACHE_KB)}")
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


@contextmanager
def unchanging(db: Connection) -> Iterator[None]:
    """Have several queries see one state of the study. Writers wait meanwhile, so keep it short."""
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


def schema_editor(db: Connection) -> "sqlite_utils.Database":
    """The same connection in sqlite-utils, which is loaded only to write because it imports pandas."""
    import sqlite_utils

    return sqlite_utils.Database(db, recursive_triggers=False, execute_plugins=False)


def tuples(db: Connection, query: str, parameters: Any = ()) -> list[tuple[Any, ...]]:
    """A query's rows as plain tuples, which are quicker than named rows in bulk."""
    cursor = db.execute(query, parameters)
    cursor.row_factory = None
    return cursor.fetchall()


def scalar(db: Connection, query: str, parameters: Any = ()) -> Any:
    """The first value of a query's first row, or None."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def dump(value: object) -> str:
    return orjson.dumps(value).decode()


def storable(path: str | bytes | Path) -> str | bytes:
    """A path as text or, where it is not UTF-8, as bytes. `os.fsdecode` reads both back."""
    raw = os.fsencode(path)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the SQLite errors that a user can do something about into ours."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            raise not_a_study(path) from None
        for prefix, hint in _STORAGE_HINTS.items():
            if name.startswith(prefix):
                raise StorageError(f"The study {path} cannot be used: {error}.", hint) from None
        raise


NO_LOCKS_HINT = (
    "Its file system does not support locks. Keep the study on a local disk, and name it with --db."
)
READ_ONLY_HINT = "It can be analysed as it is. To change it, work on a copy that you can write to."
_STORAGE_HINTS = {
    "SQLITE_FULL": "Free some space and run the command again; what was stored is safe.",
    "SQLITE_IOERR_LOCK": NO_LOCKS_HINT,
    "SQLITE_IOERR_RDLOCK": NO_LOCKS_HINT,
    "SQLITE_IOERR": "Check the disk and its free space, and run the command again.",
    "SQLITE_BUSY": "Another program is holding it. Close that and run the command again.",
    "SQLITE_READONLY": READ_ONLY_HINT,
    "SQLITE_CANTOPEN": "Check that it is a file, and its permissions.",
    "SQLITE_CORRUPT": "The file is damaged. Restore it from a copy.",
}


def not_a_study(path: Path) -> AuditError:
    return AuditError(
        f"{path} is not an ageaudit study.", "It was left as it is. Name another file with --db."
    )
