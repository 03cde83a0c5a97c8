"""The `exclude` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.engine.text import counted
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import say, show

if TYPE_CHECKING:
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
