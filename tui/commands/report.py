"""The `report` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import say

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.html")
@click.option("--criteria", type=options.PATH, metavar="FILE", help="Give the verdict on this criteria file.")
@click.option(
    "--threshold",
    type=float,
    metavar="AGE|SCORE",
    help="The gate's threshold. Default: the criteria's, else the legal age.",
)
@click.option("--annex/--no-annex", default=True, help="Keep or leave out the annex of correlations by age.")
@click.option("--file-names", is_flag=True, help="Include file names and paths.")
@click.option("--photos", is_flag=True, help="Include the faces with the largest errors.")
@options.legal_age
@options.scope
@options.study
def report(study: Study, file: Path, scope: Scope, **choices: Any) -> None:
    """Write one self-contained report to hand in.

    Its first printed page gives the verdict and has a place to sign. It holds no photo and no file name
    unless asked, and loads nothing from the network.
    """
    if click.get_current_context().get_parameter_source("legal_age") is ParameterSource.DEFAULT:
        del choices["legal_age"]  # The criteria may set another.
    say(f"Wrote {study.report(file, **choices, **scope)}.")
