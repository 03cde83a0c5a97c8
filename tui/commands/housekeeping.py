"""The commands around an audit: `exclude`, `report` and `models`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import counted, printable
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, say, show

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study
    from ageaudit.engine.vision.models import ModelFile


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


@click.command()
@click.argument("action", type=click.Choice(["fetch", "add"]), required=False, metavar="[fetch | add")
@click.argument("files", type=options.PATH, nargs=-1, metavar="FILE...]")
@options.models
@click.option("--db", hidden=True, expose_value=False)
@options.output
def models(action: str | None, files: tuple[Path, ...], models: Path | None, form: str) -> None:
    """List, download or add the two optional model files.

    `fetch` downloads those that are absent. On a machine with no network, bring them and `add` them, or
    their folder.
    """
    import pandas as pd

    from ageaudit.engine.vision.models import MODEL_FILES, add, fetch, locate

    if (action == "add") != bool(files):
        raise click.UsageError("A FILE goes with `add`, and only with it.")
    if files:
        for given in files:
            inside = [given / model.name for model in MODEL_FILES if (given / model.name).is_file()]
            for file in inside or [given]:
                say(f"Added {add(file, models)}.")
    elif action == "fetch":
        failures = []
        for model in MODEL_FILES:
            try:
                say(f"{_present(model, models) or fetch(model, models)} is ready. Licence: {model.licence}.")
            except AuditError as error:
                failures.append(str(error))
        if failures:
            raise AuditError("\n".join(failures))
    else:
        rows = [
            (
                one.name,
                str(path) if (path := locate(one, models)) else None,
                one.purpose,
                one.licence,
                one.without,
            )
            for one in MODEL_FILES
        ]
        table = pd.DataFrame(rows, columns=["model", "path", "purpose", "licence", "without"])
        if not export(table, form):
            for name, place, purpose, licence, without in rows:
                console().print(f"{name} {purpose}", style="bold")
                state = f"Found at {printable(place)}." if place else f"Not found, so {without}."
                console().print(f"{state} Licence: {licence}.\n")


def _present(model: ModelFile, folder: Path | None) -> Path | None:
    from ageaudit.engine.vision.models import locate

    try:
        return locate(model, folder)
    except AuditError:  # A damaged copy is what fetching mends.
        return None
