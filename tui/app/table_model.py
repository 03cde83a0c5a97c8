"""A table that is ready to draw. Pages build one on a thread, and the table widget shows it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from rich.cells import cell_len
from textual.content import Content

from ageaudit.engine.cells import Row, is_missing
from ageaudit.engine.criteria.wording import group_in_words
from ageaudit.engine.export import records
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import printable
from ageaudit.tui.app.drawing import join_parts, line
from ageaudit.tui.app.wording import in_app_words

MAX_NAME_WIDTH = 44
"""For the first column, which names the row and never scrolls out of view."""
MAX_COLUMN_WIDTH = 88
MAX_SHORT_HEADING = 9


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    style: str = ""
    """One of the styles of `themes.cell_style`, such as `muted`."""
    value: Any = None
    """What it sorts by."""
    record_index: int | None = None
    """The position, in the model's frame and records, of the row that it comes from."""


@dataclass(frozen=True)
class Column:
    key: str
    heading: tuple[str, ...]
    """One string for each line."""
    width: int
    align_right: bool = False
    sorts_by: str | None = None
    """For a column of pictures, the key of the column whose values it sorts by."""


@dataclass(frozen=True)
class SortOrder:
    key: str
    descending: bool


CellRow = Sequence[Cell]


@dataclass(frozen=True)
class TableModel:
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The engine's table, with every column."""
    records: Sequence[Row] = ()
    """The frame's rows as dictionaries."""
    columns: Sequence[Column] = ()
    rows: Sequence[CellRow] = ()
    headline: Content = field(default_factory=Content)
    notes: Sequence[str] = ()
    """The table's small print, which the panel ends with."""
    empty: str = ""
    """What to say in place of a table with no rows."""
    optional: Sequence[str] = ()
    """The columns to drop while the table is too wide, in that order. Keys in one string go together."""
    matrix: bool = False
    """Whether each cell, rather than each row, is a record. The first column then only names the row."""
    start: tuple[int, int] = (0, 0)
    """The row and column where the cursor starts."""
    has_more: bool = False
    """Whether these are only the first rows of a longer list."""
    table: Table | str | None = None
    """The declaration of `frame`, which a table for a paper is written from."""
    wraps: bool = False
    """Whether each row is a sentence, which `sentence_model` makes and the widget `Sentences` draws."""

    def with_heading(self, key: str, heading: str) -> "TableModel":
        """Give a column another heading, and the width that this needs."""
        width = min(cell_len(heading), MAX_NAME_WIDTH)
        columns = [
            replace(one, heading=(heading,), width=max(one.width, width)) if one.key == key else one
            for one in self.columns
        ]
        return replace(self, columns=columns)

    def with_column(
        self, after: str, key: str, heading: str, texts: Sequence[str], style: str
    ) -> "TableModel":
        """Add a column of pictures, such as bars. In a row that has a style, that style wins over `style`."""
        keys = [column.key for column in self.columns]
        if after not in keys or not any(texts):
            return self
        at = keys.index(after) + 1
        rows = [
            [*row[:at], replace(row[at - 1], text=text, style=row[0].style or style), *row[at:]]
            for row, text in zip(self.rows, texts, strict=True)
        ]
        column = Column(key, (heading,), max(map(cell_len, [heading, *texts])), sorts_by=after)
        return replace(self, columns=[*self.columns[:at], column, *self.columns[at:]], rows=rows)


@dataclass(frozen=True)
class Sentence:
    text: str
    style: str
    record: Row
    heading: str = ""
    """It stands once over a run of sentences that share it."""


def sentence_model(sentences: Sequence[Sentence]) -> TableModel:
    rows = [
        [Cell(printable(one.text), one.style, index, index), Cell(one.heading)]
        for index, one in enumerate(sentences)
    ]
    columns = [Column("sentence", (), 0), Column("heading", (), 0)]
    return TableModel(records=[one.record for one in sentences], columns=columns, rows=rows, wraps=True)


def records_of(frame: pd.DataFrame) -> list[Row]:
    return list(records(frame))


def table_model(
    table: Table | str,
    frame: pd.DataFrame,
    *,
    headline: Content | str = "",
    empty: str = "No photos match.",
    hide: Sequence[str] = (),
    optional: Sequence[str] = (),
    style: Callable[[Row], str] = lambda _: "",
    first: Sequence[str] = (),
    name_width: int = MAX_NAME_WIDTH,
    texts: Mapping[str, Callable[[Row], str]] | None = None,
) -> TableModel:
    """The model of these rows of an engine table, with the columns and formats that it declares.

    `first` names the columns to lead with, and `texts` gives other words for the cells of some columns.
    """
    formatted = shown(table, frame, titles=True)
    values = records_of(frame)
    kept = [(at, column) for at, column in enumerate(formatted.columns) if column.key not in hide]
    kept.sort(key=lambda one: first.index(one[1].key) if one[1].key in first else len(first))
    columns: list[Column] = []
    for at, column in kept:
        for row, record in zip(formatted.rows, values, strict=False):
            if texts and column.key in texts:
                row[at] = printable(texts[column.key](record))
            elif column.key == "group":
                row[at] = group_in_words(row[at])
        widest_text = max((cell_len(row[at]) for row in formatted.rows), default=0)
        width = min(widest_text, MAX_COLUMN_WIDTH if columns else name_width)
        heading = _wrap_heading(column.heading, width)
        columns.append(Column(column.key, heading, max(width, *map(cell_len, heading)), column.numeric))
    rows = [
        [Cell(row[at], style(record), record[column.key], index) for at, column in kept]
        for index, (row, record) in enumerate(zip(formatted.rows, values, strict=False))
    ]
    headline = Content(headline) if isinstance(headline, str) else headline
    return TableModel(frame, values, columns, rows, headline, empty=empty, optional=optional, table=table)


def result_model(result: TableResult, rows: pd.DataFrame | None = None, **layout: Any) -> TableModel:
    """`table_model` with all that the engine says about the table. `rows` may give them another order."""
    layout = {"headline": headline_of(result), "empty": in_app_words(result.table.empty), **layout}
    if result.why_empty:
        return TableModel(empty=f"{result.why_empty[0].text} Press 5 for that.")
    model = table_model(result.table, result.rows if rows is None else rows, **layout)
    return replace(model, notes=notes_of(result))


def headline_of(result: TableResult, style: str = "") -> Content:
    """The table's headline, and then its warnings."""
    lines = [line((in_app_words(statement.text), style)) for statement in result.headline]
    return join_parts([*lines, warnings_of(result)])


def notes_of(result: TableResult) -> list[str]:
    return [in_app_words(note.text) for note in result.notes]


def warnings_of(result: TableResult) -> Content:
    return join_parts(line((in_app_words(str(one)), "bold $warning")) for one in result.warnings_beside_marks)


def _wrap_heading(heading: str, width: int) -> tuple[str, ...]:
    """A heading that is wider than its values goes on two lines, as even as possible."""
    if cell_len(heading) <= max(width, MAX_SHORT_HEADING) or " " not in heading:
        return (heading,)
    splits = [(heading[:at], heading[at + 1 :]) for at, letter in enumerate(heading) if letter == " "]
    return min(splits, key=lambda lines: max(map(len, lines)))


def matches(search: str, cells: Iterable[Cell]) -> bool:
    """Whether any of the cells holds the search, which is in lower case."""
    return any(search in cell.text.casefold() for cell in cells)


def sorted_positions(values: Sequence[object], *, descending: bool) -> list[int]:
    """The positions of the values in order: numbers before text, and missing values last either way."""
    known = [at for at, value in enumerate(values) if not is_missing(value)]
    missing = [at for at, value in enumerate(values) if is_missing(value)]
    return sorted(known, key=lambda at: _sort_key(values[at]), reverse=descending) + missing


def _sort_key(value: object) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, str(value).casefold())
