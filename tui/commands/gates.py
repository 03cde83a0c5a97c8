"""The commands that support a decision: `gate`, `compare` and `check`."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.text import counted, printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, say, show

if TYPE_CHECKING:
    import pandas as pd

    from ageaudit.engine.cases.selection import Scope, Selection
    from ageaudit.engine.study import Study

LIMIT_BROKEN = 1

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
    from ageaudit.tui.commands.summary import note_missing_ids, print_sentences, warn_if_seen_before

    safe = study.safe_threshold(
        legal_age=legal_age,
        target=target,
        max_unanswered=max_unanswered,
        by=None if by == "age" and not summary else by,
        **scope,
    )
    if summary:
        show("safe_threshold", safe if by or form != "table" else safe.drop(columns="group"), form)
    elif not export(
        table := study.gate(legal_age=legal_age, thresholds=thresholds or None, by=by, **scope), form
    ):
        show("gate", table if by else table.drop(columns="group"))
        print_sentences(safe)
        apart = table.drop_duplicates(["provider", "group"]).groupby("provider", sort=False)
        for provider, counts in apart[["no_estimate", "minors_no_estimate", "straddling"]].sum().iterrows():
            if counts.any():
                say(
                    f"{provider}: counted apart are {counts['no_estimate']:,} with no estimate "
                    f"({counts['minors_no_estimate']:,} of them minors), and "
                    f"{counts['straddling']:,} whose age range straddles {legal_age}.",
                    "dim",
                )
        note_missing_ids(study, table)
    if form == "table":
        _say_what_is_left_out(safe)
    else:
        warn_if_seen_before(safe)  # In a table, the recommendation's own sentence says it.


def _say_what_is_left_out(safe: pd.DataFrame) -> None:
    for row in safe.head(1).to_dict("records"):
        if isinstance(row["filters"], str):
            say(f"This covers only photos with {row['filters']}.", "dim")
        if row["excluded"]:
            say(f"It leaves out {counted(row['excluded'], 'excluded photo')}.", "dim")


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
    from ageaudit.tui.commands.summary import warn_if_seen_before

    table = study.compare(a, b, by=by, legal_age=legal_age, **selection)
    if form == "table":
        console().print(printable(f"A is {a}, and B is {b}."), style="bold")
    if not gates:
        show("compare", table, form)
    if gates or (form == "table" and not by):
        if not gates:
            console().print()
        show("compare_gates", study.compare_gates(a, b, legal_age=legal_age, **selection), form)
        say("These rates are interpolated between thresholds. `ageaudit gate` gives each one's own.", "dim")
    warn_if_seen_before(table, name="a", flag="seen_before_a")
    warn_if_seen_before(table, name="b", flag="seen_before_b")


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
    table = study.check(**limits, **scope)
    with suppress(BrokenPipeError):  # The verdict must stand even if nobody reads the table.
        show("check", table, form)
    if not table["passed"].all():
        sys.exit(LIMIT_BROKEN)
