"""The `stress` job: degrade a sample of the photos, and ask the providers again."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ageaudit.db import results, state, work
from ageaudit.db.connection import connect
from ageaudit.engine.analysis.stress import choose_sample
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import dispatch, versions
from ageaudit.engine.jobs.job import Job, started
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.jobs.tasks import Task, Variant
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import doses
from ageaudit.engine.vision.models import Setup


def stress(
    study: Path,
    *,
    providers: Sequence[str],
    factors: Sequence[str],
    among: pd.Index,
    sample: int,
    seed: int,
    selection: Mapping[str, object],
    options: JobOptions,
    watcher: Watcher,
) -> list[str]:
    """Return the names of the providers that were asked. `among` holds the ids of the photos to draw on."""
    wanted = doses(factors)
    with connect(study) as db:
        chosen = dispatch.choose_providers(db, providers)
        # One that gives no ages would be paid for an empty table.
        chosen = [spec for spec in chosen if not results.is_ageless(db, spec.name)]
        setup = versions.choose_setup(db, options)
        columns = ["photo", "sha256", "subject", "age_low", "age_high"]
        candidates = pd.DataFrame(map(tuple, work.stress_candidates(db)), columns=columns).set_index("photo")
        candidates = candidates[candidates.index.isin(among)]
        if not chosen:
            raise AuditError(
                "Only a live provider that gives ages can be asked again.",
                "Add one with `ageaudit run --provider`.",
            )
        if candidates.empty:
            raise AuditError("No photo has a file and a measured face.", "Start with `ageaudit run PHOTOS`.")
        if state.setup(db) != setup.record():
            raise AuditError("The model files have changed since measuring.", "Run `ageaudit run` first.")
        images = work.images(db, choose_sample(candidates, size=sample, seed=seed))
    record = dispatch.on_record(options, chosen, factors=list(factors), sample=sample, seed=seed, **selection)
    with started(study, "stress", record, watcher) as job:
        job.note(f"Asking about {counted(len(images), 'photo')}, each in {len(wanted)} versions.")
        _work(job, images, wanted, chosen, setup, options)
    return [spec.name for spec in chosen]


def _work(
    job: Job,
    images: list[work.Image],
    wanted: list[tuple[str, float]],
    chosen: list[Spec],
    setup: Setup,
    options: JobOptions,
) -> None:
    def tasks(specs: list[Spec], _local: bool = True) -> Iterator[Task]:
        for image in images:
            for variant in variants:
                if asks := tuple(spec for spec in specs if (image.id, variant.id) not in done[spec]):
                    yield Task(image, False, asks, variant)

    with dispatch.open_workers(job, setup, options) as workers:
        provider_ids = {}
        for spec in chosen:
            stored = versions.same_kind(job.db, spec.name, imported=False)
            # An experiment is set beside the provider's findings, so both must be of one version.
            if stored is None:
                raise AuditError(
                    f"`{spec.name}` has not seen the untouched photos yet.",
                    f"First: `ageaudit run --provider {spec.name}={spec.text}`.",
                )
            if change := versions.identify(job, spec, setup, workers, options).change:
                raise AuditError(f"`{spec.name}` {change}.", "Run `ageaudit run` first, to ask it afresh.")
            provider_ids[spec] = stored.id
        with job.commit():
            variants = [Variant(results.variant_id(job.db, *dose), *dose) for dose in wanted]
            if options.retry_failed:
                for provider_id in provider_ids.values():
                    results.retry_answers(job.db, provider_id)
        done = {spec: work.stressed(job.db, provider_id) for spec, provider_id in provider_ids.items()}
        counts = {spec: sum(1 for _ in tasks([spec])) for spec in chosen}
        dispatch.require_consent(counts, options)
        dispatch.carry_out(job, dispatch.Plan(tasks, counts, provider_ids), setup, workers, options)
