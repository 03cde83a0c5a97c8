"""Printing: data to stdout, and everything else to stderr."""

from __future__ import annotations

import sys
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from ageaudit.engine.tables.shared.display import Shown

MOST_ROWS = 2000
UNLIMITED = 10_000
WRAPS_FROM = 24


def console(*, stderr: bool = False) -> Console:
    """Nothing printed is ever read as markup, and what goes to a file is never wrapped."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNLIMITED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str, style: str = "") -> None:
    from ageaudit.engine.text import printable

    console(stderr=True).print(printable(text), style=style or None)


def export(table: pd.DataFrame, form: str) -> bool:
    """Write CSV or JSON if that was asked for, and return whether it was."""
    from ageaudit.engine.export import WRITERS

    if form in WRITERS:
        sys.stdout.buffer.writelines(piece.encode() for piece in WRITERS[form](table))
        sys.stdout.buffer.flush()
    return form in WRITERS


def show(name: str, table: pd.DataFrame, form: str = "table", *, empty: str = "No photos match.") -> None:
    """Print a table, a provider at a time."""
    from ageaudit.engine.tables.shared.display import shown
    from ageaudit.engine.text import printable

    if export(table, form):
        return
    if table.empty:
        say(empty)
        return
    out = console()
    parts = table.groupby("provider", sort=False) if "provider" in table else [("", table)]
    for place, (provider, part) in enumerate(parts):
        if provider:
            out.print(("\n" if place else "") + printable(provider), style="bold")
        _print(out, shown(name, part.head(MOST_ROWS)))
        if len(part) > MOST_ROWS:
            say(f"These are only {MOST_ROWS:,} of the rows. --format csv gives them all.")


def _print(out: Console, table: Shown) -> None:
    """A narrow terminal gets the columns in several blocks, since a cut number is a wrong number."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table

    def least(place: int) -> int:
        column = table.columns[place]
        widest = max(cell_len(row[place]) for row in table.rows)
        words = max(map(cell_len, column.heading.split()))
        return max(words, widest if column.numeric else min(widest, WRAPS_FROM)) + 2

    lead = [0, 1] if table.columns[1:] and table.columns[1].key == "threshold" else [0]
    blocks, room = [list(lead)], out.width - sum(map(least, lead))
    starts = [
        at for at in range(len(lead), len(table.columns)) if at == len(lead) or not table.columns[at].glued
    ]
    for start, end in pairwise([*starts, len(table.columns)]):
        own = blocks[-1][len(lead) :]
        if own and sum(map(least, [*own, *range(start, end)])) > room + 2:
            blocks.append(list(lead))
        blocks[-1] += range(start, end)
    for number, block in enumerate(blocks):
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place in block:
            column = table.columns[place]
            tight = (
                column.numeric and sum(map(cell_len, (table.columns[p].heading + "  " for p in block))) > 40
            )
            grid.add_column(
                column.heading,
                justify="right" if column.numeric else "left",
                overflow="fold",
                width=least(place) - 2 if tight and out.width < UNLIMITED else None,
                min_width=least(place) - 2,
            )
        for row in table.rows:
            grid.add_row(*(row[place] for place in block))
        if number:
            out.print()
        out.print(grid)
