"""Asking one provider about one photo, to see that it works. Nothing is stored."""

import hashlib
from contextlib import closing
from pathlib import Path

from ageaudit.db.connection import Connection
from ageaudit.db.work import Image, Target
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs import dispatch, versioning
from ageaudit.engine.jobs.executors import Executor, Pool, crash_reason
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.jobs.tasks import Task, TaskResult, failed, known_after, perform_batch, perform_remote
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.remote.calls import Allowance, Caller
from ageaudit.engine.steps.remote.provider import RemoteProvider
from ageaudit.engine.steps.step import Provider, Result
from ageaudit.engine.steps.trial import Trial
from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, probe

TRIES = 3
"""Someone is waiting, and Azure may need three requests to find the attributes that an account may have."""


def choose(db: Connection | None, given: GivenProvider, options: JobOptions) -> Provider:
    [provider] = dispatch.choose_providers(db, [given], versioning.choose_setup(None, options))
    return provider


def try_provider(provider: Provider, photo: Path, options: JobOptions, watcher: Watcher) -> Trial:
    task = Task((Target(0, _image(photo), None),), (provider,), ({},))
    advice = None
    if isinstance(provider, RemoteProvider):
        outcome, advice = _send(provider, task, options, watcher)
    else:
        outcome = _ask_here(provider, task, options, watcher)
    if outcome.bad_image:
        raise _not_a_photo(photo, outcome.bad_image.reason)
    return _trial(provider.name, outcome.results[0][0], advice)


def _image(photo: Path) -> Image:
    try:
        with photo.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        probe(data)
    except OSError as error:
        raise _not_a_photo(photo, error.strerror) from None
    except BadImage as bad:
        raise _not_a_photo(photo, bad.reason) from None
    return Image(0, hashlib.sha256(data).hexdigest(), photo)


def _not_a_photo(photo: Path, reason: str | None) -> AuditError:
    return AuditError(f"{printable(photo)} cannot be read as a photo: {reason}.", "Name one photo's file.")


def _send(
    provider: RemoteProvider, task: Task, options: JobOptions, watcher: Watcher
) -> tuple[TaskResult, str | None]:
    """The outcome, and the advice that a job would stop with after it."""
    dispatch.require_consent({provider: 1}, options)
    allowance = Allowance(rate=options.rate, max_calls=options.max_calls, tell=watcher.note)
    with closing(Caller(provider.placement.service, allowance, tries=TRIES)) as caller:
        outcome = perform_remote(task, caller.ask)
        try:
            caller.check()
        except JobStopped as objection:
            return outcome, objection.hint
    return outcome, None


def _ask_here(provider: Provider, task: Task, options: JobOptions, watcher: Watcher) -> TaskResult:
    """As in a job, the model runs in a worker, where it may crash or hang, after the measures it needs."""
    if options.allow_upload:
        watcher.warn(f"--allow-upload changes nothing: `{provider.name}` is not a remote provider.")
    needed = tuple(registry.measures_named(provider.setup, provider.needs))
    with closing(Executor(Pool(1, options.timeout), options)) as executor:

        def perform(part: Task) -> TaskResult:
            future = executor.workers_for(part.steps[0]).submit(perform_batch, [part])
            reason = crash_reason(future.exception())
            return failed(part, reason) if reason else future.result()[0]

        known = task.known
        if needed:
            measuring = Task(task.targets, needed, known)
            measured = perform(measuring)
            if measured.bad_image:
                return measured
            known = known_after(measuring, measured)
        executor.limits.spend(provider, 1)
        return perform(Task(task.targets, (provider,), known))


def _trial(name: str, answer: Result, advice: str | None) -> Trial:
    return Trial(
        provider=name,
        outcome=answer.outcome,
        reason=answer.reason,
        estimate=answer.estimate,
        low=answer.low,
        high=answer.high,
        score=answer.score,
        decision=answer.decision,
        over=answer.over,
        seconds=answer.seconds,
        attributes=answer.attributes,
        request=answer.request,
        reply=answer.raw,
        advice=advice,
    )
