"""The job loop: hand out work, take in results, and commit them twice a second."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager

from ageaudit.db import counters, exclusions, files, results, state
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs.job import COMMIT_SECONDS, Job
from ageaudit.engine.jobs.lanes import Lane
from ageaudit.engine.jobs.tasks import Failure, Result
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.vision.measurement import Measurement


def drive(job: Job, lanes: Sequence[Lane], provider_ids: Mapping[Spec, int]) -> None:
    """Run until the work is done or something stops it. Every result that arrived is stored either way."""
    landed: list[Result] = []
    stop: BaseException | None = None
    edits, excluded = -1, set[int]()
    committed = 0.0
    with _deferred_interrupt() as interrupted:
        while True:
            try:
                if stop is None:
                    if interrupted.is_set():
                        raise KeyboardInterrupt
                    job.check_stop()
                    if edits != (edits := state.revision(job.db).edits):
                        excluded = exclusions.image_ids(job.db)
                    for lane in lanes:
                        lane.fill(excluded)
                flying = {future: lane for lane in lanes for future in lane.flying}
                if not flying:
                    break
                for future in wait(flying, timeout=0.1, return_when=FIRST_COMPLETED).done:
                    landed += flying[future].land(future)
            except (AuditError, KeyboardInterrupt) as error:
                if stop and isinstance(error, KeyboardInterrupt):
                    break
                stop = stop or error
                for lane in lanes:
                    lane.halt()
            if time.monotonic() - committed >= COMMIT_SECONDS:
                _store(job, landed, provider_ids)
                landed, committed = [], time.monotonic()
        _store(job, landed, provider_ids)
    if stop or interrupted.is_set():
        raise stop or KeyboardInterrupt


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C, hang-up or termination into a flag, so that it cannot cut a step in half."""
    interrupted = threading.Event()

    def handle(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # As under nohup.
                before[number] = signal.signal(number, handle)
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _store(job: Job, landed: Sequence[Result], provider_ids: Mapping[Spec, int]) -> None:
    with job.commit():
        if not landed:
            return
        with counters.keeping(job.db, "image_id", list({result.task.image.id for result in landed})):
            for result in landed:
                _store_one(job, result, provider_ids)
        # Answers about degraded images enter no analysis that the cache holds.
        if any(result.task.variant is None or result.bad_image for result in landed):
            state.mark_changed(job.db)


def _store_one(job: Job, result: Result, provider_ids: Mapping[Spec, int]) -> None:
    task, measured = result.task, result.measured
    if result.bad_image:
        files.record_fault(job.db, task.image.id, result.bad_image.outcome, result.bad_image.reason)
    if result.file_changed:
        files.distrust(job.db, task.image.id)
    if isinstance(measured, Measurement):
        results.save_measure(job.db, task.image.id, **vars(measured))
    elif isinstance(measured, Failure):
        results.save_measure(job.db, task.image.id, outcome="failed", **vars(measured))
    for spec, answer in result.answers.items():
        variant_id = task.variant.id if task.variant else 0
        results.save_answers(job.db, provider_ids[spec], "image_id", [(task.image.id, answer)], variant_id)
    for stage in ["measure"] * task.measure + [spec.name for spec in task.providers]:
        job.meters[stage].done += 1
