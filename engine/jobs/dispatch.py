"""What `run` and `stress` share: choosing providers and workers, consent, and the lanes."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from typing import Any

from ageaudit.db import steps, work
from ageaudit.db.connection import Connection
from ageaudit.engine.errors import AuditError, ConsentNeeded
from ageaudit.engine.jobs.executors import Executor, Pool
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.lanes import Lane, RemoteLane
from ageaudit.engine.jobs.loop import drive
from ageaudit.engine.jobs.options import FunctionProvider, GivenProvider, JobOptions
from ageaudit.engine.jobs.recording import Recorder
from ageaudit.engine.jobs.relay import local_lanes
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.notebook import NotebookFunction, usual_name
from ageaudit.engine.steps.remote.calls import Allowance, Caller
from ageaudit.engine.steps.remote.provider import Remote, consent_message
from ageaudit.engine.steps.step import OwnProcess, Provider, Step
from ageaudit.engine.text import printable
from ageaudit.engine.vision.models import Setup

ListTasks = Callable[[Sequence[Step]], Iterable[Task]]
"""Lists the work that is left for the steps of one lane."""


def choose_providers(db: Connection | None, given: Sequence[GivenProvider], setup: Setup) -> list[Provider]:
    """The providers given; with none given, all of the study's that can be asked from here."""
    stored = {one.name: one.spec for one in steps.live_providers(db)} if db else {}
    for earlier in steps.providers(db) if db else []:
        if earlier.imported and earlier.name in given and earlier.name not in registry.PROVIDERS:
            raise AuditError(
                f"The answers of `{earlier.name}` were imported, so it cannot be asked again.",
                "Name a live provider, such as api:FILE.toml or py:FILE.py:FUNCTION.",
            )
    named = list(dict.fromkeys(_provider_from(one, stored) for one in given or stored))
    for provider in named:
        if sum(other.name == provider.name for other in named) > 1:
            raise AuditError(
                f"Two providers are called `{provider.name}`.",
                "Name them: --provider NAME=SPEC, or from Python, FunctionProvider(function, name=...).",
            )
        if given and provider.why_unavailable:
            raise _unavailable(provider)
    return [replace(one, setup=setup).made_ready() for one in named if not one.why_unavailable]


def _provider_from(given: GivenProvider, stored: Mapping[str, str]) -> Provider:
    if isinstance(given, str):
        return registry.stored(given, stored[given]) if given in stored else registry.parse(given)
    if not isinstance(given, FunctionProvider):
        given = FunctionProvider(given)
    if not callable(given.function):
        raise AuditError(
            f"{printable(reprlib.repr(given.function))} is not text, and not a function.",
            "Give what the command takes, such as 'py:model.py:predict', or the function itself.",
        )
    name = registry.valid_name(given.name or usual_name(given.function))
    return NotebookFunction.of(given.function, name, given.batch)


def left_out(db: Connection) -> list[AuditError]:
    """For each of the study's providers that a job leaves out when none is named: why, and what to do."""
    providers = (registry.stored(one.name, one.spec) for one in steps.live_providers(db))
    return [_unavailable(provider) for provider in providers if provider.why_unavailable]


def _unavailable(provider: Provider) -> AuditError:
    return AuditError(
        f"`{provider.name}` cannot be asked: it {provider.why_unavailable}.",
        f"Give the function itself, or take it out with `ageaudit providers --retire {provider.name}`.",
    )


def explain_options(job: Job, chosen: Sequence[Provider], options: JobOptions) -> None:
    """Say where a limit or a consent reaches beyond remote providers, and where it has nothing to act on."""
    functions = ", ".join(f"`{one.name}`" for one in chosen if one.runs_users_code)
    has_remote = any(map(is_remote, chosen))
    for flag, limit in {"--rate": options.rate, "--max-calls": options.max_calls}.items():
        if limit is not None and functions:
            job.note(f"{flag} {limit:,.10g} applies to {functions}, where each photo counts as one call.")
        elif limit is not None and not has_remote:
            job.warn(
                f"{flag} changes nothing: it limits remote providers and functions, and this job has none."
            )
    if options.allow_upload and not has_remote:
        warning = "--allow-upload changes nothing: this job has no remote provider."
        if functions:
            warning += f" Whether {functions} sends photos anywhere is up to its own code."
        job.warn(warning)
    for provider in chosen if options.scheduler else []:
        if isinstance(provider.placement, OwnProcess):
            job.note(
                f"`{provider.name}` has a process of its own, which is on this machine and not the cluster."
            )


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
        return closing(Executor(Pool(options.workers, options.timeout), options))
    from ageaudit.engine.jobs.cluster import Cluster

    cluster = Cluster(options.scheduler, options.timeout, setup, work.one_file_per_folder(job.db))
    return closing(Executor(cluster, options))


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
    more_lanes: Sequence[Lane] = (),
) -> None:
    """Run the steps that are due, each where its placement says, and any lanes of the job's own."""
    allowance = Allowance(rate=options.rate, max_calls=options.max_calls, tell=job.note)
    local = [step for step in due if not is_remote(step)]
    lanes: list[Lane] = local_lanes(local, list_tasks(local), executor, job.note) if local else []
    with ExitStack() as stack:
        for step in due:
            if isinstance(step.placement, Remote):
                caller = Caller(step.placement.service, allowance, work.latest_answer(job.db, step.name))
                lane = RemoteLane(list_tasks([step]), caller, allowance)
                lanes.append(stack.enter_context(closing(lane)))
        drive(job, [*more_lanes, *lanes], recorder)
