"""The `run` job: ingest, measure and ask, doing only what has no result yet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from ageaudit.db import results, work
from ageaudit.db.connection import connect, is_blank
from ageaudit.engine.errors import JobStopped
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs import dispatch, intake, versions
from ageaudit.engine.jobs.job import Job, Meter, refuse_if_held, started
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.jobs.survey import survey
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.paths import refuse_inside
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.vision.models import Setup


def run(
    study: Path,
    *,
    folder: Path | None,
    table: Path | None,
    label_options: LabelOptions,
    providers: Sequence[str],
    add: bool,
    options: JobOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    # Whatever can be refused is refused first, so that a mistyped command leaves no study behind.
    refuse_inside(study, [folder] if folder else [])
    with nullcontext() if is_blank(study) else connect(study) as db:
        refuse_if_held(db, study)
        chosen = dispatch.choose_providers(db, providers)
        setup = versions.choose_setup(db, options)
        folders = survey(db, folder, table, label_options, add=add)
    refuse_inside(study, [one.source.path for one in folders])
    with started(study, "run", dispatch.on_record(options, chosen), watcher) as job:
        while folders:  # Popped, so that a large listing is freed before the work starts.
            intake.take_in(job, folders.pop(0))
        provider_ids = _work(job, chosen, setup, options)
        for spec, provider_id in provider_ids.items():
            reason = results.first_failure(job.db, provider_id)
            if reason and not results.has_answers(job.db, provider_id):
                raise JobStopped(
                    f"`{spec.name}` failed on every photo: {reason}",
                    f"Mend that and run again, or drop it with `ageaudit providers --retire {spec.name}`.",
                )
        finish()


def _work(job: Job, chosen: list[Spec], setup: Setup, options: JobOptions) -> dict[Spec, int]:
    def tasks(specs: list[Spec], measure: bool) -> Iterator[Task]:
        by_id = {provider_ids[spec]: spec for spec in specs}
        for image, unmeasured, asks in work.remaining(job.db, list(by_id), measure=measure):
            yield Task(image, unmeasured, tuple(by_id[provider_id] for provider_id in asks))

    with dispatch.open_workers(job, setup, options) as workers:
        identified = [versions.identify(job, spec, setup, workers, options) for spec in chosen]
        # One transaction: without consent, the study is left as if the provider had not been named.
        with job.commit():
            versions.adopt_setup(job, setup, options)
            provider_ids = {version.spec: versions.register(job, version) for version in identified}
            if options.retry_failed:
                results.retry_measures(job.db)
                for provider_id in provider_ids.values():
                    results.retry_answers(job.db, provider_id)
            counts = {spec: work.count(job.db, provider_id) for spec, provider_id in provider_ids.items()}
            dispatch.require_consent(counts, options)
        if unmeasured := work.count(job.db, None):
            job.meters["measure"] = Meter(unmeasured)
        dispatch.carry_out(job, dispatch.Plan(tasks, counts, provider_ids), setup, workers, options)
    return provider_ids
