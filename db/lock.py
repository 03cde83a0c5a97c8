"""The lock beside a study that lets one job run at a time. The system frees it when the job dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ageaudit.db.connection import NO_LOCKS_HINT
from ageaudit.db.errors import StorageError


def _lock_file(study: Path) -> Path:
    real = study.resolve()
    return real.with_name(f"{real.name}.lock")


def _take(study: Path, descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise StorageError(f"The study {study} cannot be locked: {error.strerror}.", NO_LOCKS_HINT) from None
    return True


@contextmanager
def hold(study: Path) -> Iterator[bool]:
    """Yield whether the lock was won."""
    try:
        descriptor = os.open(_lock_file(study), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise StorageError(f"No job can run on {study}: {error.strerror} in its folder.") from None
    try:
        # `is_held` takes the lock for an instant, so one refusal proves nothing.
        for _ in range(10):
            if won := _take(study, descriptor, fcntl.LOCK_EX):
                break
            time.sleep(0.02)
        yield won
    finally:
        os.close(descriptor)


def is_held(study: Path) -> bool:
    try:
        with _lock_file(study).open("rb") as file:
            return not _take(study, file.fileno(), fcntl.LOCK_SH)
    except (FileNotFoundError, StorageError):  # Where nothing can be locked, no job can have started.
        return False
    except PermissionError:  # Another user's lock cannot be tried, so their job's own record must do.
        return True
