"""Opening a study, and the transactions on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from ageaudit.db.errors import AuditError, StorageError
from ageaudit.db.schema import APPLICATION_ID, MIGRATIONS

Connection = sqlite3.Connection
Row = sqlite3.Row

PATIENCE = 600.0
"""Seconds to wait for another process's write. Importing a million rows is one transaction."""


@contextmanager
def connect(path: Path, *, write: bool = False, patience: float = PATIENCE) -> Iterator[Connection]:
    """Open a study that exists, bringing it up to the current format."""
    if not path.exists():
        raise AuditError(
            f"There is no study at {path}.",
            "Start one with `ageaudit run PHOTOS`, or name another with --db.",
        )
    with _opened(path, patience) as db:
        _migrate(db, path)
        if not write:
            db.execute("PRAGMA query_only = ON")
        yield db


def is_blank(path: Path) -> bool:
    """Whether there is nothing here yet. An empty file is what a kill during creation leaves."""
    if not path.exists():
        return True
    with _opened(path, PATIENCE) as db:
        return bool(db.execute("PRAGMA page_count").fetchone()[0] == 0)


def create(path: Path) -> None:
    """Make an empty study that only its owner can read, unless the file is there already."""
    if not is_blank(path):
        return
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)
    except OSError as error:
        raise AuditError(f"The study {path} cannot be created: {error.strerror}.") from None
    with _opened(path, PATIENCE) as db:
        _apply(db, 0)


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Take the write lock at once: upgrading a read lock later can fail without waiting."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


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
def _opened(path: Path, patience: float) -> Iterator[Connection]:
    # Readers open for writing too, since only that can roll back the journal of a killed job.
    # SQLite falls back to reading by itself where the file is write-protected.
    uri = f"{path.absolute().as_uri()}?mode=rw"
    with (
        explained(path),
        closing(sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None)) as db,
    ):
        db.row_factory = Row
        db.execute("PRAGMA foreign_keys = ON")
        yield db


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the SQLite errors that a user can do something about into ours."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            raise _not_a_study(path) from None
        for prefix, hint in _STORAGE_HINTS.items():
            if name.startswith(prefix):
                raise StorageError(f"The study {path} cannot be used: {error}.", hint) from None
        raise


_STORAGE_HINTS = {
    "SQLITE_FULL": "Free some space and run the command again; what was stored is safe.",
    "SQLITE_IOERR": "Check the disk and its free space, and run the command again.",
    "SQLITE_BUSY": "Another program is holding it. Close that and run the command again.",
    "SQLITE_READONLY": "It can be analysed as it is. To change it, work on a copy that you can write to.",
    "SQLITE_CANTOPEN": "Check that it is a file, and its permissions.",
    "SQLITE_CORRUPT": "The file is damaged. Restore it from a copy.",
}


def _not_a_study(path: Path) -> AuditError:
    return AuditError(
        f"{path} is not an ageaudit study.", "It was left as it is. Name another file with --db."
    )


def _migrate(db: Connection, path: Path) -> None:
    application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != APPLICATION_ID:
        raise _not_a_study(path)
    if version > len(MIGRATIONS):
        raise AuditError(
            f"{path} is in format {version}, and this ageaudit reads up to format {len(MIGRATIONS)}.",
            "Upgrade ageaudit to open it.",
        )
    if version < len(MIGRATIONS):
        _apply(db, version)


def _apply(db: Connection, version: int) -> None:
    steps = "".join(MIGRATIONS[version:])
    try:
        db.executescript(
            f"BEGIN IMMEDIATE; {steps} PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {len(MIGRATIONS)}; COMMIT;"
        )
    except sqlite3.OperationalError:
        db.rollback()
        # Losing the race to another process that did the same is no failure.
        if db.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS):
            raise
