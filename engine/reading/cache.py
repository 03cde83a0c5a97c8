"""The study's cache, where packed columns and finished tables wait for the next reader."""

import hashlib
import io
import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

import ageaudit
from ageaudit.db import cache as stored
from ageaudit.db import lock
from ageaudit.db.connection import WAIT_SECONDS, transaction
from ageaudit.db.errors import StorageError
from ageaudit.db.study_file import connect

READER_WAIT_SECONDS = 0.2


def _code_version() -> str:
    """Changes with any of ageaudit's code below the terminal, and with the libraries that do the sums."""
    total = hashlib.sha256(
        f"{ageaudit.__version__} {np.__version__} {pd.__version__} {scipy.__version__}".encode()
    )
    for package in (Path(__file__).parents[1], Path(stored.__file__).parent):
        for file in sorted(package.rglob("*.py")):
            total.update(file.read_bytes())
    return total.hexdigest()[:12]


CODE_VERSION = _code_version()
"""Taken as the code loads, since an upgrade may replace the files under a program that is still running."""


class Cache:
    """Nothing here is pickled: opening someone else's study must never run their code."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self._filling = threading.local()

    @property
    def is_filling(self) -> bool:
        return getattr(self._filling, "active", False)

    @contextmanager
    def filling(self) -> Iterator[None]:
        """For a job that is ending: keep every table, although the job still holds the study."""
        self._filling.active = True
        try:
            yield
        finally:
            self._filling.active = False

    def get(self, key: str, revision: int) -> bytes | None:
        with connect(self._study) as db:
            return stored.get(db, f"{CODE_VERSION} {key}", revision)

    def put(self, entries: Iterable[tuple[str, bytes]], revision: int) -> None:
        """Store what can be stored. A read-only or busy study simply goes without."""
        if not self.is_filling and lock.is_held(self._study):
            return
        wait_seconds = WAIT_SECONDS if self.is_filling else READER_WAIT_SECONDS
        with suppress(StorageError), connect(self._study, write=True, wait_seconds=wait_seconds) as db:
            for key, value in entries:
                with transaction(db):
                    stored.sweep(db, CODE_VERSION, revision)
                    stored.put(db, f"{CODE_VERSION} {key}", revision, value)


def pack_array(array: NDArray[Any]) -> bytes:
    packed = io.BytesIO()
    np.save(packed, array, allow_pickle=False)
    return packed.getvalue()


def unpack_array(packed: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(packed), allow_pickle=False)
    return array


def pack_table(table: pd.DataFrame) -> bytes:
    columns = [(name, str(values.dtype), values.astype(object).tolist()) for name, values in table.items()]
    return json.dumps(columns, default=lambda value: None if value is pd.NA else value.item()).encode()


def unpack_table(packed: bytes) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, dtype, values in json.loads(packed)})
