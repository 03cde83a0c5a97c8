"""The `stress` job: degrade a sample of the photos, and ask the providers again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from ageaudit.db import results, steps, work
from ageaudit.db.connection import Connection
from ageaudit.db.work import Target
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import dispatch, intake, planning, versioning
from ageaudit.engine.jobs.executors import Executor
from ageaudit.engine.jobs.job import Job, Meter, before_starting, started
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.jobs.recording import Recorder
from ageaudit.engine.jobs.tasks import Task, Variant
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.measures.detect import face_in
from ageaudit.engine.steps.measures.embedding import EMBEDDING
from ageaudit.engine.steps.step import DETECT, Provider, Result, Step
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import CONTROL, FACTORS, doses
from ageaudit.engine.vision.models import Setup

ChooseSample = Callable[[pd.DataFrame], Sequence[int]]
"""Picks some ids from the cases that can be stressed, given their sha256, subject, age_low and age_high."""


def stress(
    study: Path,
    *,
    providers: Sequence[GivenProvider],
    factors: Sequence[str],
    choose_sample: ChooseSample,
    record: Mapping[str, object],
    options: JobOptions,
    watcher: Watcher,
) -> list[str]:
    """Return the names of the providers that were asked. `record` holds more options for the job to keep."""
    wanted = doses(factors)
    with before_starting(study) as db:
        assert db is not None, "the caller has read the study's cases"
        setup = versioning.choose_setup(db, options)
        # One that gives no ages would be paid for an empty table.
        chosen = [one for one in dispatch.choose_providers(db, providers, setup) if not _is_ageless(db, one)]
        left_out = [] if providers else dispatch.left_out(db)
        if left_out and not chosen:
            raise left_out[0]
        if not chosen:
            raise AuditError(
                "Only a live provider that gives ages can be asked again.",
                "Add one with `ageaudit run --provider`.",
            )
        columns = ["photo", "sha256", "subject", "age_low", "age_high"]
        candidates = pd.DataFrame(work.stress_candidates(db), columns=columns).set_index("photo")
        targets = work.targets_of(db, choose_sample(candidates))
        used = {value for stored in steps.measures(db).values() for value in stored.fingerprint.values()}
        if not {setup.detector, setup.landmark_model} <= used:
            raise AuditError("The photos were measured with other model files.", "Run `ageaudit run` first.")
        no_landmarks = _without_landmarks(db, targets)
        names = dict.fromkeys(name for name, dose in wanted if (name, dose) != CONTROL)
        drawn = [name for name in names if FACTORS[name].needs_landmarks]
        if len(drawn) == len(names) and len(no_landmarks) == len(targets):
            raise AuditError(
                f"Every face in the sample is too small or in profile, "
                f"so {' and '.join(drawn)} cannot be drawn.",
                "Choose other photos, a larger --sample or another --factor.",
            )

    with started(
        study, "stress", dispatch.on_record(options, chosen, factors=list(factors), **record), watcher
    ) as job:
        dispatch.explain_options(job, chosen, options)
        for fault in left_out:
            job.warn(f"{fault.message} {fault.hint}")
        intake.cover_look_alikes(job)
        job.note(f"Asking about {counted(len(targets), 'photo')}, each in {len(wanted)} versions.")
        if drawn and no_landmarks:
            job.note(
                f"Leaving {counted(len(no_landmarks), 'photo')} out of {' and '.join(drawn)}: "
                "the face is too small or in profile."
            )
        with dispatch.open_executor(job, setup, options) as executor:
            step_ids: dict[Step, int] = {
                one: _unchanged(job, one, setup, executor, options) for one in chosen
            }
            with job.commit():
                variants = [
                    Variant(results.variant_id(job.db, *dose), *dose, setup.landmarks) for dose in wanted
                ]
                for step_id in step_ids.values() if options.retry_failed else []:
                    results.retry_failures(job.db, step_id, ageless=True)
            list_tasks = _task_lister(job.db, targets, variants, step_ids, no_landmarks, setup)
            counts = {one: sum(1 for _ in list_tasks([one])) for one in chosen}
            dispatch.require_consent(counts, options)
            due = [one for one in chosen if counts[one]]
            job.meters.update({one.name: Meter(counts[one]) for one in due})
            dispatch.carry_out(job, due, list_tasks, Recorder(job, step_ids), executor, options)
    return [one.name for one in chosen]


def _is_ageless(db: Connection, provider: Provider) -> bool:
    stored = steps.provider_named(db, provider.name)
    return stored is not None and results.is_ageless(db, stored.id)


def _unchanged(job: Job, provider: Provider, setup: Setup, executor: Executor, options: JobOptions) -> int:
    """The provider's id. An experiment is set beside its findings, so both must be of one version."""
    stored = versioning.same_kind(job.db, provider.name, imported=False)
    if stored is None:
        raise AuditError(
            f"`{provider.name}` has not seen the untouched photos yet.",
            f"First: `ageaudit run --provider {provider.name}={provider.spec}`.",
        )
    if change := versioning.identify(job, provider, setup, executor, options).change:
        raise AuditError(f"`{provider.name}` {change}.", "Run `ageaudit run` first, to ask it afresh.")
    return stored.id


def _without_landmarks(db: Connection, targets: list[Target]) -> set[Target]:
    """The targets whose face is too small for landmarks, or in profile."""
    from ageaudit.engine.vision.landmarks import why_unmeasurable

    detect = planning.needed_measures(db, [], DETECT)
    faces = {target: face_in(planning.stored_results(db, target, detect)[DETECT]) for target in targets}
    return {target for target, face in faces.items() if face is None or why_unmeasurable(face)}


def _task_lister(
    db: Connection,
    targets: list[Target],
    variants: list[Variant],
    step_ids: Mapping[Step, int],
    no_landmarks: set[Target],
    setup: Setup,
) -> dispatch.ListTasks:
    done = {step: work.stressed(db, step_id) for step, step_id in step_ids.items()}
    needed = planning.needed_measures(db, list(step_ids), DETECT)
    controls = {target: _for_control(planning.stored_results(db, target, needed)) for target in targets}

    @cache
    def with_needs(due: tuple[Step, ...], known: frozenset[str]) -> tuple[Step, ...]:
        needs = {name for step in due for name in step.needs} - known
        return *registry.measures_named(setup, needs), *due

    def list_tasks(lane: Sequence[Step]) -> Iterator[Task]:
        for target in targets:
            for variant in variants:
                # With no answer stored, the photo counts neither as unmoved nor as lost at this dose.
                if variant.needs_landmarks and target in no_landmarks:
                    continue
                if due := tuple(step for step in lane if (target.id, variant.id) not in done[step]):
                    # The face stays where it was found. All else about a degraded photo is measured afresh.
                    known = {DETECT: controls[target][DETECT]} if variant.dose else controls[target]
                    yield Task((target,), with_needs(due, frozenset(known)), (known,), variant)

    return list_tasks


def _for_control(stored: dict[str, Result]) -> dict[str, Result]:
    """The stored results that hold for the control: the face, and its vector if that saw the same pixels."""
    from ageaudit.engine.vision.appearance.encoder import is_seen_at_full_size

    box, embedding = stored[DETECT].box, stored.get(EMBEDDING)
    if box and embedding and embedding.data and is_seen_at_full_size(box):
        return {DETECT: stored[DETECT], EMBEDDING: embedding}
    return {DETECT: stored[DETECT]}
