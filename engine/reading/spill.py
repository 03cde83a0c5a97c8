"""Columns that wait on disk, so that a wide table can be given in parts and never be in memory whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from ageaudit.engine.reading.columns import Array


class Spill:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, tuple[int, np.dtype]] = {}

    def put(self, name: str, values: Array) -> None:
        """Add a column. Put them all before any is read."""
        self._places[name] = self._file.tell(), values.dtype
        self._file.write(np.ascontiguousarray(values).data)

    def get(self, name: str, rows: range) -> Array:
        start, dtype = self._places[name]
        self._file.seek(start + rows.start * dtype.itemsize)
        return np.frombuffer(self._file.read(len(rows) * dtype.itemsize), dtype)


@contextmanager
def spilling() -> Iterator[Spill]:
    """The file has no name, and is gone when this ends."""
    with TemporaryFile() as file:
        yield Spill(file)
