"""Keeping stored results true to the steps that made them. A changed step redoes itself and what needs it."""

import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ageaudit.db import descriptions, results, steps, work
from ageaudit.db.connection import Connection
from ageaudit.engine.attributes import Attribute
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import planning
from ageaudit.engine.jobs.executors import Executor, crash_reason
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.jobs.recording import BOX
from ageaudit.engine.jobs.tasks import Task, TaskResult, perform_batch
from ageaudit.engine.sources.settling import steps_changed
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.measures.described import Described
from ageaudit.engine.steps.providers import model_files
from ageaudit.engine.steps.step import DETECT, Measure, Provider, Result, Step
from ageaudit.engine.text import counted
from ageaudit.engine.vision.models import Setup, find_setup

T = TypeVar("T")

RECHECKED_PHOTOS = 5
SAME_ESTIMATE = 1e-3
"""Years. Hardware can move the last digits of an unchanged model."""
SAME_SCORE = 1e-4
"""The same for a score: a share of it or, for one below 1, this much."""


@dataclass(frozen=True)
class Version:
    provider: Provider
    fingerprint: dict[str, str]
    change: str | None = None
    """Why the stored answers are not this version's."""


def models_folder(given: str | Path | None) -> Path | None:
    folder = given or os.environ.get("AGEAUDIT_MODELS")
    return Path(folder) if folder else None


def choose_setup(db: Connection | None, options: JobOptions) -> Setup:
    """The best set-up at hand, unless it is worse than the one that the study was measured with."""
    setup = find_setup(models_folder(options.models))
    measured = (
        [step for step in steps.measures(db).values() if results.has_answers(db, step.id)] if db else []
    )
    used = {value for step in measured for value in step.fingerprint.values()}
    lost = [title for model, title in setup.absent().items() if model in used]
    if lost and not options.remeasure:
        raise AuditError(
            f"This study was measured with {' and '.join(lost)}, which cannot be found now.",
            "Run `ageaudit models fetch`, give --models DIR, or measure everything again with --remeasure.",
        )
    return setup


def choose_measures(
    db: Connection | None, setup: Setup, wanted: Collection[str]
) -> dict[Measure, dict[str, str]]:
    """The study's measures and any more that are wanted, in the order of running, with their fingerprints."""
    stored = steps.measures(db) if db else {}
    measures = registry.measures(setup, {*stored, *wanted})
    measures += [
        Described(one.name, setup, *one[1:]) for one in (descriptions.current(db).values() if db else [])
    ]
    if unknown := stored.keys() - {measure.name for measure in measures}:
        raise AuditError(
            f"The study was measured with `{min(unknown)}`, a step that this ageaudit does not know.",
            "Upgrade ageaudit to run it again.",
        )
    by_name: dict[str, dict[str, str]] = {}
    for measure in measures:
        by_name[measure.name] = with_needs(measure, by_name)
    return {measure: by_name[measure.name] for measure in measures}


def with_needs(measure: Measure, fingerprints: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """A measure's own fingerprint, with those of the measures that it needs."""
    inherited = {
        f"{need}.{key}": value for need in measure.needs for key, value in fingerprints[need].items()
    }
    return measure.fingerprint() | inherited


def register_measures(
    job: Job, measures: Mapping[Measure, dict[str, str]], setup: Setup, options: JobOptions
) -> dict[Step, int]:
    """Store the measures, dropping the results of each that has changed so that versions are never mixed."""
    db, earlier = job.db, steps.measures(job.db)
    step_ids: dict[Step, int] = {}
    changed, redone = False, []
    for measure, fingerprint in measures.items():
        stored = earlier.get(measure.name)
        step_ids[measure] = steps.save(db, "measure", measure.name, measure.name, fingerprint)
        if stored is None or stored.fingerprint != fingerprint or options.remeasure:
            if stored and results.has_answers(db, stored.id):
                redone.append(measure.name)
            results.delete_of_step(db, step_ids[measure])
            declare(db, "", measure.declared())
            changed = True
    if changed:
        steps_changed(db)
    if redone:
        job.note(f"Measuring every photo again, so that all are measured the same way: {', '.join(redone)}.")
    if absent := setup.absent():
        job.note(f"Measuring without {' or '.join(absent.values())}. See `ageaudit models` for the cost.")
    return step_ids


def identify(job: Job, provider: Provider, setup: Setup, executor: Executor, options: JobOptions) -> Version:
    """Find out whether a provider is still the one whose answers are stored."""
    stored = same_kind(job.db, provider.name, imported=False)
    if provider.loads_to_identify:
        fingerprint = _in_worker(executor, provider, provider.fingerprint)
    else:
        fingerprint = provider.fingerprint()
    job.note(*provider.remarks(fingerprint))
    if DETECT in provider.needs:
        fingerprint[BOX] = setup.detector
    if stored is None:
        return Version(provider, fingerprint)

    differing = {key for key, _ in stored.fingerprint.items() ^ fingerprint.items()}
    if essential := {key for key in differing if not model_files.is_about_files(key)}:
        return Version(
            provider,
            fingerprint,
            "gets its box from another detector" if essential == {BOX} else "has changed",
        )
    if provider.runs_users_code and options.keep_answers:
        return Version(provider, fingerprint)
    if changed := model_files.changed(stored.fingerprint, fingerprint):
        return Version(provider, fingerprint, f"depends on {', '.join(changed)}, which changed")
    if provider.runs_users_code and not _answers_as_before(job, provider, stored.id, executor):
        return Version(provider, fingerprint, "answers stored photos differently now")
    return Version(provider, fingerprint)


def _answers_as_before(job: Job, provider: Provider, step_id: int, executor: Executor) -> bool:
    """Ask again about a few photos, for a change that no file shows, such as one behind a web address."""
    sample = work.answered_sample(job.db, step_id, RECHECKED_PHOTOS)
    if len(sample) * 2 > executor.limits.calls_left:  # Else a small cap would never get beyond this check.
        sample = sample[: int(executor.limits.calls_left // 2)]
        if not sample:
            job.warn(f"--max-calls leaves no call to check that `{provider.name}` answers as it did before.")
    for target, before in sample:
        known = planning.stored_results(job.db, target, planning.needed_measures(job.db, [provider]))
        task = Task((target,), (provider,), (known | {DETECT: Result("ok", box=before.box)},))
        outcome = _ask_within_limits(executor, provider, task)
        if outcome.bad_image or outcome.file_changed:
            continue
        [[now]] = outcome.results
        if now.outcome == "failed":
            raise AuditError(
                f"`{provider.name}` now fails on a photo that it answered before: {now.reason}",
                "Mend it, or skip this check with --keep-answers.",
            )
        if not _is_same_answer(now, before):
            return False
    if sample:
        job.note(f"`{provider.name}` answers {counted(len(sample), 'stored photo')} as before.")
    return True


def register_provider(job: Job, version: Version) -> int:
    """Store a provider, as a new version if need be, and return its id."""
    db, provider = job.db, version.provider
    stored = steps.provider_named(db, provider.name)
    worked = stored is not None and results.has_answers(db, stored.id)
    if stored and worked and version.change:
        job.note(
            f"`{provider.name}` {version.change}. Its earlier answers stay as `{steps.retire(db, stored)}`."
        )
    step_id = steps.save(db, "provider", provider.name, provider.spec, version.fingerprint)
    if not worked:
        results.retry_failures(db, step_id, ageless=True)
    if stored is None or stored.id != step_id:
        declare(db, f"{provider.name}.", provider.attributes)
        steps_changed(db)
    return step_id


def same_kind(db: Connection, name: str, *, imported: bool) -> steps.StoredStep | None:
    """The stored provider of this name. Imported and live answers never share one."""
    stored = steps.provider_named(db, name)
    if stored and stored.imported != imported:
        kind = "an imported" if stored.imported else "a live"
        raise AuditError(
            f"The study already has {kind} provider called `{name}`.",
            "Put another name in front, as in NAME=...",
        )
    return stored


def declare(db: Connection, prefix: str, attributes: Iterable[Attribute]) -> None:
    steps.declare(db, [(prefix + one.name, one.kind, one.unit, one.meaning) for one in attributes])


def _is_same_answer(now: Result, before: Result) -> bool:
    ages = [(now.estimate, before.estimate)]
    if before.low is not None:  # Format 1 kept no range for a function, even for one that gave it.
        ages += [(now.low, before.low), (now.high, before.high)]
    return (
        all(_is_close(new, old, abs_tol=SAME_ESTIMATE) for new, old in ages)
        and _is_close(now.score, before.score, rel_tol=SAME_SCORE, abs_tol=SAME_SCORE)
        and (now.decision, now.over) == (before.decision, before.over)
    )


def _is_close(new: float | None, old: float | None, **tolerances: float) -> bool:
    return new == old if new is None or old is None else math.isclose(new, old, **tolerances)


def _ask_within_limits(executor: Executor, provider: Provider, task: Task) -> TaskResult:
    pacer = executor.limits.pacer(provider)
    while pacer and (delay := pacer.delay()):
        time.sleep(delay)
    executor.limits.spend(provider, 1)
    [outcome] = _in_worker(executor, provider, perform_batch, [task])
    if pacer:
        pacer.take_back(outcome.response_seconds)
    return outcome


def _in_worker(executor: Executor, provider: Provider, function: Callable[..., T], *arguments: Any) -> T:
    future = executor.workers_for(provider).submit(function, *arguments)
    if reason := crash_reason(future.exception()):
        raise AuditError(f"`{provider.name}` could not be loaded and checked: {reason}.")
    return future.result()
