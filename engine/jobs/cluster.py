"""Workers on a Dask cluster that shares the file system.

Each Dask worker runs the job's batches in a pool of its own. So a crash or a hang costs one photo there
too, and no worker carries a user's model from one job into the next.
"""

import multiprocessing
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import ageaudit
from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs.executors import Pool
from ageaudit.engine.text import described, printable
from ageaudit.engine.vision.models import MODEL_FILES, Setup, locate

T = TypeVar("T")

CONNECT_SECONDS = 15
NO_WORKERS_SECONDS = 30.0
"""How long a job waits for a lost worker to be replaced, once none is left."""
_RESUME = "Start its workers, and run the same command again to resume."

_pools: dict[str, Pool] = {}
_pools_lock = threading.Lock()


class Cluster:
    def __init__(self, address: str, timeout: float, setup: Setup, photos: Sequence[Path]) -> None:
        try:
            import distributed
        except ImportError:
            raise AuditError(
                "--scheduler needs Dask.", "Install ageaudit with its `cluster` extra."
            ) from None
        try:
            self._client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AuditError(
                f"No Dask scheduler answers at {printable(address)}: {described(error)}"
            ) from None
        self._job = uuid.uuid4().hex
        self._timeout = timeout
        lacks = self._client.run(_lacks, ageaudit.__version__, setup, photos, on_error="return")
        faults = [f"{worker} {_sentence(lack)}" for worker, lack in lacks.items() if lack]
        if faults or not lacks:
            self._client.close()
            raise AuditError(
                f"The cluster is not ready: {'; '.join(faults) or 'it has no workers'}.",
                "Each worker needs this ageaudit, and the photos and model files at the same paths.",
            )
        self.size = sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._client.status != "running":
            raise JobStopped("The cluster's scheduler was lost.", _RESUME)
        # Dask's own future waits for ever for a worker, so the job gets one that can be failed from here.
        future: Future[T] = Future()
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        submitted = self._executor.submit(_run, self._job, self._timeout, function, *arguments)
        submitted.add_done_callback(lambda done: _pass_on(done, future))
        return future

    def _watch_workers(self) -> None:
        last_seen = time.monotonic()
        while not self._closed.wait(NO_WORKERS_SECONDS / 10):
            with suppress(Exception):  # A scheduler that does not answer has no workers to offer either.
                if self._client.nthreads(callback_timeout=CONNECT_SECONDS):
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > NO_WORKERS_SECONDS:
                for future in list(self._pending):
                    with suppress(InvalidStateError):
                        future.set_exception(JobStopped("The cluster has no workers left.", _RESUME))

    def close(self) -> None:
        self._closed.set()
        with suppress(Exception):  # The scheduler may be what was lost.
            self._executor.shutdown(wait=False)
            self._client.run(_close, self._job, on_error="ignore")
        self._client.close()


def _pass_on(done: Future[T], future: Future[T]) -> None:
    with suppress(InvalidStateError):  # It has been failed already, for want of workers.
        if done.cancelled():
            future.set_exception(JobStopped("The cluster's scheduler was lost.", _RESUME))
        elif error := done.exception():
            lost = type(error).__name__ == "KilledWorker"
            future.set_exception(JobStopped("The cluster's workers keep dying.", _RESUME) if lost else error)
        else:
            future.set_result(done.result())


def _sentence(lack: object) -> str:
    return f"failed with {described(lack)}" if isinstance(lack, BaseException) else printable(lack)


def _lacks(version: str, setup: Setup, photos: Sequence[Path]) -> str | None:
    if ageaudit.__version__ != version:
        return f"has ageaudit {ageaudit.__version__}, not {version}"
    for photo in photos:
        if not photo.is_file():
            return f"cannot see {photo}"
    for model, path in zip(MODEL_FILES, (setup.yunet, setup.landmarks), strict=True):
        if path and not locate(model, path.parent):
            return f"cannot see {path}"
    return None


def _run(job: str, timeout: float, function: Callable[..., T], *arguments: Any) -> T:
    import distributed

    with _pools_lock:
        if job not in _pools:
            multiprocessing.current_process().daemon = False  # A daemon may not start processes.
            _pools[job] = Pool(distributed.get_worker().state.nthreads, timeout)
        future = _pools[job].submit(function, *arguments)
    return future.result()


def _close(job: str) -> None:
    with _pools_lock:
        if pool := _pools.pop(job, None):
            pool.close()
