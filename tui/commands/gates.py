"""The `gate` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    console,
    export,
    print_headline,
    print_notes,
    print_rows,
    print_warnings,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study
    from ageaudit.engine.tables.result import TableResult


CURVE_POINTS_SHOWN = 25


@click.command()
@options.legal_age
@click.option(
    "--threshold",
    "thresholds",
    multiple=True,
    type=options.THRESHOLD,
    metavar="T",
    help="Only this age or score. Repeatable.",
)
@options.by
@options.per_person
@click.option(
    "--tries", type=options.COUNT, metavar="K", help="Give the minors who pass at least once in K photos."
)
@click.option(
    "--target",
    type=options.SHARE,
    default=0.05,
    show_default=True,
    help="The share of minors that may pass, at any one age.",
)
@options.max_unanswered
@click.option("--summary", is_flag=True, help="Give only the lowest threshold that meets the target.")
@click.option("--tradeoff", is_flag=True, help="Give the curve over all thresholds instead.")
@options.scope
@options.study
@options.output
def gate(
    study: Study,
    legal_age: int,
    thresholds: tuple[float, ...],
    by: tuple[str, ...],
    per_person: bool,
    tries: int | None,
    target: float,
    max_unanswered: float,
    summary: bool,
    tradeoff: bool,
    scope: Scope,
    form: str,
) -> None:
    """Give minors passed and adults challenged by threshold.

    A minor is passed when the estimate or score reaches the threshold, and an adult is challenged when it
    does not. A provider that gives a decision has one row. "At most" is the upper end of a 95% interval. The
    oldest minors are those in the last year under the legal age. The recommended threshold is the lowest at
    which `check` passes.
    """
    from ageaudit.engine.tables.safe_threshold import NO_THRESHOLD_BY

    how = {"legal_age": legal_age, "by": by, "per_person": per_person}
    if tradeoff:
        if summary or thresholds or tries:
            raise click.UsageError(
                "--tradeoff covers every threshold, for one try. "
                "Leave out --summary, --threshold and --tries."
            )
        points = {"points": CURVE_POINTS_SHOWN} if form not in ("csv", "json") else {}
        _show_curve(study.table("tradeoff", how | points, **scope), form)
        return

    limits = {**how, "tries": tries, "target": target, "max_unanswered": max_unanswered}
    if not summary:
        limits["by"] = [name for name in by if name not in NO_THRESHOLD_BY]
    safe = study.table("safe_threshold", limits, **scope)
    result = (
        safe if summary else study.table("gate", {**how, "thresholds": thresholds, "tries": tries}, **scope)
    )
    if export(result.rows, form, result.table):
        print_warnings(result)
        return
    print_headline(safe)
    if not summary:
        print_headline(result)
        console().print()
        print_rows(result.table, result.rows if by else result.rows.drop(columns="group"))
        print_notes(result)
    print_notes(safe)
    # A warning that is the reason for recommending no threshold has just been given in that sentence.
    print_warnings(result, already_said=" ".join(statement.text for statement in safe.headline))


def _show_curve(curve: TableResult, form: str) -> None:
    if not export(curve.rows, form, curve.table):
        print_headline(curve)
        console().print()
        print_rows(curve.table, curve.rows if curve.table.grouping else curve.rows.drop(columns="group"))
        print_notes(curve)
    print_warnings(curve)
