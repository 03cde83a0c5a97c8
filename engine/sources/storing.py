"""Writing a source's rows in short transactions, and removing them.

Until its status leaves `writing`, no case refers to a source's rows. So readers are never kept waiting for
long, and a job that is killed half way leaves the study as it was.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import imported, label_values, labels, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.sources.tables import Table

ROWS_AT_ONCE = 100_000
CELLS_AT_ONCE = 5_000_000

Transaction = Callable[[], AbstractContextManager[None]]
AlsoWrite = Callable[[slice, range], None]
"""Writes more about some rows in the same transaction, given their places in the table and their ids."""


def write(db: Connection, transaction: Transaction, table: Table, also: AlsoWrite | None = None) -> Source:
    """Store a table's rows, and return its source, which is still `writing`."""
    with transaction():
        source = sources.save(
            db, sources.with_rows(db, replace(table.source, status="writing"), len(table.rows))
        )
    for start in range(0, len(table.rows), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        ids, rows = source.rows[part], as_columns(table.rows.iloc[part])
        with transaction():
            labels.add(db, source.id, {"id": ids, **rows})
            if also:
                also(part, ids)
    attributes = list(table.attributes.items())
    at_once = max(CELLS_AT_ONCE // max(len(table.rows), 1), 1)
    for start in range(0, len(attributes), at_once):
        with transaction():
            for name, column in attributes[start : start + at_once]:
                label_values.write(db, source, str(name).removeprefix("label."), _kind(column), column)
    return source


def remove(db: Connection, source: Source) -> None:
    """Delete a table's source with all that it brought. The cases must then be made again."""
    if source.kind == "import":
        imported.delete(db, source)
    labels.delete(db, source)
    sources.delete(db, source)


def remove_half_written(db: Connection) -> None:
    for source in sources.half_written(db):
        remove(db, source)


def as_columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """The columns that hold anything. The others are left to their default, which is NULL."""
    return {str(name): cells(column) for name, column in frame.items() if column.notna().any()}


def cells(column: pd.Series) -> list[Any]:
    """A column as values that SQLite takes. It stores NaN as NULL."""
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return column.tolist()
    plain: list[Any] = column.to_numpy(dtype=object, na_value=np.nan).tolist()
    return plain


def _kind(column: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(column.dtype):
        return "flag"
    return "number" if pd.api.types.is_numeric_dtype(column.dtype) else "category"
