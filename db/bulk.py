"""Inserting many rows at once."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ageaudit.db.connection import Connection

ROWS_AT_ONCE = 200
"""In one statement, which takes half the time of a statement for each row."""


def insert(db: Connection, table: str, columns: Mapping[str, Sequence[Any]], **constants: int) -> None:
    """Add rows that are given as columns of equal length. SQLite stores NaN as NULL."""
    row = f"({', '.join([*'?' * len(columns), *(f'{value:d}' for value in constants.values())])})"
    statement = f"INSERT INTO {table} ({', '.join([*columns, *constants])}) VALUES "
    cells = chain.from_iterable(zip(*columns.values(), strict=True))
    while some := list(islice(cells, ROWS_AT_ONCE * len(columns))):
        db.execute(statement + ", ".join([row] * (len(some) // len(columns))), some)
