"""Worker processes on this machine. One that crashes or hangs is ended alone, and replaced."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

import pebble
from loky import cpu_count
from loky.backend import get_context

T = TypeVar("T")

HUNG = "it hung, and was ended at the --timeout"


class Executor(Protocol):
    """Where pooled steps run: processes on this machine, or a cluster."""

    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """A future that raises whatever `crash_reason` knows if the worker was lost."""
        ...

    def close(self) -> None: ...


class Pool:
    """Starts on first use, so a job with nothing to do starts no process."""

    def __init__(self, size: int | None, timeout: float) -> None:
        self.size = size or cpu_count()
        self._timeout = timeout
        # Loky's processes neither fork our threads nor run the caller's script again.
        self._pool = pebble.ProcessPool(
            self.size, initializer=_prepare, initargs=[os.getpid()], context=get_context("loky")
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


def _prepare(parent: int) -> None:
    # Before the numeric libraries load: the workers already fill the cores.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.dup2(2, 1)  # What a user's model prints must not land in our JSON.
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
