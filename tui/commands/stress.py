"""The `stress` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ageaudit.engine.cases.selection import as_list
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.commands import options
from ageaudit.tui.commands.output import console, export, print_notes, print_rows

if TYPE_CHECKING:
    from ageaudit.engine.cases.selection import Scope
    from ageaudit.engine.study import Study


@click.command(short_help="Degrade the same photos and ask again, to show cause.")
@click.option("--factor", "factors", multiple=True, type=click.Choice(list(FACTORS)), help="Default: all.")
@click.option(
    "--sample", type=options.COUNT, default=100, show_default=True, metavar="N", help="Photos to use."
)
@click.option(
    "--summary", is_flag=True, help="Give a row for each factor: the dose tolerated, and the verdict."
)
@click.option("--threshold", type=float, help="What counts as a pass. Default: the legal age.")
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
    threshold: float | None,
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

    if threshold is not None:  # Said before any call is paid for.
        _check_threshold(study, threshold, scope)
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
    judged = {"legal_age": legal_age, "threshold": threshold}
    doses, tolerances = (
        study.table("dose_response", judged, **scope),
        study.table("tolerance", judged, **scope).rows,
    )
    curves = doses.rows[doses.rows["factor"].isin(curves["factor"])]
    tolerances = tolerances[tolerances["factor"].isin(curves["factor"])]
    name, table = ("tolerance", tolerances) if summary else ("dose_response", curves)
    if not export(table, form, name):
        console().print("What each factor does", style="bold", end="")
        print_sentences(tolerances)
        console().print()
        print_rows(table_named(name)(), table)
        print_notes(doses)


def _check_threshold(study: Study, threshold: float, scope: Scope) -> None:
    """A decision keeps its own threshold. Ages and scores cannot share one."""
    named = as_list(scope.get("provider")) or list(study.specs())
    scales = {scale.gives: scale for scale in map(study.scale, set(named) & set(study.specs()))}
    scales.pop("decision", None)
    if len(scales) > 1:
        raise click.UsageError("One --threshold cannot fit both ages and scores. Name one with --provider.")
    for scale in scales.values():
        scale.threshold(threshold)
