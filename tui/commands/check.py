"""The `check` command."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ageaudit.engine.text import printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    LIMIT_BROKEN,
    console,
    print_headline,
    print_notes,
    print_rows,
    print_warnings,
    show,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study
    from ageaudit.engine.tables.result import TableResult


def _print_example(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from ageaudit.engine.criteria import example_text

        click.echo(example_text(), nl=False)
        context.exit()


@click.command()
@click.option("--criteria", type=options.PATH, metavar="FILE", help="The file that states every limit.")
@click.option(
    "--example",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_example,
    help="Print a commented criteria file to start from.",
)
@click.option("--max-mae", type=options.YEARS, metavar="YEARS", help="The upper bound allowed for the MAE.")
@click.option(
    "--threshold",
    type=float,
    metavar="AGE|SCORE",
    help="The gate's threshold. A provider that gives a decision needs none.",
)
@click.option(
    "--max-minors-passed",
    type=options.SHARE,
    metavar="P",
    help="The upper bound allowed for the oldest minors, and the rate for each younger age.",
)
@options.max_unanswered
@options.legal_age
@options.scope
@options.study
@options.output
def check(study: Study, criteria: Path | None, scope: Scope, form: str, **limits: Any) -> None:
    """Hold providers to limits: exit 0 only if all pass.

    Give the limits in a criteria file, or the commonest ones as flags. Nothing passes on too little data,
    unfinished work, lost photos, a provider that has memorised the photos, or a gate that lets no adult
    through.
    """
    from ageaudit.engine.criteria import read_criteria

    if criteria is None:
        show(study.table("check", limits, **scope), form)
        return
    for name in limits:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            flag = f"--{name.replace('_', '-')}"
            raise click.UsageError(f"A criteria file states every limit. Put {flag} in the file instead.")
    result = study.table("criteria", {"criteria": read_criteria(criteria)}, **scope)
    if form != "table":
        show(result, form)
        return
    with suppress(BrokenPipeError):
        _print_verdicts(result)
    if result.fails:
        sys.exit(LIMIT_BROKEN)


def _print_verdicts(result: TableResult) -> None:
    """The verdicts. Then for each provider the table, and under it in words each row that does not pass."""
    from ageaudit.engine.export import records
    from ageaudit.engine.tables.criteria import VERDICT_WORDS, what_is_limited
    from ageaudit.engine.tables.shared.titles import in_words

    out = console()
    print_headline(result)
    for _, rows in result.rows.groupby("provider", sort=False):
        out.print()
        print_rows(result.table, rows)
        for row in records(rows[rows["verdict"] != "pass"]):
            name = f" ({row['name']})" if row["name"] else ""
            out.print()
            title = f"{in_words(what_is_limited(row))}{name}: {VERDICT_WORDS[row['verdict']]}"
            out.print(printable(title), style="bold")
            out.print(printable(in_words(row["sentence"])))
    print_warnings(result)
    print_notes(result)
