"""The commands around an audit: `exclude` and `report`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.text import counted
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import say, show

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command()
@click.argument("file", required=False)
@click.option("--reason", metavar="TEXT", help="Why, for the record.")
@click.option("--undo", is_flag=True, help="Count the photo again.")
@click.option("--lost", is_flag=True, help="Exclude every labelled photo that is missing or unreadable.")
@options.study
@options.output
def exclude(study: Study, file: str | None, reason: str | None, undo: bool, lost: bool, form: str) -> None:
    """Leave a photo out of every analysis and upload.

    This covers every copy and edited version of it. With no FILE, lists the exclusions.
    """
    if lost:
        if file or undo:
            raise click.UsageError("--lost goes with --reason TEXT, and with no FILE.")
        say(f"Excluded {counted(len(study.exclude_lost(reason=reason or '')), 'photo')}.")
        return
    if (undo and reason) or (file is None and (undo or reason)):
        raise click.UsageError("Give FILE with either --reason TEXT or --undo.")
    if file is None:
        show(study.table("exclusions"), form)
    elif undo:
        say(f"{study.undo_exclusion(file)} is no longer excluded.")
    else:
        before = set(study.outcomes("ingest", "excluded")["file"])
        name = study.exclude(file, reason=reason or "")
        say(f"{name} is excluded. --undo brings it back.")
        if copies := sorted(set(study.outcomes("ingest", "excluded")["file"]) - before - {name}):
            say(f"So are its copies and other versions: {', '.join(copies)}.")
            say("--undo on an edited version counts that one alone again.")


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
