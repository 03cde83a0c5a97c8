"""The `run` job: ingest, measure and ask, doing only what has no result yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ageaudit.db import results, work
from ageaudit.engine.errors import JobStopped
from ageaudit.engine.ingest.labels import TableInput
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs import dispatch, intake, planning, rereading, versioning
from ageaudit.engine.jobs.executors import Executor
from ageaudit.engine.jobs.job import Job, Meter, before_starting, started
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.jobs.recording import Recorder, stage_of
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.paths import refuse_inside
from ageaudit.engine.sources.survey import survey
from ageaudit.engine.steps.step import Measure, Provider, Step
from ageaudit.engine.text import printable
from ageaudit.engine.vision.models import Setup


def run(
    study: Path,
    *,
    folder: Path | None,
    labels: Sequence[TableInput],
    label_options: LabelOptions,
    providers: Sequence[GivenProvider],
    add: bool,
    unlabelled: bool,
    optional_measures: Sequence[str],
    options: JobOptions,
    watcher: Watcher,
    finish: Callable[[], None],
) -> None:
    # Whatever can be refused is refused first, so that a mistyped command leaves no study behind.
    refuse_inside(study, [folder] if folder else [])
    with before_starting(study) as db:
        setup = versioning.choose_setup(db, options)
        chosen = dispatch.choose_providers(db, providers, setup)
        wanted = {*optional_measures, *(need for provider in chosen for need in provider.needs)}
        measures = versioning.choose_measures(db, setup, wanted)
        folders = survey(db, folder, labels, label_options, add=add, needs_ages=not unlabelled)
    refuse_inside(study, [one.source.folder for one in folders])

    record = dispatch.on_record(
        options, chosen, unlabelled=unlabelled, **dict.fromkeys(optional_measures, True)
    )
    with started(study, "run", record, watcher) as job:
        dispatch.explain_options(job, chosen, options)
        for fault in [] if providers else dispatch.left_out(job.db):
            job.warn(f"{fault.message} {fault.hint}")
        # A remembered model may lie in another copy of the project, so say which one is run.
        remembered = [
            one for one in chosen if one.runs_users_code and (not providers or one.name in providers)
        ]
        job.note(*(f"`{one.name}` is {printable(one.spec)}." for one in remembered))
        intake.take_in(job, folders)
        del folders  # A large listing is freed before the work starts.
        with dispatch.open_executor(job, setup, options) as executor:
            step_ids = _register(job, measures, chosen, setup, executor, options)
            _work(job, step_ids, executor, options, unlabelled=unlabelled)
        for provider in chosen:
            reason = results.first_failure(job.db, step_ids[provider])
            if reason and not results.has_answers(job.db, step_ids[provider]):
                raise JobStopped(
                    f"`{provider.name}` failed on every photo: {reason}",
                    f"Mend it and run again, or drop it with `ageaudit providers --retire {provider.name}`.",
                )
        finish()


def _register(
    job: Job,
    measures: Mapping[Measure, dict[str, str]],
    chosen: list[Provider],
    setup: Setup,
    executor: Executor,
    options: JobOptions,
) -> dict[Step, int]:
    """Store each step, as a new version if it has changed, and return their ids in the order of running."""
    rereading.read_again(job, chosen, options)
    versions = [versioning.identify(job, provider, setup, executor, options) for provider in chosen]
    # One transaction: without consent, the study is left as if the provider had not been named.
    with job.commit():
        step_ids = versioning.register_measures(job, measures, setup, options)
        step_ids |= {version.provider: versioning.register_provider(job, version) for version in versions}
        if options.retry_failed:
            for step, step_id in step_ids.items():
                results.retry_failures(job.db, step_id, ageless=isinstance(step, Provider))
        uploads = {
            one: planning.count_uploads(job.db, one, step_ids[one])
            for one in chosen
            if dispatch.is_remote(one)
        }
        dispatch.require_consent(uploads, options)
    return step_ids


def _work(
    job: Job, step_ids: Mapping[Step, int], executor: Executor, options: JobOptions, *, unlabelled: bool
) -> None:
    def carry_out(stages: Mapping[str, list[Step]]) -> Recorder:
        due = []
        for stage, steps in stages.items():
            also_unlabelled = unlabelled and not dispatch.is_remote(steps[0])
            if count := work.count(job.db, [step_ids[step] for step in steps], unlabelled=also_unlabelled):
                job.meters.setdefault(stage, Meter(0)).total += count
                due += steps
        recorder = Recorder(job, step_ids)
        dispatch.carry_out(job, due, list_tasks, recorder, executor, options)
        return recorder

    def list_tasks(steps: Sequence[Step]) -> Iterator[Task]:
        return planning.remaining_tasks(
            job.db, {step: step_ids[step] for step in steps}, unlabelled=unlabelled
        )

    stages: dict[str, list[Step]] = {}
    for step in step_ids:
        stages.setdefault(stage_of(step), []).append(step)
    if carry_out(stages).outdated:
        carry_out({stage: steps for stage, steps in stages.items() if not dispatch.is_remote(steps[0])})
