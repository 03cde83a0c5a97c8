"""The commands that run jobs: `run`, `import`, `stress`, `demo` and `stop`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import export, print_rows, say

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study

STOP_WAIT_SECONDS = 60

_labels = click.option(
    "--labels",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="A table of true ages: CSV, a workbook, JSON or Parquet. Repeatable.",
)


@click.command(short_help="Ingest, measure and ask; run it again to resume.")
@click.argument("photos", type=options.PATH, required=False)
@click.option(
    "--provider",
    "providers",
    multiple=True,
    metavar="[NAME=]SPEC",
    help="aws, azure, reference, local, py:FILE.py:FUNCTION or py:MODULE:FUNCTION. Repeatable.",
)
@_labels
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
    _conclude(study, form)


@click.command("import", short_help="Add ready-made estimates or saved responses.")
@click.argument("path", type=options.PATH)
@click.option(
    "--estimate",
    "estimates",
    multiple=True,
    metavar="[NAME=]COLUMN",
    help="A column of estimates, or LOW,HIGH for two that hold a range. Repeatable.",
)
@click.option("--responses", metavar="[NAME=]aws|azure", help="PATH holds this service's saved responses.")
@_labels
@options.labels
@options.study
@options.output
def import_(
    study: Study,
    path: Path,
    estimates: tuple[str, ...],
    responses: str | None,
    labels: tuple[Path, ...],
    label_options: LabelOptions,
    form: str,
) -> None:
    """Add a table of ready-made estimates, or a service's saved responses. No photos are needed.

    Each --estimate column becomes a provider, and its rows join the study's photos by path. Saved responses
    are JSON files named after the photos, or JSON Lines. Ages come from the table, the study or --labels.
    """
    from ageaudit.tui.commands.progress import watching

    if bool(estimates) == bool(responses):
        raise click.UsageError("Give either --estimate COLUMN or --responses aws|azure.")
    with watching() as watcher:
        if responses:
            study.import_responses(
                path, service=responses, labels=labels, label_options=label_options, watcher=watcher
            )
        else:
            study.import_table(
                path, estimates=estimates, labels=labels, label_options=label_options, watcher=watcher
            )
    _conclude(study, form)


@click.command(short_help="Degrade the same photos and ask again, to show cause.")
@click.option("--factor", "factors", multiple=True, type=click.Choice(list(FACTORS)), help="Default: all.")
@click.option(
    "--sample", type=options.COUNT, default=100, show_default=True, metavar="N", help="Photos to use."
)
@click.option(
    "--summary", is_flag=True, help="Give a row for each factor: the dose tolerated, and the verdict."
)
@options.seed
@options.legal_age
@options.scope
@options.job
@options.study
@options.output
def stress(
    study: Study,
    factors: tuple[str, ...],
    sample: int,
    summary: bool,
    seed: int,
    legal_age: int,
    scope: Scope,
    job: JobOptions,
    form: str,
) -> None:
    """Apply growing doses of blur, noise and more to a sample of the photos, and ask the providers again.

    It resumes like `run`, under the same upload consent. Degraded images are never written to disk.
    """
    from ageaudit.tui.commands.progress import watching
    from ageaudit.tui.commands.summary import print_sentences

    with watching() as watcher:
        curves = study.stress(
            factors=factors,
            sample=sample,
            seed=seed,
            legal_age=legal_age,
            options=job,
            watcher=watcher,
            **scope,
        )
    scope["provider"] = curves["provider"].unique().tolist()
    tolerances = study.tolerance(legal_age=legal_age, **scope)
    tolerances = tolerances[tolerances["factor"].isin(curves["factor"])]
    name, table = ("tolerance", tolerances) if summary else ("dose_response", curves)
    if not export(table, form):
        print_rows(table_named(name)(), table)
        print_sentences(tolerances)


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
    _conclude(study, "table")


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


def _conclude(study: Study, form: str) -> None:
    from ageaudit.tui.commands.summary import print_summary

    if not export(study.status(), form):
        print_summary(study)
