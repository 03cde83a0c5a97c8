"""The `gate` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    export,
    print_headline,
    print_notes,
    print_rows,
    print_warnings,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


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
@options.max_unanswered
@click.option("--summary", is_flag=True, help="Give only the lowest threshold that meets the target.")
@options.scope
@options.study
@options.output
def gate(
    study: Study,
    legal_age: int,
    thresholds: tuple[float, ...],
    by: tuple[str, ...],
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
        "safe_threshold", {**limits, "by": None if by == ("age",) and not summary else by}, **scope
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
