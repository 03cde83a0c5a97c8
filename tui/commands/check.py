"""The `check` command."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import (
    show,
)

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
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
def check(study: Study, scope: Scope, form: str, **limits: Any) -> None:
    """Pass or fail, for pipelines: exit 1 on a broken limit.

    It also fails on too little data, unfinished work, lost photos, a provider that has memorised the
    photos, and a gate that lets no adult through.
    """
    show(study.table("check", limits, **scope), form)
