"""Making a table fit the terminal. Columns are dropped, so that each row stays on one line."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from ageaudit.engine.tables.display import Shown
from ageaudit.engine.text import first_few

GAP = 2
PROSE = ("reason", "sentence")
"""The columns of sentences. Where one does not fit, it goes under the table instead."""
NARROWEST_TEXT = 24
"""A longer text may be shortened to this before a column is dropped for its sake."""
MOST_REMARKS = 30
MOST_NAMED = 3


@dataclass(frozen=True)
class Fitted:
    lines: list[str]
    """The rows, which follow the headings."""
    headings: list[str]
    dropped: list[str]
    """The headings of the columns that did not fit."""
    remarks: list[str]
    """The sentences that did not fit, each with the rows that it is about."""


def fitted(table: Shown, width: int, optional: Sequence[str] = ()) -> Fitted:
    """`optional` has the keys of the columns to drop first, in order. The rest go from the right."""
    places = range(len(table.columns))
    widest = [max(cell_len(row[place]) for row in table.rows) for place in places]
    # Where there is room, a heading takes one line. Otherwise its words are stacked.
    roomy = [max(widest[place], cell_len(table.columns[place].heading)) for place in places]
    if _total(roomy) <= width:
        return Fitted(*_laid_out(table, dict(enumerate(roomy))), [], [])

    words = [max(map(cell_len, column.heading.split()), default=0) for column in table.columns]
    wanted = {place: max(widest[place], words[place]) for place in places}
    prose = [place for place in places[1:] if table.columns[place].key in PROSE]
    moved = prose if _total(list(wanted.values())) > width else []
    least = {
        place: size if table.columns[place].numeric else min(size, max(NARROWEST_TEXT, words[place]))
        for place, size in wanted.items()
        if place not in moved
    }
    least[0] = min(wanted[0], max(least[0], width // 2))  # The first column says which row this is.
    dropped = []
    for place in _dropping_order(table, optional):
        if place in least and _total(list(least.values())) > width:
            for gone in _with_glued(table, place, alone=table.columns[place].key in optional):
                if least.pop(gone, None) is not None:
                    dropped.append(gone)
    for place in least:
        least[place] = min(wanted[place], least[place] + width - _total(list(least.values())))
    headings = list(dict.fromkeys(table.columns[place].heading for place in sorted(dropped)))
    return Fitted(*_laid_out(table, least), headings, _remarks(table, moved))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _dropping_order(table: Shown, optional: Sequence[str]) -> list[int]:
    keys = [column.key for column in table.columns]
    return [keys.index(key) for key in optional if key in keys[1:]] + list(range(len(keys) - 1, 0, -1))


def _with_glued(table: Shown, place: int, *, alone: bool) -> range:
    """A column, and those after it that mean nothing without it. One that is itself glued may go alone."""
    end = place + 1
    while (
        end < len(table.columns) and table.columns[end].glued and not (alone and table.columns[place].glued)
    ):
        end += 1
    return range(place, end)


def _laid_out(table: Shown, widths: dict[int, int]) -> tuple[list[str], list[str]]:
    def line(cells: dict[int, str] | Sequence[str]) -> str:
        fields = (_field(cells[place], size, table.columns[place].numeric) for place, size in widths.items())
        return (" " * GAP).join(fields).rstrip()

    stacks = {
        place: textwrap.wrap(table.columns[place].heading, max(size, 1)) for place, size in widths.items()
    }
    height = max(map(len, stacks.values()))
    headings = [
        line({place: ([""] * (height - len(stack)) + stack)[level] for place, stack in stacks.items()})
        for level in range(height)
    ]
    return [line(row) for row in table.rows], [*headings, "─" * _total(list(widths.values()))]


def _field(text: str, size: int, numeric: bool) -> str:
    """A long phrase loses its end. A long name loses its middle, since paths differ most at their ends."""
    if cell_len(text) > size:
        end = "" if " " in text else set_cell_size(text[::-1], size // 2)[::-1]
        return f"{set_cell_size(text, size - 1 - cell_len(end))}…{end}"
    padding = " " * (size - cell_len(text))
    return padding + text if numeric else text + padding


def _remarks(table: Shown, places: Sequence[int]) -> list[str]:
    about: dict[str, list[str]] = {}
    for row in table.rows:
        for place in places:
            if row[place]:
                about.setdefault(row[place], []).append(row[0])
    remarks = []
    for text, rows in list(about.items())[:MOST_REMARKS]:
        remarks.append(f"{first_few(list(dict.fromkeys(rows)), MOST_NAMED)}: {text}")
    if len(about) > MOST_REMARKS:
        remarks.append(f"--format csv gives the other {len(about) - MOST_REMARKS:,} notes.")
    return remarks
