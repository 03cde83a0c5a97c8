"""The commands that test what drives the error: `findings`, `slices`, `whatif` and `coverage`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, say, show

if TYPE_CHECKING:
    import pandas as pd

    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
@click.option(
    "--outcome",
    type=click.Choice(["absolute", "signed", "large", "no_estimate"]),
    default="absolute",
    help="The absolute error, the signed error, an error over 5 years, or getting no estimate.",
)
@click.option(
    "--margin", type=options.POSITIVE, help="The effect too small to matter: 0.5 years, or 5 points."
)
@click.option(
    "--all", "everything", is_flag=True, help="In the table, show every test, not only those found."
)
@click.option("--by-age", metavar="ATTRIBUTE", help="Give this attribute's effect in each age band instead.")
@click.option("--curved", is_flag=True, help="With --by-age, give the curved effect.")
@click.option("--paper", is_flag=True, help="Say which of the paper's strong cells survive instead.")
@options.errors
@options.scope
@options.study
@options.output
def findings(
    study: Study,
    outcome: str,
    margin: float | None,
    everything: bool,
    by_age: str | None,
    curved: bool,
    paper: bool,
    errors: str,
    scope: Scope,
    form: str,
) -> None:
    """Test what drives the error.

    Effects are adjusted for age, clustered by subject, and corrected for the many tests. Each verdict is
    found, ruled_out or unclear. CSV and JSON hold every test.
    """
    from ageaudit.engine.study import MINORS
    from ageaudit.tui.commands.summary import note_missing_ids, print_sentences

    if errors != "all" and not paper:
        raise click.UsageError("--errors goes with --paper. For large errors, use --outcome large.")
    if paper:
        show("strong_cells", study.strong_cells(errors=errors, **scope), form, empty="No cell is strong.")
    elif by_age:
        shape = "curved" if curved else "linear"
        show("effect_by_age", study.effect_by_age(by_age, outcome=outcome, shape=shape, **scope), form)
    elif not export(table := study.findings(outcome=outcome, margin=margin, **scope), form):
        _print_findings(table, everything=everything)
        note_missing_ids(study, table)
        if scope.get("ages") is None:
            # Effects on minors and on adults can cancel out.
            minors = study.findings(outcome=outcome, margin=margin, **scope | {"ages": MINORS})
            if minors["leads"].any() and not minors["n"].equals(table["n"]):
                console().print(f"\nAmong minors alone (--ages {MINORS})", style="bold", end="")
                print_sentences(minors[minors["leads"]], named=table["provider"].nunique() > 1)
        if outcome == "absolute" and study.accuracy(**scope)["no_estimate"].any():
            # Photos with no estimate have no error, so the tests above cannot see whom a provider declines.
            declined = study.findings(outcome="no_estimate", **scope)
            if declined["leads"].any():
                console().print("\nPhotos that get no estimate (--outcome no_estimate)", style="bold", end="")
                print_sentences(declined[declined["leads"]], named=table["provider"].nunique() > 1)
        found = set(table.loc[table["verdict"] == "found", "attribute"])
        tests = " ".join(
            f"--factor {name}" for name, factor in FACTORS.items() if found & set(factor.attributes)
        )
        cause = f"`ageaudit stress {tests}` tests for cause." if tests else "No stress factor matches them."
        if found:
            say(f"These are associations. {cause}", "dim")
        if not everything:
            say("--all shows every test.", "dim")


def _print_findings(table: pd.DataFrame, *, everything: bool) -> None:
    from ageaudit.tui.commands.summary import print_sentences

    nothing = "Nothing was found." if len(table) else "There is nothing to test: no attribute varies."
    if len(table) and table["p"].isna().all():
        nothing = table["sentence"].iloc[0]
    show("findings", table if everything else table[table["verdict"] == "found"], empty=nothing)
    print_sentences(table[table["leads"]], named=table["provider"].nunique() > 1)
    for provider, tests in table.groupby("provider", sort=False):
        if tests["p"].notna().any():
            verdicts = ", ".join(f"{n:,} {verdict}" for verdict, n in tests["verdict"].value_counts().items())
            say(f"{provider}: {verdicts}. Effects are in {tests['unit'].iloc[0]}.", "dim")


@click.command()
@click.option("--limit", type=options.COUNT, default=10, show_default=True, help="Slices for each provider.")
@options.seed
@options.scope
@options.study
@options.output
def slices(study: Study, limit: int, seed: int, scope: Scope, form: str) -> None:
    """Find the worst combinations of conditions.

    Slices of up to three conditions are discovered on some subjects, and reported on the others.
    """
    from ageaudit.tui.commands.summary import print_sentences

    if not export(table := study.slices(seed=seed, limit=limit, **scope), form):
        show("slices", table, empty="No slice stands out.")
        print_sentences(table[table["verdict"] == "found"])


@click.command()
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
def whatif(study: Study, reject: tuple[str, ...], seed: int, scope: Scope, form: str) -> None:
    """See what rejecting poor photos would gain and cost.

    Gives the error before and after, and the share of photos lost in each age band and skin-tone group.
    """
    from ageaudit.tui.commands.summary import print_sentences

    if not export(table := study.whatif(reject=reject, seed=seed, **scope), form):
        show("whatif", table)
        print_sentences(table)


@click.command()
@click.option("--by", default="age", metavar="age|skin_tone|ATTRIBUTE", help="The groups. Default: age.")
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
def coverage(study: Study, by: str, precision: float, scope: Scope, form: str) -> None:
    """Show thin groups, and the subjects that they need."""
    show("coverage", study.coverage(by=by, precision=precision, **scope), form)
