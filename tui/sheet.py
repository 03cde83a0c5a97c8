"""What a worker hands to a screen: a table ready to draw, and what the panel says of one cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from rich.cells import cell_len
from textual.content import Content

from ageaudit.engine.cells import Row, is_missing
from ageaudit.engine.export import records
from ageaudit.engine.tables import shown

WIDEST = 44
MARKS = {"primary": "●", "accent": "◆", "success": "▲", "secondary": "·"}
"""The theme's colours that a series may take, each with a mark that tells it apart without colour."""


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: str = ""
    """One of the table's styles."""
    value: Any = None
    """What it sorts by."""
    place: int | None = None
    """Its row in the frame."""


@dataclass(frozen=True)
class Head:
    key: str
    lines: tuple[str, ...]
    width: int
    right: bool = False


Line = Sequence[Cell]


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    records: Sequence[Row] = ()
    heads: Sequence[Head] = ()
    lines: Sequence[Line] = ()
    headline: Content = field(default_factory=Content)
    empty: str = ""
    """What to say in place of a table with no rows."""
    spare: Sequence[str] = ()
    """The columns to leave out while the table is too wide, first to go first. A pair goes together."""
    matrix: bool = False
    """Each cell is a row of the frame, and the first column only names the line."""
    start: tuple[int, int] = (0, 0)
    more: bool = False
    """Whether a higher limit would bring more rows."""

    def with_column(self, after: str, key: str, heading: str, texts: Sequence[str], tone: str) -> "Sheet":
        """Add a column that is only for the eye, such as bars. It takes the tone of a line that has one."""
        keys = [head.key for head in self.heads]
        if after not in keys or not any(texts):
            return self
        at = keys.index(after) + 1
        lines = [
            [*line[:at], replace(line[at - 1], text=text, tone=line[0].tone or tone), *line[at:]]
            for line, text in zip(self.lines, texts, strict=True)
        ]
        head = Head(key, (heading,), max(map(cell_len, [heading, *texts])))
        return replace(self, heads=[*self.heads[:at], head, *self.heads[at:]], lines=lines)


def records_of(frame: pd.DataFrame) -> list[Row]:
    return list(records(frame))


def sheet_of(
    name: str,
    frame: pd.DataFrame,
    *,
    headline: Content | str = "",
    empty: str = "No photos match.",
    hide: Sequence[str] = (),
    spare: Sequence[str] = (),
    tone: Callable[[Row], str] = lambda _: "",
) -> Sheet:
    """One of the engine's tables, with its columns and formats."""
    table, values = shown(name, frame.replace({"verdict": {"ruled_out": "ruled out"}})), records_of(frame)
    kept = [(at, column) for at, column in enumerate(table.columns) if column.key not in hide]
    heads: list[Head] = []
    for at, column in kept:
        widest = min(max((cell_len(row[at]) for row in table.rows), default=0), WIDEST * (2 if heads else 1))
        lines = _folded(column.heading, widest)
        heads.append(Head(column.key, lines, max(widest, *map(cell_len, lines)), column.numeric))
    cells = [
        [Cell(row[at], tone(record), record[column.key], place) for at, column in kept]
        for place, (row, record) in enumerate(zip(table.rows, values, strict=False))
    ]
    said = Content(headline) if isinstance(headline, str) else headline
    return Sheet(frame, values, heads, cells, said, empty, spare)


def _folded(heading: str, width: int) -> tuple[str, ...]:
    """A heading that is wider than its values goes on two lines."""
    if cell_len(heading) <= max(width, 9) or " " not in heading:
        return (heading,)
    cuts = [(heading[:at], heading[at + 1 :]) for at, letter in enumerate(heading) if letter == " "]
    return min(cuts, key=lambda lines: max(map(len, lines)))


def in_order(lines: Sequence[Line], column: int, *, descending: bool) -> list[Line]:
    """Numbers before text, and missing values last either way."""
    known = [line for line in lines if not is_missing(line[column].value)]
    known.sort(key=lambda line: _rank(line[column].value), reverse=descending)
    return known + [line for line in lines if is_missing(line[column].value)]


def _rank(value: object) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, str(value).casefold())


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    colour: str = "primary"
    kind: str = "line"
    """`line`, `dots`, `marks` or `bars`."""


@dataclass(frozen=True)
class Chart:
    caption: Content | str
    series: Sequence[Series]
    axis: str = ""
    """What runs along the bottom."""


@dataclass(frozen=True)
class Detail:
    title: str = ""
    text: Content = field(default_factory=Content)
    chart: Chart | None = None


@dataclass(frozen=True)
class Behind:
    """The photos behind a number, as a narrowing of the view."""

    title: str
    where: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    """Conditions of which one is enough."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """More for `Study.outliers`, or for `Study.unanswered`."""
    unanswered: bool = False
    provider: str | None = None
    attribute: str | None = None
    """The one to show first in each photo's detail."""
