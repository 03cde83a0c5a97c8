"""The job loop: hand out work, take in results, and commit them twice a second."""

import signal
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager

from ageaudit.db import exclusions, state
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs.job import COMMIT_SECONDS, Job
from ageaudit.engine.jobs.lanes import POLL_SECONDS, Finished, Lane, Pending
from ageaudit.engine.jobs.recording import Recorder


def drive(job: Job, lanes: Sequence[Lane], recorder: Recorder) -> None:
    """Run until the work is done or something stops it. Every result that arrived is stored either way."""
    finished: Finished = []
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
                running = {future: lane for lane in lanes for future in lane.running}
                delays = [lane.delay for lane in lanes if lane.delay is not None and stop is None]
                if not running and not delays:
                    if not finished:
                        break
                    # Storing these may make more work due, as finding faces does in triage.
                    recorder.store(finished)
                    finished = []
                    continue
                for future in _wait_for_any(running, min([POLL_SECONDS, *delays])):
                    collected = running[future].collect(future)
                    recorder.check_scales(collected)
                    finished += collected
            except (AuditError, KeyboardInterrupt) as error:
                if stop and isinstance(error, KeyboardInterrupt):
                    break
                stop = stop or error
                for lane in lanes:
                    lane.halt()
            if time.monotonic() - committed >= COMMIT_SECONDS:
                recorder.store(finished)
                finished, committed = [], time.monotonic()
        recorder.store(finished)
    if stop or interrupted.is_set():
        raise stop or KeyboardInterrupt


def _wait_for_any(running: Collection[Pending], seconds: float) -> set[Pending]:
    if not running:
        time.sleep(seconds)
    return wait(running, timeout=seconds, return_when=FIRST_COMPLETED).done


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
