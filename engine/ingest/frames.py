"""Read a data frame as the same table would be read from a CSV file."""

from collections.abc import Callable
from itertools import chain

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ageaudit.engine.ingest.cells import cell_text, decimal_mark, distinct
from ageaudit.engine.ingest.table import HEAD_ROWS, MAX_COLUMNS, Table, column_names, limit

_NUMERIC = ("integer", "floating", "mixed-integer-float")


def read_frame(frame: pd.DataFrame, keeps_spelling: Callable[[str], bool], first_row: int = 2) -> Table:
    """The frame's index counts as columns too, if it has a name or lists photos.

    `first_row` is the number that messages give the first row. In a CSV file, the header is row 1.
    """
    limit(frame.shape[1], MAX_COLUMNS, "columns")
    levels = [frame.index.get_level_values(level).to_series() for level in range(frame.index.nlevels)]
    given = levels + [column for _, column in frame.items()]
    header = [_header(name) for name in (*frame.index.names, *frame.columns)]
    sample = [list(row) for row in zip(*(_as_text(column.iloc[:HEAD_ROWS]) for column in given), strict=True)]
    index = pd.RangeIndex(first_row, first_row + len(frame))
    columns = {}
    for at, name in column_names(header, sample).items():
        is_numeric = infer_dtype(given[at]) in _NUMERIC and not keeps_spelling(name)
        values = _as_floats(given[at]) if is_numeric else _as_text(given[at])
        columns[name] = pd.Series(values, index, values.dtype, name)
    return Table(columns, decimal_mark(list(chain.from_iterable(sample[:100]))))


def _header(name: object) -> str:
    return " ".join(map(cell_text, name)) if isinstance(name, tuple) else cell_text(name)


def _as_floats(column: pd.Series) -> np.ndarray:
    if str(column.dtype).lower() in ("float16", "float32"):
        # Widening would turn 0.1 into 0.10000000149, so go by way of the shortest spelling.
        column = column.astype("str")
    return column.to_numpy(dtype=float, na_value=np.nan)


def _as_text(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "f":
        codes, cells = distinct(pd.Series(_as_floats(column)), str)
        return np.array(cells, dtype=object)[codes]
    if column.dtype.kind == "M":
        column = column.astype("str")  # which leaves out the time if every row has midnight
    values = column.astype(object).where(column.notna().to_numpy(), "")
    return np.array([cell if isinstance(cell, str) else cell_text(cell) for cell in values], dtype=object)
