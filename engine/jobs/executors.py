"""Worker processes on this machine. One that crashes or hangs is ended alone, and replaced."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ageaudit.engine.jobs.limits import Limits
from ageaudit.engine.jobs.options import JobOptions
from ageaudit.engine.steps.step import OwnProcess, Step

if TYPE_CHECKING:
    import pebble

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
        self.limits = Limits(options)
        self._shared = shared
        self._own: dict[Step, Pool] = {}
        self._timeout = options.timeout

    @property
    def size(self) -> int:
        return self._shared.size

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
    """Starts on first use, so a job with nothing to do starts no process, and imports no library for it."""

    def __init__(self, size: int | None, timeout: float, own: OwnProcess | None = None) -> None:
        self._size = size
        self._timeout = timeout
        self._own = own
        self._started: pebble.ProcessPool | None = None

    @cached_property
    def size(self) -> int:
        from loky import cpu_count

        return self._size or int(cpu_count())

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        self._started = self._started or self._start()
        return self._started.schedule(function, arguments, timeout=self._timeout)

    def close(self) -> None:
        if self._started:
            self._started.stop()
            self._started.join()

    def _start(self) -> pebble.ProcessPool:
        import pebble
        from loky.backend.context import LokyContext
        from loky.backend.process import LokyProcess

        # Loky's processes neither fork our threads nor run the caller's script again.
        context = LokyContext()
        context.Process = partial(LokyProcess, env=_environment(self._own))
        return pebble.ProcessPool(
            self.size, initializer=_prepare, initargs=[os.getpid(), self._own], context=context
        )


def crash_reason(error: BaseException | None) -> str | None:
    """Why the worker was lost, if that is what the error says."""
    import pebble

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
