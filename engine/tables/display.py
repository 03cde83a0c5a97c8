"""A table as text for people, in the terminal, the app and the report alike."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cells import Column, text
from ageaudit.engine.export import records
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.tables.shared.table import Table


@dataclass(frozen=True)
class Shown:
    """A table as text that is safe to print. `rows` are in the frame's order."""

    columns: list[Column]
    rows: list[list[str]]


def shown(table: Table | str, frame: pd.DataFrame) -> Shown:
    """Columns that would be blank throughout are left out, and so is the provider when there is only one."""
    columns = (table_named(table) if isinstance(table, str) else table).columns_for(frame)
    if "provider" in frame and frame["provider"].nunique() > 1:
        columns.insert(0, text("provider"))
    rows = list(records(frame))
    cells = [(column, [column.show(row) for row in rows]) for column in columns]
    kept = [(column, values) for column, values in cells if any(values) or not rows]
    by_row = zip(*(values for _, values in kept), strict=True)
    return Shown([column for column, _ in kept], [list(row) for row in by_row])
