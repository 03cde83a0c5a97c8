"""The `import` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.tui.commands import options
from ageaudit.tui.commands.conclusion import conclude

if TYPE_CHECKING:
    from ageaudit.engine.study import Study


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
@options.label_tables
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
    conclude(study, form)
