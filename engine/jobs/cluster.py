"""Workers on a Dask cluster that shares the file system.

Each Dask worker runs the job's batches in a pool of its own. So a crash or a hang costs one photo there
too, and no worker carries a user's model from one job into the next.
"""

import multiprocessing
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.jobs.pool import Pool
from ageaudit.engine.text import described, printable
from ageaudit.engine.vision.models import MODEL_FILES, Setup, locate

T = TypeVar("T")

CONNECT_SECONDS = 15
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
        lacks = self._client.run(_lacks, metadata.version("ageaudit"), setup, photos, on_error="return")
        faults = [f"{worker} {_sentence(lack)}" for worker, lack in lacks.items() if lack]
        if faults or not lacks:
            self._client.close()
            raise AuditError(
                f"The cluster is not ready: {'; '.join(faults) or 'it has no workers'}.",
                "Each worker needs this ageaudit, and the photos and model files at the same paths.",
            )
        self.size = sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._client.status != "running":
            raise JobStopped("The cluster's scheduler was lost.", "Run the same command again to resume.")
        future: Future[T] = self._executor.submit(_run, self._job, self._timeout, function, *arguments)
        return future

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be what was lost.
            self._executor.shutdown(wait=False)
            self._client.run(_close, self._job, on_error="ignore")
        self._client.close()


def _sentence(lack: object) -> str:
    return f"failed with {described(lack)}" if isinstance(lack, BaseException) else printable(lack)


def _lacks(version: str, setup: Setup, photos: Sequence[Path]) -> str | None:
    if metadata.version("ageaudit") != version:
        return f"has ageaudit {metadata.version('ageaudit')}, not {version}"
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
