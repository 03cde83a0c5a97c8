"""Tables as CSV and JSON, with every column and full precision."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import orjson
import pandas as pd

from ageaudit.engine.text import double_quoted

Parts = pd.DataFrame | Iterable[pd.DataFrame]
"""A table, or its rows in one or more parts with the same columns."""

CHUNK = 10_000
_NONE: Any = None  # pandas takes None as `na_value`, but its type stubs do not.
_FORMULA = re.compile(r" *[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Each row as plain Python values, with None for missing."""
    names = table.columns.tolist()
    for chunk in _chunks(table):
        for row in chunk.to_numpy(dtype=object, na_value=_NONE).tolist():
            yield dict(zip(names, row, strict=True))


def as_json(table: Parts) -> Iterator[str]:
    """Pieces of a list of row objects, one row a line, with null for missing."""
    yield "["
    rows = (record for chunk in _chunks(table) for record in records(chunk))
    for place, record in enumerate(rows):
        yield (",\n" if place else "\n") + orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    yield "\n]\n"


def as_csv(table: Parts) -> Iterator[str]:
    """Pieces of a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    for place, chunk in enumerate(_chunks(table)):
        if not place:
            yield ",".join(map(_field, chunk.columns)) + "\n"
        if len(chunk):
            fields: list[list[str]] = []
            for are_floats, run in groupby((values for _, values in chunk.items()), _is_plain_floats):
                columns = list(run)
                fields += [_float_fields(columns)] if are_floats else map(_fields, columns)
            yield "\n".join(map(",".join, zip(*fields, strict=True))) + "\n"


def _chunks(table: Parts) -> Iterator[pd.DataFrame]:
    for part in [table] if isinstance(table, pd.DataFrame) else table:
        for start in range(0, max(len(part), 1), CHUNK):
            yield part.iloc[start : start + CHUNK]


def _is_plain_floats(values: pd.Series) -> bool:
    return values.dtype == np.float64 and not np.isinf(values.to_numpy()).any()


def _float_fields(columns: list[pd.Series]) -> list[str]:
    """Each row of some columns, with commas between. orjson prints floats ten times as fast as Python."""
    rows = orjson.dumps(np.column_stack(columns), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return rows[2:-2].replace("null", "").split("],[")


def _fields(values: pd.Series) -> list[str]:
    if values.dtype == object:  # It may hold lists, or both 1 and True, which cannot be told apart by hash.
        return list(map(_field, values.to_numpy(na_value=_NONE)))
    codes, distinct = pd.factorize(values)
    fields: list[str] = np.array([*map(_field, distinct.tolist()), ""], dtype=object)[codes].tolist()
    return fields


def _field(value: object) -> str:
    if isinstance(value, list | dict):
        text = orjson.dumps(value).decode()
    elif isinstance(value, str):
        text = f"'{value}" if _FORMULA.match(value) else value
    else:
        return "" if value is None else str(value)
    return double_quoted(text) if _NEEDS_QUOTES.search(text) else text


WRITERS = {"csv": as_csv, "json": as_json}
