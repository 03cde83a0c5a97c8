"""A table as text for people, in the terminal, the app and the report alike."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.groups import By, levels_of
from ageaudit.engine.cells import Column, Row, text
from ageaudit.engine.export import records
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.tables.shared.rough import MARK, NAMING_COLUMNS, marked, marked_value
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
    rows: list[Row] = list(records(frame))
    grouping = None if isinstance(table, str) else table.grouping
    cells = [(column, _texts(column, rows, grouping)) for column in columns]
    kept = [(column, values) for column, values in cells if any(values) or not rows]
    by_row = zip(*(values for _, values in kept), strict=True)
    return Shown([column for column, _ in kept], [list(row) for row in by_row])


def _texts(column: Column, rows: list[Row], grouping: By) -> list[str]:
    """The column's cells, with what is rough marked as such."""
    texts = [column.show(row) for row in rows]
    if column.key in NAMING_COLUMNS:
        return [marked(text) for text in texts]
    if column.key == "group" and grouping:
        return [_marked_group(text, grouping) for text in texts]
    return texts


def _marked_group(group: str, by: By) -> str:
    is_rough = any(marked_value(name, level) != level for name, level in levels_of(group, by).items())
    return group + MARK if is_rough else group
