"""The `report` and `figure` commands."""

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


_threshold = click.option(
    "--threshold",
    type=float,
    metavar="AGE|SCORE",
    help="The gate's threshold. Default: the criteria's, else the legal age.",
)


def _as_given(choices: dict[str, Any]) -> dict[str, Any]:
    """Without the default legal age, since a criteria file may set another."""
    is_default = click.get_current_context().get_parameter_source("legal_age") is ParameterSource.DEFAULT
    return {**choices, "legal_age": None} if is_default else choices


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.html")
@click.option("--criteria", type=options.PATH, metavar="FILE", help="Give the verdict on this criteria file.")
@_threshold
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
    say(f"Wrote {study.report(file, **_as_given(choices), **scope)}.")


@click.command()
@click.argument("name", required=False)
@click.argument("file", type=options.PATH, required=False, metavar="[FILE.svg|png|pdf]")
@click.option("--criteria", type=options.PATH, metavar="FILE", help="Use its threshold and legal age.")
@_threshold
@click.option("--file-names", is_flag=True, help="Show labels as typed, even those that could be names.")
@options.legal_age
@options.scope
@options.study
def figure(study: Study, name: str | None, file: Path | None, scope: Scope, **choices: Any) -> None:
    """Write one of the report's figures as SVG, PNG or PDF.

    With no NAME, list the figures.
    """
    if name is None:
        for known, description in study.figures().items():
            click.echo(f"{known:24}{description}")
    elif file is None:
        raise click.UsageError("Give a figure's name and the file to write, such as: tradeoff tradeoff.pdf")
    else:
        say(f"Wrote {study.figure(name, file, **_as_given(choices), **scope)}.")
