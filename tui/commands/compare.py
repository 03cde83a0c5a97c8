"""The `compare` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    console,
    print_headline,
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
@click.option("--threshold", type=float, help="Compare whom the two pass at this threshold.")
@options.legal_age
@options.selection
@options.study
@options.output
def compare(
    study: Study,
    a: str,
    b: str,
    by: tuple[str, ...],
    gates: bool,
    threshold: float | None,
    legal_age: int,
    selection: Selection,
    form: str,
) -> None:
    """Compare two providers on the photos that both answered.

    A negative difference means that A is the more accurate. An earlier version is named like NAME@1.
    Providers that give a decision or a score are compared by whom they pass.
    """
    from ageaudit.engine.tables.compare_passes import leading_comparison

    if gates and threshold is not None:
        raise click.UsageError("--gates chooses the thresholds itself, so it takes no --threshold.")
    name = "compare_gates" if gates else leading_comparison(study.scale(a), study.scale(b), threshold)
    if by and name == "compare_gates" and not gates:
        raise click.UsageError("To compare a score by group, give it a --threshold.")
    pair = {"a": a, "b": b, "legal_age": legal_age}
    own: dict[str, dict[str, object]] = {
        "compare": {"by": by},
        "compare_passes": {"by": by, "threshold": threshold},
    }
    result = study.table(name, pair | own.get(name, {}), **selection)
    if form == "table":
        console().print(printable(f"A is {a}, and B is {b}."), style="bold")
    show(result, form)
    if form == "table" and name != "compare_gates" and not by:
        as_gates = study.table("compare_gates", pair, **selection)
        if len(as_gates.rows):
            console().print()
            print_headline(as_gates)
            print_rows(as_gates.table, as_gates.rows)
            print_notes(as_gates)
