"""Printing: data to stdout, and everything else to stderr."""

from __future__ import annotations

import sys
from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING

from ageaudit.engine.text import printable

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from ageaudit.engine.tables.display import Shown
    from ageaudit.engine.tables.result import TableResult
    from ageaudit.engine.tables.shared.table import Table

LIMIT_BROKEN = 1
MOST_ROWS = 2000
UNLIMITED = 10_000
WRAPS_FROM = 24
PADDING = 2
ROOMY_HEADINGS = 40
"""Headings that together are no wider than this each stay on one line."""


def console(*, stderr: bool = False) -> Console:
    """Nothing printed is ever read as markup, and what goes to a file is never wrapped."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNLIMITED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str, style: str = "") -> None:
    console(stderr=True).print(printable(text), style=style or None)


def export(table: pd.DataFrame, form: str) -> bool:
    """Write CSV or JSON if that was asked for, and return whether it was."""
    from ageaudit.engine.export import WRITERS

    if form in WRITERS:
        sys.stdout.buffer.writelines(piece.encode() for piece in WRITERS[form](table))
        sys.stdout.buffer.flush()
    return form in WRITERS


def show(result: TableResult, form: str) -> None:
    """Print a table with all that is said about it. CSV and JSON come with its warnings alone.

    A table that fails, as `check` can, ends the program. It does so even if nobody reads the output.
    """
    try:
        if not export(result.rows, form):
            print_rows(result.table, result.rows)
            print_headline(result)
            print_notes(result)
        print_warnings(result)
    except BrokenPipeError:
        if not result.fails:
            raise
    if result.fails:
        sys.exit(LIMIT_BROKEN)


def print_rows(table: Table, rows: pd.DataFrame, *, empty: str | None = None) -> None:
    """Print these rows of a table, a provider at a time."""
    from ageaudit.engine.tables.display import shown

    if rows.empty:
        say(empty or table.empty)
        return
    out = console()
    parts = rows.groupby("provider", sort=False) if "provider" in rows else [("", rows)]
    for place, (provider, part) in enumerate(parts):
        if provider:
            out.print(("\n" if place else "") + printable(provider), style="bold")
        _print(out, shown(table, part.head(MOST_ROWS)))
        if len(part) > MOST_ROWS:
            say(f"These are only {MOST_ROWS:,} of the rows. --format csv gives them all.")


def print_headline(result: TableResult) -> None:
    out = console()
    if result.headline:
        out.print()
    providers = {statement.provider for statement in result.headline} | set(result.rows.get("provider", ()))
    several = len(providers - {None}) > 1
    for statement in result.headline:
        out.print(printable(statement if several else statement.text))


def print_notes(result: TableResult) -> None:
    """A note that holds for every provider is said once, without their names."""
    providers = result.rows["provider"].nunique() if "provider" in result.rows else 1
    times = Counter(note.text for note in result.notes)
    for text in dict.fromkeys(
        note.text if times[note.text] >= providers else str(note) for note in result.notes
    ):
        say(text, "dim")


def print_warnings(result: TableResult, *, already_said: str = "") -> None:
    for warning in result.warnings:
        if warning.text not in already_said:
            say(str(warning), "bold yellow")


def _print(out: Console, table: Shown) -> None:
    """A narrow terminal gets the columns in several blocks, since a cut number is a wrong number."""
    from rich import box
    from rich.table import Table as Grid

    widths = _least_widths(table)
    # The columns that say which row this is are repeated in every block.
    naming = 2 if table.columns[1:] and table.columns[1].key in ("threshold", "group") else 1
    for number, block in enumerate(_blocks(table, naming, widths, out.width)):
        places = [*range(naming), *block]
        headings_width = sum(len(table.columns[place].heading) + PADDING for place in places)
        wraps_headings = headings_width > ROOMY_HEADINGS and out.width < UNLIMITED
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place in places:
            column = table.columns[place]
            grid.add_column(
                column.heading,
                justify="right" if column.numeric else "left",
                overflow="fold",
                width=widths[place] if column.numeric and wraps_headings else None,
                min_width=widths[place],
            )
        for row in table.rows:
            # A row is left out of the blocks in which it is blank, unless it is blank in all of them.
            if any(row[place] for place in block) or not (number or any(row[naming:])):
                grid.add_row(*(row[place] for place in places))
        if number:
            out.print()
        out.print(grid)


def _least_widths(table: Shown) -> list[int]:
    """How narrow each column may be. Numbers never wrap; headings and long texts do."""
    from rich.cells import cell_len

    widths = []
    for place, column in enumerate(table.columns):
        widest = max(cell_len(row[place]) for row in table.rows)
        longest_word = max(map(cell_len, column.heading.split()))
        widths.append(max(longest_word, widest if column.numeric else min(widest, WRAPS_FROM)))
    return widths


def _blocks(table: Shown, naming: int, widths: list[int], terminal_width: int) -> list[list[int]]:
    """The places of the columns after the first `naming`, in runs that each fit beside those."""

    def fits(block: list[int]) -> bool:
        return sum(widths[place] + PADDING for place in [*range(naming), *block]) - PADDING <= terminal_width

    count = len(table.columns)
    starts = [place for place in range(naming, count) if place == naming or not table.columns[place].glued]
    blocks: list[list[int]] = [[]]
    for start, end in pairwise([*starts, count]):
        if blocks[-1] and not fits([*blocks[-1], *range(start, end)]):
            blocks.append([])
        blocks[-1] += range(start, end)
    return blocks
