"""The commands that list what a study holds: `status`, `photos`, `attributes` and `providers`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.jobs.options import JobOptions
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import MOST_ROWS, say, show, write
from ageaudit.tui.commands.trial import show_trial

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Selection
    from ageaudit.engine.study import Study


@click.command()
@click.option("--left-out", is_flag=True, help="List the photos that some stage left out, with reasons.")
@options.study
@options.output
def status(study: Study, left_out: bool, form: str) -> None:
    """Account for every file, by stage and outcome."""
    if left_out:
        show(study.table("outcomes"), form)
        return
    show(study.table("status"), form)
    for job in study.jobs(1):
        if job.state != "done":
            say(f"The latest job ({job.kind}, {job.owner}, started {job.started} UTC): {job.state}.")
            if job.message:
                say(" ".join(job.message.splitlines()))


@click.command()
@click.option("--provider", metavar="NAME", help="Whose errors --where refers to.")
@options.selection
@options.study
@options.output
def photos(study: Study, provider: str | None, selection: Selection, form: str) -> None:
    """Give one row for each file.

    CSV and JSON add its hash and every attribute. An estimate shows only where it enters the analyses.
    """
    from ageaudit.engine.export import WRITERS

    if form in WRITERS:  # In parts, so that a large study need not fit in memory.
        write(WRITERS[form](study.photos_in_parts(provider=provider, **selection)))
        return
    limit = MOST_ROWS + 1 if form == "table" else None
    show(study.table("photos", {"limit": limit}, provider=provider, **selection), form)


@click.command()
@options.study
@options.output
def attributes(study: Study, form: str) -> None:
    """Give each attribute's meaning and distribution."""
    show(study.table("attributes"), form)


@click.command()
@click.option(
    "--retire", metavar="NAME", help="Take it out of runs and analyses. Its answers stay, as NAME@1."
)
@click.option(
    "--try",
    "trial",
    type=(str, options.PATH),
    metavar="SPEC PHOTO",
    help="Ask a provider about one photo, and show its reply and what was read from it. Nothing is stored.",
)
@click.option("--allow-upload", is_flag=True, help="Agree to send that photo to a remote provider.")
@options.models
@options.study
@options.output
def providers(
    study: Study,
    retire: str | None,
    trial: tuple[str, Path] | None,
    allow_upload: bool,
    models: Path | None,
    form: str,
) -> None:
    """List the providers and their versions, try one on a photo, or retire one."""
    if trial and retire:
        raise click.UsageError("Give --try or --retire, not both.")
    if allow_upload and not trial:
        raise click.UsageError("--allow-upload goes with --try.")
    if trial:
        from ageaudit.tui.commands.progress import watching

        job = JobOptions(allow_upload=allow_upload, models=models)
        with watching() as watcher:
            tried = study.try_provider(*trial, options=job, watcher=watcher)
        show_trial(tried, form)
    elif retire:
        say(f"`{retire}` is retired. Its answers stay as `{study.retire(retire)}`.")
    else:
        show(study.table("versions"), form)


@click.command()
@click.option(
    "--withdraw",
    metavar="PATH",
    help="Delete this folder or table from the study, with all that came from it.",
)
@options.study
@options.output
def sources(study: Study, withdraw: str | None, form: str) -> None:
    """List the folders and tables read, or withdraw one."""
    if withdraw:
        say(f"{study.withdraw(withdraw)} is withdrawn. Its own files were not touched.")
    else:
        show(study.table("sources"), form)
