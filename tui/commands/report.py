"""The `report` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import say

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.html")
@click.option("--file-names", is_flag=True, help="Include file names and paths.")
@click.option("--photos", is_flag=True, help="Include the faces with the largest errors.")
@options.legal_age
@options.scope
@options.study
def report(study: Study, file: Path, scope: Scope, **choices: Any) -> None:
    """Write one self-contained page to hand in.

    It holds no photo and no file name unless asked, and loads nothing from the network.
    """
    say(f"Wrote {study.report(file, **choices, **scope)}.")
