"""What a report is made of. `page.html` has a macro for each kind of block, and escapes all of its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import matplotlib.figure
import pandas as pd

from ageaudit.engine.report import drawing
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.result import Statement


class Block:
    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


Blocks = Iterator[Block]


@dataclass(frozen=True)
class Heading(Block):
    text: str


@dataclass(frozen=True)
class Text(Block):
    text: str
    style: str = ""
    """`note` for small print, or `warning`."""


@dataclass(frozen=True)
class Points(Block):
    """A list of sentences, each after a bold lead, which may be empty."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Facts(Block):
    items: Sequence[tuple[str, str]]
    style: str = ""
    """`paired` sets them in two columns."""


@dataclass(frozen=True)
class Banner(Block):
    """A verdict, in large type, with the sentences that explain it."""

    title: str
    sentences: Sequence[str]
    style: str = ""
    """`pass`, `fail` or `not_shown`."""


@dataclass(frozen=True)
class Tiles(Block):
    """Headline figures: what it is, its value, and its small print."""

    items: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Figure(Block):
    caption: str
    svg: str
    """Made by Matplotlib, which escapes the text in it. Nothing else enters the page as markup."""


@dataclass(frozen=True)
class Gallery(Block):
    """Base64 JPEGs, each with its caption."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Signature(Block):
    """Three lines to write on: what each is for, and any text that is already on it."""

    items: Sequence[tuple[str, str]] = (("Name", ""), ("Signature", ""), ("Date", ""))


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""
    bars: Sequence[float] = ()
    """Heights from 0 to 1, drawn as a small histogram."""


@dataclass(frozen=True)
class Table(Block):
    caption: str
    """Without one, the table is not numbered."""
    headings: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    style: str = ""


def figure(caption: str, drawn: matplotlib.figure.Figure | None) -> Blocks:
    """The figure under its caption, or nothing if there was nothing to draw."""
    if drawn is not None:
        yield Figure(caption, drawing.svg(drawn))


def table(
    name: str, frame: pd.DataFrame, caption: str, *, without: Sequence[str] = (), group: str = "Group"
) -> Table:
    """One of the tables that the terminal and the app show too. `group` is the heading of its groups."""
    text = shown(name, frame.drop(columns=list(without)), titles=True)
    styles = ["number" if column.numeric else "" for column in text.columns]
    renamed = {"Group": group, "95% interval": "Likely range"}
    headings = [renamed.get(column.heading, column.heading) for column in text.columns]
    return Table(
        caption, list(map(Cell, headings, styles)), [list(map(Cell, row, styles)) for row in text.rows]
    )


def stated(statements: Iterable[Statement], *, named: bool = True) -> Points:
    """What the engine says about a table. With `named`, each statement follows its provider's name."""
    return Points([(f"{one.provider}:" if named and one.provider else "", one.text) for one in statements])


def plain_table(caption: str, headings: Sequence[str], rows: Sequence[Sequence[str | int]]) -> Table:
    """A table that only the report has. Whole numbers are counts."""
    cells = [[Cell(f"{v:,}", "number") if isinstance(v, int) else Cell(v) for v in row] for row in rows]
    return Table(
        caption, [Cell(text, cell.style) for text, cell in zip(headings, cells[0], strict=True)], cells
    )
