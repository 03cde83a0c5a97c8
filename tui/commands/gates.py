"""The commands that support a decision: `gate`, `compare` and `check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    console,
    export,
    print_headline,
    print_notes,
    print_rows,
    print_warnings,
    show,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope, Selection
    from ageaudit.engine.study import Study


max_unanswered = click.option(
    "--max-unanswered",
    type=options.SHARE,
    default=0.05,
    show_default=True,
    metavar="P",
    help="The share of photos that may lack an estimate, or have an unclear age or face.",
)


@click.command()
@options.legal_age
@click.option(
    "--threshold", "thresholds", multiple=True, type=options.YEARS, help="Only this one. Repeatable."
)
@options.by
@click.option(
    "--target",
    type=options.SHARE,
    default=0.05,
    show_default=True,
    help="The share of minors that may pass, at any one age.",
)
@max_unanswered
@click.option("--summary", is_flag=True, help="Give only the lowest threshold that meets the target.")
@options.scope
@options.study
@options.output
def gate(
    study: Study,
    legal_age: int,
    thresholds: tuple[float, ...],
    by: str | None,
    target: float,
    max_unanswered: float,
    summary: bool,
    scope: Scope,
    form: str,
) -> None:
    """Give minors passed and adults challenged by threshold.

    A minor is passed when the estimate reaches the threshold, and an adult is challenged when it does not.
    "At most" is the upper end of a 95% interval. The oldest minors are those in the last year under the
    legal age. The recommended threshold is the lowest at which `check` passes.
    """
    limits = {"legal_age": legal_age, "target": target, "max_unanswered": max_unanswered}
    safe = study.table(
        "safe_threshold", {**limits, "by": None if by == "age" and not summary else by}, **scope
    )
    result = safe
    if not summary:
        result = study.table("gate", {"legal_age": legal_age, "thresholds": thresholds, "by": by}, **scope)
    if export(result.rows, form):
        print_warnings(result)  # In a table, the recommendation's own sentence gives the warning.
        return
    print_rows(result.table, result.rows if by else result.rows.drop(columns="group"))
    if not summary:
        print_headline(safe)
        print_notes(result)
    print_notes(safe)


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


@click.command()
@click.option("--max-mae", type=options.YEARS, metavar="YEARS", help="The upper bound allowed for the MAE.")
@click.option("--threshold", type=options.YEARS, metavar="AGE", help="The gate's threshold.")
@click.option(
    "--max-minors-passed",
    type=options.SHARE,
    metavar="P",
    help="The upper bound allowed for the oldest minors, and the rate for each younger age.",
)
@max_unanswered
@options.legal_age
@options.scope
@options.study
@options.output
def check(study: Study, scope: Scope, form: str, **limits: Any) -> None:
    """Pass or fail, for pipelines: exit 1 on a broken limit.

    It also fails on too little data, unfinished work, lost photos, a provider that has memorised the
    photos, and a gate that lets no adult through.
    """
    show(study.table("check", limits, **scope), form)
