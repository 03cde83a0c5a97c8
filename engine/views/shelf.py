"""The study's cache, where packed columns and finished tables wait for the next reader."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.db import cache as stored
from ageaudit.db import lock
from ageaudit.db.connection import PATIENCE, connect, transaction
from ageaudit.db.errors import StorageError

READERS_PATIENCE = 0.2


class Shelf:
    """Nothing here is pickled: opening someone else's study must never run their code."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self.stocking = False

    def get(self, key: str, revision: int) -> bytes | None:
        with connect(self._study) as db:
            return stored.get(db, f"{_code_version()} {key}", revision)

    def put(self, entries: Iterable[tuple[str, bytes]], revision: int) -> None:
        """Store what can be stored. A read-only or busy study simply goes without."""
        if not self.stocking and lock.is_held(self._study):
            return
        patience = PATIENCE if self.stocking else READERS_PATIENCE
        with suppress(StorageError), connect(self._study, write=True, patience=patience) as db:
            for key, value in entries:
                with transaction(db):
                    stored.sweep(db, _code_version(), revision)
                    stored.put(db, f"{_code_version()} {key}", revision, value)

    @contextmanager
    def stock(self) -> Iterator[None]:
        """For a job that is ending: keep everything, although the study is held."""
        self.stocking = True
        try:
            yield
        finally:
            self.stocking = False


@cache
def _code_version() -> str:
    engine = Path(__file__).parents[1]
    files = sorted([*engine.glob("analysis/*.py"), *engine.glob("views/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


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
