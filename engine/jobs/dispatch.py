"""What `run` and `stress` share: choosing providers and workers, consent, and the lanes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from typing import Any

from ageaudit.db import providers, work
from ageaudit.db.connection import Connection
from ageaudit.engine.errors import AuditError, ConsentNeeded
from ageaudit.engine.jobs.job import Job, Meter
from ageaudit.engine.jobs.lanes import CloudLane, Lane, LocalLane
from ageaudit.engine.jobs.loop import drive
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.jobs.pool import Pool, Workers
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.providers import specs
from ageaudit.engine.providers.cloud.calls import Allowance, Caller
from ageaudit.engine.providers.cloud.services import consent_message
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.vision.models import Setup


@dataclass(frozen=True)
class Plan:
    tasks: Callable[[list[Spec], bool], Iterable[Task]]
    """Lists the work for some providers, and is told whether that is the local lane's."""
    counts: Mapping[Spec, int]
    provider_ids: Mapping[Spec, int]


def choose_providers(db: Connection | None, given: Sequence[str]) -> list[Spec]:
    """The providers named, by spec or by their name in the study; with none named, all of the study's."""
    stored = providers.live_specs(db) if db else {}
    chosen = [Spec(text, stored[text]) if text in stored else specs.parse(text) for text in given or stored]
    chosen = list(dict.fromkeys(chosen))
    for spec in chosen:
        if sum(other.name == spec.name for other in chosen) > 1:
            raise AuditError(f"Two providers are called `{spec.name}`.", "Name them: --provider NAME=SPEC.")
        if not spec.is_users_code:
            spec.fingerprint()
    return chosen


def on_record(options: JobOptions, chosen: Sequence[Spec], **more: object) -> dict[str, Any]:
    """The options as the study keeps them. Consent is for one job only, so it is left out."""
    record = asdict(options) | {"models": options.models and str(options.models)}
    del record["allow_upload"]
    specs = [f"{spec.name}={spec.text}" for spec in chosen]
    return record | {"providers": [spec.name for spec in chosen], "specs": specs, **more}


def open_workers(job: Job, setup: Setup, options: JobOptions) -> closing[Workers]:
    if options.scheduler is None:
        return closing(Pool(options.workers, options.timeout))
    from ageaudit.engine.jobs.cluster import Cluster

    return closing(Cluster(options.scheduler, options.timeout, setup, work.one_per_folder(job.db)))


def require_consent(counts: Mapping[Spec, int], options: JobOptions) -> None:
    uploads = [(spec.service, count) for spec, count in counts.items() if spec.service and count]
    if uploads and not options.allow_upload:
        raise ConsentNeeded(consent_message(uploads), "Nothing was sent. To agree, add --allow-upload.")


def carry_out(job: Job, plan: Plan, setup: Setup, workers: Workers, options: JobOptions) -> None:
    tasks, counts = plan.tasks, plan.counts
    due = [spec for spec, count in counts.items() if count]
    job.meters.update({spec.name: Meter(counts[spec]) for spec in due})
    allowance = Allowance(rate=options.rate, max_calls=options.max_calls, tell=job.note)
    lanes: list[Lane] = [LocalLane(tasks([spec for spec in due if not spec.service], True), setup, workers)]
    with ExitStack() as stack:
        for spec in due:
            if spec.service:
                lane = CloudLane(tasks([spec], False), setup, Caller(spec.service, allowance), allowance)
                lanes.append(stack.enter_context(closing(lane)))
        drive(job, lanes, plan.provider_ids)
