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


@click.command("import", short_help="Add ready-made answers or saved responses.")
@click.argument("path", type=options.PATH)
@click.option(
    "--estimate",
    "estimates",
    multiple=True,
    metavar="[NAME=]COLUMN",
    help="A column of estimates, or LOW,HIGH for two that hold a range. Repeatable.",
)
@click.option(
    "--decision",
    "decisions",
    multiple=True,
    metavar="[NAME=]COLUMN",
    help="A column of yes or no, where yes means old enough. Repeatable.",
)
@click.option(
    "--score",
    "scores",
    multiple=True,
    metavar="[NAME=]COLUMN",
    help="A column of scores, where higher means older. Repeatable.",
)
@click.option(
    "--over", type=options.YEARS, metavar="AGE", help="The age that decisions and scores are about."
)
@click.option("--reversed", "reverse", is_flag=True, help="A yes or a higher score means younger.")
@click.option("--responses", metavar="[NAME=]aws|azure", help="PATH holds this service's saved responses.")
@options.label_tables
@options.labels
@options.study
@options.output
def import_(
    study: Study,
    path: Path,
    estimates: tuple[str, ...],
    decisions: tuple[str, ...],
    scores: tuple[str, ...],
    over: float | None,
    reverse: bool,
    responses: str | None,
    labels: tuple[Path, ...],
    label_options: LabelOptions,
    form: str,
) -> None:
    """Add a table of ready-made answers, or a service's saved responses. No photos are needed.

    Each named column becomes a provider, and its rows join the study's photos by path. Saved responses
    are JSON files named after the photos, or JSON Lines. Ages come from the table, the study or --labels.
    """
    from ageaudit.tui.commands.progress import watching

    if bool(estimates or decisions or scores or over is not None or reverse) == bool(responses):
        raise click.UsageError(
            "Give either --estimate, --decision or --score, or else --responses aws|azure."
        )
    with watching() as watcher:
        if responses:
            study.import_responses(
                path, service=responses, labels=labels, label_options=label_options, watcher=watcher
            )
        else:
            study.import_table(
                path,
                estimates=estimates,
                decisions=decisions,
                scores=scores,
                over=over,
                reverse=reverse,
                labels=labels,
                label_options=label_options,
                watcher=watcher,
            )
    conclude(study, form)
