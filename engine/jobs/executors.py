"""Worker processes on this machine. One that crashes or hangs is ended alone, and replaced."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, Protocol, TypeVar

import pebble
from loky import cpu_count
from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess

from ageaudit.engine.jobs.limits import Limits
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.steps.step import OwnProcess, Step

T = TypeVar("T")

HUNG = "it hung, and was ended at the --timeout"


class Workers(Protocol):
    """Processes on this machine, or a cluster."""

    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """A future that raises whatever `crash_reason` knows if the worker was lost."""
        ...

    def close(self) -> None: ...


class Executor:
    """All of one job's workers. Work goes to the shared ones, unless its step has a process of its own."""

    def __init__(self, shared: Workers, options: JobOptions) -> None:
        self.size = shared.size
        self.limits = Limits(options)
        self._shared = shared
        self._own: dict[Step, Pool] = {}
        self._timeout = options.timeout

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._shared.submit(function, *arguments)

    def workers_for(self, step: Step) -> Workers:
        placement = step.placement
        if not isinstance(placement, OwnProcess):
            return self._shared
        if step not in self._own:
            self._own[step] = Pool(1, self._timeout, placement)
        return self._own[step]

    def close(self) -> None:
        for workers in (*self._own.values(), self._shared):
            workers.close()


class Pool:
    """Starts on first use, so a job with nothing to do starts no process."""

    def __init__(self, size: int | None, timeout: float, own: OwnProcess | None = None) -> None:
        self.size = size or cpu_count()
        self._timeout = timeout
        # Loky's processes neither fork our threads nor run the caller's script again.
        context = LokyContext()
        context.Process = partial(LokyProcess, env=_environment(own))
        self._pool = pebble.ProcessPool(
            self.size, initializer=_prepare, initargs=[os.getpid(), own], context=context
        )

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._pool.schedule(function, arguments, timeout=self._timeout)

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def crash_reason(error: BaseException | None) -> str | None:
    """Why the worker was lost, if that is what the error says."""
    if isinstance(error, TimeoutError):
        return HUNG
    if isinstance(error, pebble.ProcessExpired):
        return f"it crashed its worker (exit code {error.exitcode})"
    return None


def _environment(own: OwnProcess | None) -> dict[str, str]:
    """The variables that a worker starts with, beside this process's."""
    if own:  # It keeps its threads, but they must not spin on cores that measuring could use.
        return {"OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE")}
    # The shared workers already fill the cores.
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
    # The landmark model reads 65 MB in no order. On huge pages, measuring takes a tenth less time.
    return one_thread | {"GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")}


def _prepare(parent: int, own: OwnProcess | None) -> None:
    if own and own.start_up:
        own.start_up()
    os.dup2(2, 1)  # What a user's model prints must not land in our JSON.
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
