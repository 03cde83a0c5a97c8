"""The `compare` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    console,
    print_notes,
    print_rows,
    show,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Selection
    from ageaudit.engine.study import Study


@click.command()
@click.argument("a")
@click.argument("b")
@options.by
@click.option("--gates", is_flag=True, help="Give only minors passed, at equal rates of adults challenged.")
@options.legal_age
@options.selection
@options.study
@options.output
def compare(
    study: Study, a: str, b: str, by: str | None, gates: bool, legal_age: int, selection: Selection, form: str
) -> None:
    """Compare two providers on the photos that both answered.

    A negative difference means that A is the more accurate. An earlier version is named like NAME@1.
    """
    pair = {"a": a, "b": b, "legal_age": legal_age}
    result = (
        study.table("compare_gates", pair, **selection)
        if gates
        else study.table("compare", {**pair, "by": by}, **selection)
    )
    if form == "table":
        console().print(printable(f"A is {a}, and B is {b}."), style="bold")
    show(result, form)
    if form == "table" and not gates and not by:
        as_gates = study.table("compare_gates", pair, **selection)
        console().print()
        print_rows(as_gates.table, as_gates.rows)
        print_notes(as_gates)
