"""Tables as CSV and JSON, with every column and full precision."""

from collections.abc import Iterator
from typing import Any

import orjson
import pandas as pd

CHUNK = 10_000
_NONE: Any = None
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Each row as plain Python values, with None for missing."""
    names = table.columns.tolist()
    for start in range(0, len(table), CHUNK):
        for row in table.iloc[start : start + CHUNK].to_numpy(dtype=object, na_value=_NONE).tolist():
            yield dict(zip(names, row, strict=True))


def as_json(table: pd.DataFrame) -> Iterator[str]:
    """Pieces of a list of row objects, one row a line, with null for missing."""
    yield "["
    for place, record in enumerate(records(table)):
        yield (",\n" if place else "\n") + orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    yield "\n]\n"


def as_csv(table: pd.DataFrame) -> Iterator[str]:
    """Pieces of a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    for start in range(0, max(len(table), 1), CHUNK):
        part = table.iloc[start : start + CHUNK]
        columns = {
            _as_text(name): values
            if pd.api.types.is_numeric_dtype(values)
            else values.astype(object).map(_as_text)
            for name, values in part.items()
        }
        yield pd.DataFrame(columns).to_csv(index=False, header=not start, lineterminator="\n")


def _as_text(value: object) -> object:
    if isinstance(value, list | dict):
        return orjson.dumps(value).decode()
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


WRITERS = {"csv": as_csv, "json": as_json}
