"""What `run` and `stress` share: choosing providers and workers, consent, and the lanes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from typing import Any

from ageaudit.db import steps, work
from ageaudit.db.connection import Connection
from ageaudit.engine.errors import AuditError, ConsentNeeded
from ageaudit.engine.jobs.executors import Executor, Pool
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.lanes import Lane, PoolLane, RemoteLane
from ageaudit.engine.jobs.loop import drive
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.jobs.recording import Recorder
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.remote.calls import Allowance, Caller
from ageaudit.engine.steps.remote.provider import Remote, consent_message
from ageaudit.engine.steps.step import Provider, Step
from ageaudit.engine.vision.models import Setup

ListTasks = Callable[[Sequence[Step]], Iterable[Task]]
"""Lists the work that is left for the steps of one lane."""


def choose_providers(db: Connection | None, given: Sequence[str], setup: Setup) -> list[Provider]:
    """The providers named, by spec or by their name in the study; with none named, all of the study's."""
    stored = {one.name: one.spec for one in steps.live_providers(db)} if db else {}
    named = [
        registry.stored(text, stored[text]) if text in stored else registry.parse(text)
        for text in given or stored
    ]
    chosen = [replace(provider, setup=setup) for provider in dict.fromkeys(named)]
    for provider in chosen:
        if sum(other.name == provider.name for other in chosen) > 1:
            raise AuditError(
                f"Two providers are called `{provider.name}`.", "Name them: --provider NAME=SPEC."
            )
        if not provider.runs_users_code:
            provider.fingerprint()  # Refuses one that is not installed.
    return chosen


def is_remote(step: Step) -> bool:
    return isinstance(step.placement, Remote)


def on_record(options: JobOptions, chosen: Sequence[Provider], **more: object) -> dict[str, Any]:
    """The options as the study keeps them. Consent is for one job only, so it is left out."""
    record = asdict(options) | {"models": options.models and str(options.models)}
    del record["allow_upload"]
    specs = [f"{provider.name}={provider.spec}" for provider in chosen]
    return record | {"providers": [provider.name for provider in chosen], "specs": specs, **more}


def open_executor(job: Job, setup: Setup, options: JobOptions) -> closing[Executor]:
    if options.scheduler is None:
        return closing(Pool(options.workers, options.timeout))
    from ageaudit.engine.jobs.cluster import Cluster

    return closing(Cluster(options.scheduler, options.timeout, setup, work.one_file_per_folder(job.db)))


def require_consent(uploads: Mapping[Provider, int], options: JobOptions) -> None:
    services = [
        (step.placement.service, count)
        for step, count in uploads.items()
        if isinstance(step.placement, Remote) and count
    ]
    if services and not options.allow_upload:
        raise ConsentNeeded(consent_message(services), "Nothing was sent. To agree, add --allow-upload.")


def carry_out(
    job: Job,
    due: Sequence[Step],
    list_tasks: ListTasks,
    recorder: Recorder,
    executor: Executor,
    options: JobOptions,
) -> None:
    """Run the steps that are due, each where its placement says."""
    allowance = Allowance(rate=options.rate, max_calls=options.max_calls, tell=job.note)
    pooled = [step for step in due if not is_remote(step)]
    lanes: list[Lane] = [PoolLane(list_tasks(pooled), executor)] if pooled else []
    with ExitStack() as stack:
        for step in due:
            if isinstance(step.placement, Remote):
                lane = RemoteLane(list_tasks([step]), Caller(step.placement.service, allowance), allowance)
                lanes.append(stack.enter_context(closing(lane)))
        drive(job, lanes, recorder)
