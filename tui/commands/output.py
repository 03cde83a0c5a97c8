"""Printing: data to stdout, and everything else to stderr."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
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
"""Headings that together are no wider than this each stay on one line."""


def console(*, stderr: bool = False) -> Console:
    """Nothing printed is ever read as markup, and what goes to a file is never wrapped."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNLIMITED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str, style: str = "") -> None:
    console(stderr=True).print(printable(text), style=style or None)


def export(rows: pd.DataFrame, form: str, table: Table | str | None = None) -> bool:
    """Write the rows in the format that was asked for, and return False if that is the terminal's table.

    `table` is the declaration by which Markdown and LaTeX lay them out.
    """
    from ageaudit.engine.tables.documents import written

    if form != "table":
        write(written(table, rows, form))
    return form != "table"


def write(pieces: Iterable[str]) -> None:
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
    sys.stdout.buffer.flush()


def show(result: TableResult, form: str) -> None:
    """Print a table with all that is said about it. The other formats come with its warnings alone.

    A table that fails, as `check` can, ends the program. It does so even if nobody reads the output.
    """
    try:
        if not export(result.rows, form, result.table):
            print_headline(result)
            if result.headline and len(result.rows):
                console().print()
            print_rows(result.table, result.rows)
            print_notes(result)
        else:
            for reason in result.why_empty:
                say(str(reason))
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
    dropped = []
    for place, (provider, part) in enumerate(parts):
        if provider:
            out.print(("\n" if place else "") + printable(provider), style="bold")
        dropped += _print(out, shown(table, part.head(MOST_ROWS)), table.optional)
        if len(part) > MOST_ROWS:
            say(f"These are only {MOST_ROWS:,} of the rows. --format csv gives them all.")
    if dropped:
        say(
            f"Left out for lack of room: {', '.join(dict.fromkeys(dropped))}. --format csv has all.",
            "dim",
        )


def print_headline(result: TableResult) -> None:
    out = console()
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


def _print(out: Console, table: Shown, optional: Sequence[str]) -> list[str]:
    """Print one table, and return the headings of the columns that did not fit."""
    from ageaudit.tui.commands.fitting import fitted

    fit = fitted(table, out.width, optional)
    out.print("\n".join(fit.headings), style="bold", soft_wrap=True)
    out.out("\n".join(fit.lines))
    if fit.remarks:
        out.print("\n" + "\n".join(fit.remarks))
    return fit.dropped
