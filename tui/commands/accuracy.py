"""The commands on how large the error is: `accuracy`, `gaps`, `correlations` and `outliers`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import print_warnings, show, write

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
@options.by
@options.per_person
@click.option("--histogram", is_flag=True, help="Give the distribution of the error instead.")
@click.option("--signed", is_flag=True, help="In the histogram, tell too young from too old.")
@options.scope
@options.study
@options.output
def accuracy(
    study: Study,
    by: tuple[str, ...],
    per_person: bool,
    histogram: bool,
    signed: bool,
    scope: Scope,
    form: str,
) -> None:
    """Give MAE and bias, overall or by group.

    Intervals are 95%, with the subject as the unit. Bias is the estimate minus the age. SD is the standard
    deviation of that error, and the median is that of its size. Groups that differ in age differ in error
    too: `gaps` compares them at the same age.
    """
    if (histogram or signed) and by:
        raise click.UsageError("A histogram has no groups. Narrow it with --ages or --where.")
    if (histogram or signed) and per_person:
        raise click.UsageError("A histogram counts photos. Leave out --per-person.")
    if histogram or signed:
        show(study.table("histogram", {"signed": signed}, **scope), form)
    else:
        show(study.table("accuracy", {"by": by, "per_person": per_person}, **scope), form)


@click.command()
@click.option(
    "--by",
    multiple=True,
    default=["skin_tone"],
    metavar="GROUPING",
    help="The groups of skin_tone (the default), source or an attribute. Repeat it to cross groups.",
)
@click.option(
    "--threshold", type=options.THRESHOLD, metavar="T", help="The gate's threshold. Default: the legal age."
)
@options.legal_age
@options.per_person
@options.scope
@options.study
@options.output
def gaps(study: Study, scope: Scope, form: str, **how: Any) -> None:
    """Compare groups at the same age, with intervals.

    It gives the gap in MAE, bias, minors passed and adults challenged. Both sides are weighted to one mix
    of ages, since a group's raw figures mostly show how old its people are.
    """
    show(study.table("gaps", how, **scope), form)


@click.command()
@options.errors
@options.split
@click.option("--method", type=click.Choice(["pearson", "spearman"]), default="pearson", help="Which r.")
@click.option(
    "--by",
    type=click.Choice(["age", "age_band"]),
    default="age",
    help="A column for each year of age, or for broad ages such as 6-12.",
)
@click.option("--summary", is_flag=True, help="Give the counts and spread of r at each age.")
@click.option("--all", "everything", is_flag=True, help="In the table, show weak correlations too.")
@options.scope
@options.study
@options.output
def correlations(study: Study, summary: bool, everything: bool, scope: Scope, form: str, **how: Any) -> None:
    """Give the paper's tables: r by attribute and age.

    Each r is between the absolute error and an attribute. Like the paper's, the table shows the mild and
    strong ones; CSV and JSON hold them all. None is corrected for the many tests: `findings` does that.
    """
    from ageaudit.engine.tables.documents import written
    from ageaudit.tui.commands.matrix import print_matrix

    if summary:
        show(study.table("correlation_summary", how, **scope), form)
        return
    result = study.table("correlations", how, **scope)
    if form == "table":
        print_matrix(result, everything=everything)
    else:
        write(written(result.table, result.rows, form, weak_cells=everything))
        print_warnings(result)


@click.command()
@click.option("--age", metavar="N", help="Only this year of age, or this range label.")
@click.option("--attribute", metavar="A", help="Rank by how much each photo pulls this attribute's r.")
@options.errors
@options.split
@click.option("--limit", type=options.COUNT, default=20, show_default=True, help="Photos for each provider.")
@options.scope
@options.study
@options.output
def outliers(study: Study, scope: Scope, form: str, **which: Any) -> None:
    """List the photos with the largest errors."""
    show(study.table("outliers", which, **scope), form)
