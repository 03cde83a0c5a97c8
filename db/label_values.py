"""The attributes that a table brings, stored a column at a time in blocks of bytes.

That is many times quicker to write and to read than a row for each photo, and needs no copy in the cache.
The view `label_values` unpacks them for anyone who reads the study with SQL.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.db.connection import Connection, tuples
from ageaudit.db.result import Value
from ageaudit.db.sources import Source

BLOCK_ROWS = 1000
"""This many doubles just fill two pages. Changing it changes the format."""
DOUBLE = 8
"""The width of a column that holds its numbers as they are. A narrower one holds codes, 0 for missing."""
_ONE_BYTE = 255

# A double is a sign and exponent (3 hex digits), which `powers_of_two` knows, times a fraction (13 more).
_FRACTION = " + ".join(
    f"(instr('123456789ABCDEF', substr(digits, {16 - place}, 1)) << {4 * place})" for place in range(13)
)
_CELL = f"substr(b.data, (l.id - s.first_row) % {BLOCK_ROWS} * k.width + 1, k.width)"
VIEW = f"""SELECT l.id AS label_id, k.name, k.kind, CASE k.width
        WHEN {DOUBLE} THEN (
            SELECT scale * (leading_bit + {_FRACTION})
            FROM (SELECT hex({_CELL}) AS digits LIMIT 1) JOIN powers_of_two ON head = substr(digits, 1, 3))
        ELSE (SELECT value FROM label_levels WHERE column_id = k.id AND code = {_CELL}) END AS value
    FROM labels l CROSS JOIN sources s ON s.id = l.source_id CROSS JOIN label_columns k ON k.source_id = s.id
    CROSS JOIN label_blocks b ON b.column_id = k.id AND b.number = (l.id - s.first_row) / {BLOCK_ROWS}"""


@dataclass(frozen=True)
class Column:
    id: int
    name: str
    """Without `label.`"""
    kind: str
    width: int
    first_row: int
    """The id, in `labels`, of the row that its first value is about."""


def columns(db: Connection) -> list[Column]:
    query = """SELECT k.id, name, k.kind, width, first_row FROM label_columns k
        JOIN sources s ON s.id = source_id WHERE status != 'writing' ORDER BY k.id"""
    return [Column(*row) for row in tuples(db, query)]


def write(db: Connection, source: Source, name: str, kind: str, values: pd.Series) -> None:
    """Store one attribute, given a value for each of the source's rows."""
    levels: list[Any] = []
    if kind == "number" and _has_many_values(values):
        packed = values.to_numpy(float, na_value=np.nan).astype(">f8")
        _add_powers(db, packed)
    else:
        codes, distinct = pd.factorize(values)
        levels = distinct.tolist()
        packed = (codes + 1).astype(np.min_scalar_type(len(levels)).newbyteorder(">"))
    column_id = db.execute(
        "INSERT INTO label_columns (source_id, name, kind, width) VALUES (?, ?, ?, ?)",
        [source.id, name, kind, packed.itemsize],
    ).lastrowid
    as_stored = {"number": float, "flag": int, "category": str}[kind]
    db.executemany(
        "INSERT INTO label_levels VALUES (?, ?, ?)",
        [
            (column_id, code.to_bytes(packed.itemsize), as_stored(level))
            for code, level in enumerate(levels, 1)
        ],
    )
    db.executemany(
        "INSERT INTO label_blocks VALUES (?, ?, ?)",
        (
            (column_id, number, packed[start : start + BLOCK_ROWS].tobytes())
            for number, start in enumerate(range(0, len(packed), BLOCK_ROWS))
        ),
    )


def read(db: Connection, column: Column) -> NDArray[np.float64] | pd.Categorical:
    """A value for each of its source's rows. Flags come as 1 and 0."""
    blocks = tuples(db, "SELECT data FROM label_blocks WHERE column_id = ? ORDER BY number", [column.id])
    data = b"".join(block for (block,) in blocks)
    if column.width == DOUBLE:
        return np.frombuffer(data, ">f8").astype(float)
    codes = np.frombuffer(data, f">u{column.width}").astype(np.intp)
    query = "SELECT value FROM label_levels WHERE column_id = ? ORDER BY code"
    levels = [level for (level,) in tuples(db, query, [column.id])]
    if column.kind == "category":
        return pd.Categorical.from_codes(codes - 1, pd.Index(levels, dtype=object))
    return np.array([np.nan, *levels], dtype=float)[codes]


def read_row(db: Connection, label_id: int) -> dict[str, Value]:
    rows = tuples(db, "SELECT name, kind, value FROM label_values WHERE label_id = ?", [label_id])
    return {name: bool(value) if kind == "flag" else value for name, kind, value in rows if value is not None}


def delete(db: Connection, source: Source) -> None:
    of_source = "IN (SELECT id FROM label_columns WHERE source_id = ?)"
    db.execute(f"DELETE FROM label_blocks WHERE column_id {of_source}", [source.id])
    db.execute(f"DELETE FROM label_levels WHERE column_id {of_source}", [source.id])
    db.execute("DELETE FROM label_columns WHERE source_id = ?", [source.id])


def _has_many_values(values: pd.Series) -> bool:
    """The first rows usually settle it, which saves counting them all."""
    return values.iloc[:BLOCK_ROWS].nunique() > _ONE_BYTE or values.nunique() > _ONE_BYTE


def _add_powers(db: Connection, doubles: NDArray[Any]) -> None:
    """Store the scale of each sign and exponent among these, since SQLite 3.34 has no `pow`."""
    counts = np.bincount(doubles.view(">u2")[::4] >> 4)
    rows = []
    for head in np.flatnonzero(counts).tolist():
        is_negative, exponent = divmod(head, 2048)
        if exponent < 2047:  # That one marks NaN, which is to have no value.
            scale = math.ldexp(-1.0 if is_negative else 1.0, max(exponent, 1) - 1075)
            rows.append((f"{head:03X}", scale, 2**52 if exponent else 0))
    db.executemany("INSERT OR IGNORE INTO powers_of_two VALUES (?, ?, ?)", rows)
