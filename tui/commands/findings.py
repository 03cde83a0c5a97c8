"""The commands that test what drives the error: `findings`, `slices`, `whatif` and `coverage`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    console,
    print_headline,
    print_notes,
    print_rows,
    print_warnings,
    say,
    show,
    write,
)

if TYPE_CHECKING:
    import pandas as pd

    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study
    from ageaudit.engine.tables.result import TableResult


_OUTCOMES = {
    "absolute": "the absolute error",
    "signed": "the signed error",
    "large": "an error over 5 years",
    "passed": "a minor passing as an adult",
    "no_estimate": "getting no estimate",
}
_HARMS = [name for name in _OUTCOMES if name != "signed"]


def _outcome_option(names: Sequence[str]) -> options.Decorator:
    meanings = [_OUTCOMES[name] for name in names]
    return click.option(
        "--outcome",
        type=click.Choice(names),
        help=f"What to test: {', '.join(meanings[:-1])}, or {meanings[-1]}. Default: absolute, or passed if "
        "there is a threshold or the provider gives no ages.",
    )


_threshold_option = click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="The estimate or score from which a minor passes. Default: the legal age, or a score's equal-error "
    "point.",
)


@click.command()
@_outcome_option(list(_OUTCOMES))
@_threshold_option
@options.legal_age
@click.option(
    "--only",
    multiple=True,
    metavar="ATTRIBUTE",
    help="Test just this attribute, chosen in advance, which gives more power. Repeatable.",
)
@click.option(
    "--margin", type=options.POSITIVE, help="The effect too small to matter: 0.5 years, or 5 points."
)
@click.option("--all", "everything", is_flag=True, help="Show every test, not only those found.")
@click.option("--by-age", metavar="ATTRIBUTE", help="Give this attribute's effect in each age band instead.")
@click.option("--curved", is_flag=True, help="With --by-age, give the curved effect.")
@click.option("--paper", is_flag=True, help="Say which of the paper's strong cells survive instead.")
@options.errors
@options.scope
@options.study
@options.output
def findings(
    study: Study,
    outcome: str | None,
    threshold: float | None,
    legal_age: int,
    only: tuple[str, ...],
    margin: float | None,
    everything: bool,
    by_age: str | None,
    curved: bool,
    paper: bool,
    errors: str,
    scope: Scope,
    form: str,
) -> None:
    """Test what drives the error, or which minors pass.

    Effects are adjusted for age, clustered by subject, and corrected for the many tests. Each verdict is
    found, ruled_out or unclear. CSV and JSON hold every test, and Markdown and LaTeX the distinct findings.
    """
    from ageaudit.engine.tables.documents import written

    if errors != "all" and not paper:
        raise click.UsageError("--errors goes with --paper. For large errors, use --outcome large.")
    if only and (paper or by_age):
        raise click.UsageError("--only does not go with --paper or --by-age.")
    if paper and (outcome == "passed" or threshold is not None):
        raise click.UsageError("--paper is about the absolute error, and not about who passes.")
    tested: dict[str, Any] = {"outcome": outcome, "threshold": threshold, "legal_age": legal_age}
    if paper:
        cells = study.table("strong_cells", {"errors": errors}, **scope)
        if everything or form != "table" or cells.rows.empty:
            show(cells, form)
        else:
            _print_survivors(cells)
    elif by_age:
        how = tested | {"attribute": by_age, "shape": "curved" if curved else "linear"}
        show(study.table("effect_by_age", how, **scope), form)
    else:
        how = tested | {"margin": margin, "only": only}
        result = study.table("findings", how, **scope)
        # Whoever names attributes wants each one's result.
        everything = everything or bool(only)
        if form == "table":
            leads = result.rows[result.rows["leads"].astype(bool)]
            _print_found(leads, "What was found", named=result.rows["provider"].nunique() > 1)
            _print_hidden_findings(study, result.rows, how, scope)
            _print_tests(result, everything=everything)
            print_notes(result)
            _say_what_is_next(result.rows, everything=everything)
        else:
            write(written(result.table, result.rows, form, leads_only=not everything))
            for reason in result.why_empty:
                say(str(reason))
        print_warnings(result)


def _print_survivors(cells: TableResult) -> None:
    """The strong cells that hold up, and a count of the others by the reason why they fall."""
    print_headline(cells)
    survives, out = cells.rows["survives"].astype(bool), console()
    if survives.any():
        out.print()
        print_rows(cells.table, cells.rows[survives])
    for provider, fallen in cells.rows[~survives].groupby("provider", sort=False):
        out.print(f"\n{printable(provider)}: why the others fall", style="bold")
        for reason, count in fallen["reason"].value_counts().items():
            out.print(f"{count:7,}  {reason}")
    say("--all lists every cell.", "dim")
    print_warnings(cells)


def _print_found(found: pd.DataFrame, title: str, *, named: bool) -> None:
    """The rows' sentences under a title, if there are any."""
    from ageaudit.tui.commands.summary import print_sentences

    if len(found):
        console().print(title, style="bold", end="")
        print_sentences(found, named=named)
        console().print()


def _print_tests(result: TableResult, *, everything: bool) -> None:
    from ageaudit.engine.tables.findings import HOW_TO_READ

    tests = result.rows
    print_headline(result)
    nothing = "Nothing was found." if len(tests) else None
    if len(tests) and tests["p"].isna().all():
        nothing = tests["sentence"].iloc[0]
    if len(tests) or not result.why_empty:
        console().print()
        print_rows(result.table, tests if everything else tests[tests["verdict"] == "found"], empty=nothing)
        if (everything and len(tests)) or (tests["verdict"] == "found").any():
            say(HOW_TO_READ, "dim")


def _print_hidden_findings(study: Study, tests: pd.DataFrame, how: dict[str, Any], scope: Scope) -> None:
    """What the tests over all ages, and over the photos that have an answer, cannot show."""
    from ageaudit.engine.cases.minors import minor_ages

    more = {}
    # Effects on minors and on adults can cancel out. Who passes is already about minors alone.
    about_all_ages = list(tests.loc[tests["outcome"] != "passed", "provider"].unique())
    if scope.get("ages") is None and about_all_ages:
        ages = minor_ages(how["legal_age"])
        minors = study.findings(**how, **scope | {"ages": ages, "provider": about_all_ages})
        if minors["n"].sum() < tests.loc[tests["outcome"] != "passed", "n"].sum():
            more[f"Among minors alone (--ages {ages})"] = minors
    if tests["outcome"].isin(["absolute", "passed"]).any() and len(study.unanswered(limit=1, **scope)):
        more["Photos that get no estimate (--outcome no_estimate)"] = study.findings(
            outcome="no_estimate", only=how["only"], **scope
        )
    for title, found in more.items():
        _print_found(found[found["leads"].astype(bool)], title, named=tests["provider"].nunique() > 1)


def _say_what_is_next(tests: pd.DataFrame, *, everything: bool) -> None:
    found = set(tests.loc[tests["verdict"] == "found", "attribute"])
    factors = [f"--factor {name}" for name, factor in FACTORS.items() if found & set(factor.attributes)]
    if factors:
        say(f"`ageaudit stress {' '.join(factors)}` tests for cause.", "dim")
    if len(tests) and not everything:
        say("--all shows every test.", "dim")


@click.command()
@_outcome_option(_HARMS)
@_threshold_option
@options.legal_age
@click.option("--limit", type=options.COUNT, default=10, show_default=True, help="Slices for each provider.")
@options.seed
@options.scope
@options.study
@options.output
def slices(study: Study, scope: Scope, form: str, **how: Any) -> None:
    """Find the worst combinations of conditions.

    Slices of up to three conditions are discovered on some subjects, and reported on the others.
    """
    result = study.table("slices", how, **scope)
    if form == "table":
        found = result.rows[result.rows["verdict"] == "found"]
        _print_found(found, "What was found", named=result.rows["provider"].nunique() > 1)
    show(result, form)


@click.command()
@_outcome_option(_HARMS)
@_threshold_option
@options.legal_age
@click.option(
    "--reject",
    multiple=True,
    metavar="'ATTRIBUTE OP VALUE'",
    help="Reject photos that meet this. Repeatable. Default: the capture faults found.",
)
@options.seed
@options.scope
@options.study
@options.output
def whatif(study: Study, scope: Scope, form: str, **how: Any) -> None:
    """See what rejecting poor photos would gain and cost.

    Gives the error before and after, and the share of photos lost in each age band and each third of
    how light the face appears.
    """
    show(study.table("whatif", how, **scope), form)


@click.command()
@options.by
@click.option(
    "--precision",
    type=options.POSITIVE,
    default=0.5,
    show_default=True,
    help="The wanted margin of MAE, in years.",
)
@options.scope
@options.study
@options.output
def coverage(study: Study, by: tuple[str, ...], precision: float, scope: Scope, form: str) -> None:
    """Show thin groups, and the subjects that they need.

    Without --by, the groups are the years of age.
    """
    show(study.table("coverage", {"by": by or "age", "precision": precision}, **scope), form)
