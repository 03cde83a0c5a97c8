"""Keeping stored results true to what made them: the measuring set-up, and each provider's version."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ageaudit.db import counters, providers, results, state, work
from ageaudit.db.connection import Connection
from ageaudit.engine.attributes import Attribute
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.jobs.pool import Workers, crash_reason
from ageaudit.engine.jobs.tasks import Task, perform_batch
from ageaudit.engine.providers.python import READ, changed_reads
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.text import counted
from ageaudit.engine.vision.catalogue import ATTRIBUTES
from ageaudit.engine.vision.models import Setup, find_setup

T = TypeVar("T")

RECHECKED_PHOTOS = 5
SAME_ESTIMATE = 1e-3
"""Years. Hardware can move the last digits of an unchanged model."""

_FALLBACKS = {"detector": ("hog", "YuNet"), "landmarks": ("mean", "the landmark model")}


@dataclass(frozen=True)
class Version:
    spec: Spec
    fingerprint: dict[str, str]
    change: str | None
    """Why the stored answers are not this version's."""


def choose_setup(db: Connection | None, options: JobOptions) -> Setup:
    """The best set-up at hand, unless it is worse than the one that the study was measured with."""
    folder = options.models or os.environ.get("AGEAUDIT_MODELS")
    setup = find_setup(Path(folder) if folder else None)
    before, now = state.setup(db) if db else {}, setup.record()
    lost = [name for part, (none, name) in _FALLBACKS.items() if now[part] == none != before.get(part, none)]
    if lost and not options.remeasure:
        raise AuditError(
            f"This study was measured with {' and '.join(lost)}, which cannot be found now.",
            "Run `ageaudit models fetch`, give --models DIR, or measure everything again with --remeasure.",
        )
    return setup


def adopt_setup(job: Job, setup: Setup, options: JobOptions) -> None:
    before, now = state.setup(job.db), setup.record()
    if before != now or options.remeasure:
        if before:
            job.note("Measuring every photo again, so that all are measured the same way.")
        state.start_measuring(job.db, now)
        declare(job.db, "", ATTRIBUTES)
        _recount(job.db)
    if absent := [name for part, (none, name) in _FALLBACKS.items() if now[part] == none]:
        job.note(f"Measuring without {' or '.join(absent)}. See `ageaudit models` for the cost.")


def identify(job: Job, spec: Spec, setup: Setup, workers: Workers, options: JobOptions) -> Version:
    """Find out whether a provider is still the one whose answers are stored."""
    stored = same_kind(job.db, spec.name, imported=False)
    fingerprint = _in_worker(workers, spec, spec.fingerprint) if spec.is_users_code else spec.fingerprint()
    if not spec.service:
        fingerprint["box"] = setup.record()["detector"]
    if stored is None:
        return Version(spec, fingerprint, None)
    differing = {
        key for key, _ in stored.fingerprint.items() ^ fingerprint.items() if not key.startswith(READ)
    }
    if differing:
        only_box = differing == {"box"}
        return Version(spec, fingerprint, "gets its box from another detector" if only_box else "has changed")
    if spec.is_users_code and not options.keep_answers:
        if changed := changed_reads(stored.fingerprint, fingerprint):
            return Version(spec, fingerprint, f"reads {', '.join(changed)}, which changed")
        sample = work.answered_sample(job.db, stored.id, RECHECKED_PHOTOS)
        for image, estimate in sample:
            [result] = _in_worker(workers, spec, perform_batch, [Task(image, False, (spec,))], setup)
            answer = result.answers.get(spec)
            if answer is None or result.file_changed:
                continue
            if answer.outcome == "failed":
                raise AuditError(
                    f"`{spec.name}` now fails on a photo that it answered before: {answer.reason}",
                    "Mend it, or skip this check with --keep-answers.",
                )
            if not _same(answer.estimate, estimate):
                return Version(spec, fingerprint, "answers stored photos differently now")
        if sample:
            job.note(f"`{spec.name}` answers {counted(len(sample), 'stored photo')} as before.")
    return Version(spec, fingerprint, None)


def register(job: Job, version: Version) -> int:
    """Store a provider, as a new version if need be, and return its id."""
    db, spec = job.db, version.spec
    stored = providers.named(db, spec.name)
    worked = stored is not None and results.has_answers(db, stored.id)
    if stored and worked and version.change:
        job.note(
            f"`{spec.name}` {version.change}. Its earlier answers stay as `{providers.retire(db, stored)}`."
        )
    provider_id = providers.save(db, spec.name, spec.text, version.fingerprint, imported=False)
    if not worked:
        results.retry_answers(db, provider_id)
    if stored is None or stored.id != provider_id:
        declare(db, f"{spec.name}.", spec.attributes)
        _recount(db)
    return provider_id


def same_kind(db: Connection, name: str, *, imported: bool) -> providers.Stored | None:
    """The stored provider of this name. Imported and live answers never share one."""
    stored = providers.named(db, name)
    if stored and stored.imported != imported:
        kind = "an imported" if stored.imported else "a live"
        raise AuditError(
            f"The study already has {kind} provider called `{name}`.",
            "Put another name in front, as in NAME=...",
        )
    return stored


def declare(db: Connection, prefix: str, attributes: Iterable[Attribute]) -> None:
    providers.declare(db, [astuple(replace(one, name=prefix + one.name)) for one in attributes])


def _recount(db: Connection) -> None:
    counters.recount(db)
    state.mark_changed(db)


def _same(new: float | None, old: float | None) -> bool:
    return new == old if new is None or old is None else math.isclose(new, old, abs_tol=SAME_ESTIMATE)


def _in_worker(workers: Workers, spec: Spec, function: Callable[..., T], *arguments: Any) -> T:
    future = workers.submit(function, *arguments)
    if reason := crash_reason(future.exception()):
        raise AuditError(f"`{spec.name}` could not be loaded and checked: {reason}.")
    return future.result()
