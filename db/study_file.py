"""Creating a study file, and opening one in the current format."""

import atexit
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from ageaudit.db import lock
from ageaudit.db.connection import (
    WAIT_SECONDS,
    Connection,
    explained,
    not_a_study,
    open_file,
    scalar,
    transaction,
)
from ageaudit.db.errors import AuditError, StorageError
from ageaudit.db.schema import APPLICATION_ID, FORMAT

_upgrading = threading.Lock()
_upgraded_copies: dict[tuple[Path, int], Path] = {}
"""For each old study that could not be upgraded in place, by its path and time: the copy to read."""


@contextmanager
def connect(path: Path, *, write: bool = False, wait_seconds: float = WAIT_SECONDS) -> Iterator[Connection]:
    """Open a study that exists. One in an older format is upgraded first."""
    if not path.exists():
        raise AuditError(
            f"There is no study at {path}.",
            "Start one with `ageaudit run PHOTOS`, or name another with --db.",
        )
    with open_file(path, wait_seconds) as db:
        if format_of(db, path) == FORMAT:
            db.execute(f"PRAGMA query_only = {not write}")
            yield db
            return
    with _upgrading:
        upgraded = _upgraded(path, write=write)
    with connect(upgraded, write=write, wait_seconds=wait_seconds) as db:
        yield db


def is_blank(path: Path) -> bool:
    """Whether there is nothing here yet. An empty file is what a kill during creation leaves."""
    if not path.exists():
        return True
    with open_file(path) as db:
        return bool(scalar(db, "PRAGMA page_count") == 0)


def create(path: Path) -> None:
    """Make an empty study that only its owner can read, unless the file is there already."""
    if not is_blank(path):
        return
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)
    except OSError as error:
        raise AuditError(f"The study {path} cannot be created: {error.strerror}.") from None
    _migrate(path)


@contextmanager
def private_copy(path: Path) -> Iterator[Path]:
    """A temporary copy of a study, which may be upgraded and cached into. The study itself is only read."""
    with tempfile.TemporaryDirectory(prefix="ageaudit-") as folder:
        copy = Path(folder, path.name)
        copy.touch()
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with explained(path), closing(sqlite3.connect(uri, uri=True, factory=Connection)) as original:
            format_of(original, path)
            with closing(sqlite3.connect(copy)) as db:
                original.backup(db)
        yield copy


def format_of(db: Connection, path: Path) -> int:
    """The format's version. A file that is no study, or is too new, is refused."""
    application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != APPLICATION_ID:
        raise not_a_study(path)
    if version > FORMAT:
        raise AuditError(
            f"{path} is in format {version}, and this ageaudit reads up to format {FORMAT}.",
            "Upgrade ageaudit to open it.",
        )
    return int(version)


def _upgraded(path: Path, *, write: bool) -> Path:
    """Upgrade the study where it is. If it cannot be changed now, a reader gets an upgraded copy."""
    key = (path, path.stat().st_mtime_ns)
    if key in _upgraded_copies and not write:
        return _upgraded_copies[key]
    try:
        if lock.is_held(path):
            raise StorageError(f"A job of an earlier ageaudit is running on {path}.", "Wait for it to end.")
        _migrate(path)
    except StorageError:
        if write:
            raise
        key = (path, path.stat().st_mtime_ns)  # Rolling back counts as a change to the file.
        _upgraded_copies[key] = _upgraded_copy(path)
        return _upgraded_copies[key]
    with suppress(StorageError), open_file(path) as db:  # This only gives the old tables' space back.
        db.execute("VACUUM")
    return path


def _upgraded_copy(path: Path) -> Path:
    copy = Path(tempfile.mkdtemp(dir=_scratch_folder()), path.name)
    copy.touch()
    with open_file(path) as original, open_file(copy) as db:
        original.backup(db)
    _migrate(copy)
    return copy


@cache
def _scratch_folder() -> str:
    """A folder that only this user can read, and that goes when the program ends."""
    folder = tempfile.mkdtemp(prefix="ageaudit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _migrate(path: Path) -> None:
    """One transaction, so that a kill or a full disk leaves the file as it was."""
    from ageaudit.db.migrations import apply_migrations

    with open_file(path) as db, transaction(db, spill=True):
        if scalar(db, "PRAGMA user_version") < FORMAT:  # Another process may have been quicker.
            apply_migrations(db)
