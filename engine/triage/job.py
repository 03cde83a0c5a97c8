"""The `triage` job: list, hash, find every face and ask, all at once and only where there is no result."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ageaudit.db import photos, results, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.db.study_file import connect
from ageaudit.db.triage import case_file, work
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.ingest.folder import require_readable
from ageaudit.engine.jobs import dispatch, rereading, versioning
from ageaudit.engine.jobs.executors import Executor
from ageaudit.engine.jobs.job import Job, started
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.paths import is_readable_file, refuse_inside
from ageaudit.engine.sources import relocation
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.measures.every_face import EveryFace
from ageaudit.engine.steps.measures.face import FaceMeasures
from ageaudit.engine.steps.remote.provider import Remote
from ageaudit.engine.steps.step import DETECT, Measure, Provider, Step
from ageaudit.engine.text import printable
from ageaudit.engine.triage import audit as audits
from ageaudit.engine.triage import rule as rules
from ageaudit.engine.triage.backlog import Backlog, FaceRecorder
from ageaudit.engine.triage.intake import IntakeLane
from ageaudit.engine.triage.queue import provider_in_use
from ageaudit.engine.vision.models import Setup

Number = TypeVar("Number", int, float)

FILES_SOUGHT = 200


@dataclass(frozen=True, kw_only=True)
class Asked:
    """What the user named. Whatever is None comes from the case file."""

    folder: Path | None
    provider: GivenProvider | None
    audit: Path | None
    forget_audit: bool
    legal_age: int | None
    miss_rate: float | None


def triage(case: Path, asked: Asked, options: JobOptions, watcher: Watcher) -> None:
    # Whatever can be refused is refused first, so that a mistyped command leaves no file behind.
    rules.validate(_given(asked.legal_age, LEGAL_AGE), _given(asked.miss_rate, rules.MISS_RATE))
    with connect(case) if case_file.exists(case) else nullcontext() as db:
        folder = _choose_folder(db, case, asked.folder)
        setup = versioning.choose_setup(db, options)
        provider = _choose_provider(db, case, asked.provider, setup)
    refuse_inside(case, [folder])

    with (
        audits.opened(asked.audit, provider) if asked.audit else nullcontext() as audit,
        started(case, "triage", dispatch.on_record(options, [provider]), watcher) as job,
    ):
        source = _begin(job, folder)
        dispatch.explain_options(job, [provider], options)
        with dispatch.open_executor(job, setup, options) as executor:
            step_ids = _register(job, asked, provider, audit, executor, options)
            _work(job, source, provider, step_ids, executor, options)
        _check_ending(job.db, source, provider, step_ids[provider])


def _given(value: Number | None, otherwise: Number) -> Number:
    return otherwise if value is None else value


def _choose_folder(db: Connection | None, case: Path, given: Path | None) -> Path:
    """The folder to work on. The case's own may have moved, as when a disk is mounted somewhere else."""
    own = next(iter(relocation.located_sources(db, case)), None) if db else None
    folder = given or (own.folder if own else None)
    if folder is None:
        raise AuditError("The case has no photo folder yet.", "Name one: `ageaudit triage PHOTOS`.")
    require_readable(folder)
    if db and own and not _is_same_folder(db, own, folder):
        why = "It has none of its photos" if folder == own.folder else f"That was {printable(own.folder)}"
        raise AuditError(
            f"{printable(folder)} is not the folder of this case. {why}.",
            "Check the folder, or start another case file with --db.",
        )
    return folder


def _is_same_folder(db: Connection, own: Source, folder: Path) -> bool:
    """Whether it has some of the case's photos. Another exhibit may be mounted where the last one was."""
    known = work.photo_sizes(db)
    if known and folder != own.folder and own.folder.is_dir() and any(own.folder.iterdir()):
        return False
    sought = known[:: len(known) // FILES_SOUGHT + 1]
    paths = ((folder / os.fsdecode(path), size) for path, size in sought)
    return not known or any(is_readable_file(path) and path.stat().st_size == size for path, size in paths)


def _choose_provider(
    db: Connection | None, case: Path, given: GivenProvider | None, setup: Setup
) -> Provider:
    if given is None:
        in_use = db and provider_in_use(db)
        if not (db and in_use):
            raise AuditError("Triage needs an estimator.", "Name one, such as --provider reference.")
        moved = registry.with_moved_files(in_use.spec, relocation.mover(db, case))
        given = in_use.name if moved == in_use.spec else f"{in_use.name}={moved}"
    [provider] = dispatch.choose_providers(db, [given], setup)
    return provider


def _begin(job: Job, folder: Path) -> Source:
    db = job.db
    with job.commit():
        if not case_file.is_case_file(db):
            case_file.create(db, LEGAL_AGE, rules.MISS_RATE)
        own = next(iter(sources.listed(db, "folder")), Source(kind="folder", path=folder))
        job.note(f"Photos in {printable(folder)}.")
        return sources.save(db, replace(own, path=folder))


def _register(
    job: Job,
    asked: Asked,
    provider: Provider,
    open_audit: audits.OpenAudit | None,
    executor: Executor,
    options: JobOptions,
) -> dict[Step, int]:
    """Store the steps and the rule in one go, so that answers are never judged by another version's audit."""
    db, setup, before = job.db, provider.setup, case_file.settings(job.db)
    audit, packed = audits.read(open_audit, provider, executor, options) if open_audit else (None, None)
    keeps_audit = before.audit is not None and audit is None and not asked.forget_audit
    if not keeps_audit:  # A kept audit holds only for replies that are read as they were.
        rereading.read_again(job, [provider], options)
    version = versioning.identify(job, provider, setup, executor, options)
    if keeps_audit and before.audit:
        _require_audited_version(db, version)
        audit, packed = audits.Audit(**before.audit), case_file.audited(db)

    legal_age, miss_rate = (
        _given(asked.legal_age, before.legal_age),
        _given(asked.miss_rate, before.miss_rate),
    )
    rule = None
    if audit and packed:
        rule = rules.make_rule(audit, audits.unpack(audit, packed), legal_age, miss_rate)
    with job.commit():
        step_ids = _register_steps(job, version, options)
        settings = case_file.Settings(
            provider_id=step_ids[provider],
            legal_age=legal_age,
            miss_rate=miss_rate,
            audit=vars(audit) if audit else None,
            rule=rule.stored() if rule else None,
            listed=False,
        )
        case_file.save(db, settings, packed)
        if rule and rule.lacks:  # Said now, and not only after hours of work.
            job.warn(rule.why_nobody_is_cleared)
    return step_ids


def _register_steps(job: Job, version: versioning.Version, options: JobOptions) -> dict[Step, int]:
    provider, setup = version.provider, version.provider.setup
    search, face = EveryFace(DETECT, setup), FaceMeasures("face", setup)
    fingerprints = {
        search: search.fingerprint(),
        face: versioning.with_needs(face, {DETECT: search.fingerprint()}),
    }
    step_ids = versioning.register_measures(job, fingerprints, setup, options)
    step_ids[provider] = versioning.register_provider(job, version)
    work.drop_outdated_faces(job.db, step_ids[search])
    if options.retry_failed:
        for step, step_id in step_ids.items():
            results.retry_failures(job.db, step_id, ageless=step == provider)
    return step_ids


def _require_audited_version(db: Connection, version: versioning.Version) -> None:
    in_use, name = provider_in_use(db), version.provider.name
    change = version.change if in_use and in_use.name == name else "is another provider"
    if change:
        raise AuditError(
            f"The case's audit does not hold for `{name}`, which {change}.",
            "Name an audit of it with --audit, or rank without verdicts with --audit ''.",
        )


def _work(
    job: Job,
    source: Source,
    provider: Provider,
    step_ids: Mapping[Step, int],
    executor: Executor,
    options: JobOptions,
) -> None:
    may_ask = options.allow_upload or not dispatch.is_remote(provider)
    if isinstance(provider.placement, Remote) and not may_ask:
        service = provider.placement.service
        job.note(
            f"Nothing is sent to {service.title} {service.destination()} without --allow-upload. "
            "The faces are found first, so that they can be counted."
        )
    due = [step for step in step_ids if step != provider or may_ask]
    backlog = Backlog(job, step_ids, _helpers(provider))
    with closing(IntakeLane(source, backlog)) as intake:
        dispatch.carry_out(job, due, backlog.list_tasks, FaceRecorder(backlog), executor, options, [intake])
    if not may_ask:
        uploads = work.count_uploads(job.db, step_ids[provider], each_face=not provider.answers_each_face)
        dispatch.require_consent({provider: uploads}, options)


def _helpers(provider: Provider) -> Sequence[Measure]:
    """The measures that the provider needs, besides the face's box."""
    return registry.measures_named(provider.setup, set(provider.needs) - {DETECT})


def _check_ending(db: Connection, source: Source, provider: Provider, step_id: int) -> None:
    if not photos.count(db, source.id):
        raise AuditError(f"There are no files in {printable(source.folder)}.", "Give the folder of photos.")
    reason = results.first_failure(db, step_id)
    if reason and not results.has_answers(db, step_id):
        raise JobStopped(f"`{provider.name}` failed on every face: {reason}", "Mend it, and run this again.")
