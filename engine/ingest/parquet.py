"""Read a table from a Parquet file.

The reader is arro3 and not pyarrow. Once pyarrow is installed, pandas loads it at every start and keeps
text in it, and it cannot hold a file name that is not UTF-8.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import arro3.io
import numpy as np
import pandas as pd
from arro3.core import Array, DataType, struct_field

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.table import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, limit
from ageaudit.engine.text import printable

PARQUET_SUFFIXES = (".parquet", ".pq")

_LAST_BYTES = b"PAR1"
_UNNAMED_INDEX = "__index_level_0__"  # as pandas stores it


def read_parquet(path: Path) -> pd.DataFrame:
    """A struct's fields become columns such as `image.path`. Lists and embedded files are dropped."""
    chunks: dict[str, list[np.ndarray]] = defaultdict(list)
    rows = 0
    for size, batch in _batches(path):
        rows += size
        limit(rows, MAX_ROWS, "rows")
        limit(len(batch), MAX_COLUMNS, "columns")
        limit(rows * len(batch), MAX_CELLS, "cells")
        for name, values in batch.items():
            chunks[name].append(values)
    columns = {name: np.concatenate(parts) for name, parts in chunks.items()}
    frame = pd.DataFrame({name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()})
    return frame.rename(columns={_UNNAMED_INDEX: ""})


def _batches(path: Path) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """The number of rows in each part of the file, and its columns."""
    hint = "Copy or save it again, or save the table as CSV."
    with path.open("rb") as stream:
        # The reader would print a crash report for a file that is cut short.
        stream.seek(max(0, path.stat().st_size - len(_LAST_BYTES)))
        if stream.read() != _LAST_BYTES:
            raise AuditError(f"{printable(path)} is not a whole Parquet file.", hint)
        try:
            for batch in arro3.io.read_parquet(stream):
                columns = (_flattened(name, batch.column(name)) for name in batch.column_names)
                yield batch.num_rows, {name: values for column in columns for name, values in column}
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:  # the reader reports some damage with an error that is no Exception
            raise AuditError(f"{printable(path)} cannot be read: {printable(error)}.", hint) from error


def _flattened(name: str, column: Array) -> Iterator[tuple[str, np.ndarray]]:
    kind = column.type
    holds_bytes = DataType.is_binary(kind) or DataType.is_large_binary(kind) or DataType.is_binary_view(kind)
    if DataType.is_struct(kind):
        for at, field in enumerate(kind.fields):
            yield from _flattened(f"{name}.{field.name}", struct_field(column, [at]))
    elif DataType.is_floating(kind):
        values = np.array(column.to_pylist(), dtype=float) if column.null_count else column.to_numpy()
        yield name, values.astype(f"float{kind.bit_width}")
    elif DataType.is_integer(kind):
        yield name, np.array(column.to_pylist(), dtype=object)  # floats would round a long id
    elif not (holds_bytes or DataType.is_nested(kind)):
        yield name, np.array(column.cast(DataType.string()).to_pylist(), dtype=object)
