"""A table as text for people, in the terminal, the app and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.groups import By, levels_of
from ageaudit.engine.cells import Column, Row, plain, text
from ageaudit.engine.export import records
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.tables.shared.rough import MARK, NAMING_COLUMNS, marked, marked_value
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.tables.shared.titles import (
    distinct_titles,
    factor_title,
    in_words,
    spelled_out,
    stage_title,
)

Wordings = dict[str, Callable[[str], str]]
"""By a column's key, what rewords its cells."""
_SENTENCES = ("sentence", "title")
"""The columns that hold our own phrases. A `reason` may be a user's or a provider's, so it is not one."""


@dataclass(frozen=True)
class Shown:
    """A table as text that is safe to print. `rows` are in the frame's order."""

    columns: list[Column]
    rows: list[list[str]]


def shown(table: Table | str, frame: pd.DataFrame, *, titles: bool = False) -> Shown:
    """Columns that would be blank throughout are left out, and so is the provider when there is only one.

    With `titles`, cells have plain words in place of the names that a command takes. Sentences always do.
    """
    columns = (table_named(table) if isinstance(table, str) else table).columns_for(frame)
    if "provider" in frame and frame["provider"].nunique() > 1:
        columns.insert(0, text("provider"))
    rows: list[Row] = list(records(frame))
    grouping = None if isinstance(table, str) else table.grouping
    wordings: Wordings = dict.fromkeys(NAMING_COLUMNS, marked) | dict.fromkeys(_SENTENCES, in_words)
    if titles:
        wordings |= _titles(frame)
    if grouping:
        wordings["group"] = lambda group: _marked_group(group, grouping)
    cells = [(column, list(map(wordings.get(column.key, str), map(column.show, rows)))) for column in columns]
    kept = [(column, values) for column, values in cells if any(values) or not rows]
    by_row = zip(*(values for _, values in kept), strict=True)
    return Shown([column for column, _ in kept], [list(row) for row in by_row])


def _titles(frame: pd.DataFrame) -> Wordings:
    naming = [key for key in ("attribute", "stands_in_for") if key in frame]
    titles = distinct_titles(plain(name) for key in naming for name in frame[key].dropna().unique())
    return {
        **dict.fromkeys(naming, lambda name: titles.get(name, "")),
        **dict.fromkeys(("kind", "outcome", "verdict"), spelled_out),
        "factor": factor_title,
        "stage": stage_title,
    }


def _marked_group(group: str, by: By) -> str:
    is_rough = any(marked_value(name, level) != level for name, level in levels_of(group, by).items())
    return group + MARK if is_rough else group
