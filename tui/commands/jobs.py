"""The commands that run jobs: `run`, `demo` and `stop`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.tui.commands import options
from ageaudit.tui.commands.conclusion import conclude
from ageaudit.tui.commands.output import say

if TYPE_CHECKING:
    from ageaudit.engine.study import Study

STOP_WAIT_SECONDS = 60


@click.command(short_help="Ingest, measure and ask; run it again to resume.")
@click.argument("photos", type=options.PATH, required=False)
@click.option(
    "--provider",
    "providers",
    multiple=True,
    metavar="[NAME=]SPEC",
    help="aws, azure, api:FILE.toml, hf:MODEL, reference, local, py:FILE.py:FUNCTION or "
    "py:MODULE:FUNCTION. Repeatable.",
)
@options.label_tables
@click.option(
    "--appearance", is_flag=True, help="Also see glasses, facial hair, make-up and more. Remembered."
)
@click.option("--add", is_flag=True, help="Add this folder to a study of other photos.")
@click.option("--unlabelled", is_flag=True, help="Also measure photos with no age, and ask local providers.")
@options.labels
@options.job
@options.study
@options.output
def run(
    study: Study,
    photos: Path | None,
    providers: tuple[str, ...],
    labels: tuple[Path, ...],
    appearance: bool,
    add: bool,
    unlabelled: bool,
    label_options: LabelOptions,
    job: JobOptions,
    form: str,
) -> None:
    """Ingest a folder of photos, measure each face, ask the providers, and print a summary.

    Run again, it does only what is missing. A folder, labels or providers that are not named come from
    the study. With no provider at all it only measures. CSV and JSON give the table of `status`.
    """
    from ageaudit.tui.commands.progress import watching

    with watching() as watcher:
        study.run(
            photos,
            labels=labels,
            providers=providers,
            label_options=label_options,
            appearance=appearance,
            add=add,
            unlabelled=unlabelled,
            options=job,
            watcher=watcher,
        )
    conclude(study, form)


@click.command(short_help="Audit two small estimators on drawn faces.")
@click.option(
    "--db", type=options.PATH, metavar="FILE", help="The study file. Default: one in the user's cache."
)
@click.option("--print", "plain", is_flag=True, help="Print the summary, also on a terminal.")
@options.local_job
def demo(db: Path | None, plain: bool, job: JobOptions) -> None:
    """Draw a synthetic cohort and audit two small estimators on it. Nothing is downloaded.

    On a terminal it then opens the app; otherwise it prints the summary.
    """
    from ageaudit.engine.demo.audit import audit_demo
    from ageaudit.tui.commands.progress import watching

    with watching() as watcher:
        study = audit_demo(options.named_db(db), options=job, watcher=watcher)
    if options.on_terminal() and not plain:
        from ageaudit.tui.app import open_app

        open_app(study.path)
    conclude(study, "table")


@click.command()
@options.study
def stop(study: Study) -> None:
    """Stop the study's running job; `run` resumes it."""
    if not study.stop():
        say("No job is running.")
        return
    deadline = time.monotonic() + STOP_WAIT_SECONDS
    while study.jobs(1)[0].state == "running":
        if time.monotonic() > deadline:
            say("The job has been asked to stop, and is finishing its current step.")
            return
        time.sleep(0.2)
    say("The job has stopped. What it finished is stored.")
