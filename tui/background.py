"""Slow work, kept off the thread that answers keys."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import described, printable

P = ParamSpec("P")
T = TypeVar("T")


async def off_thread(work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """Run on a daemon thread. Quitting would have to wait for one of Textual's, or of a pool."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(*args, **options))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def problem(error: Exception) -> str:
    """What to tell the user. One table that fails is no reason to close the app."""
    if isinstance(error, AuditError):
        return printable(" ".join(f"{error.message} {error.hint}".split()))
    return f"Something unexpected went wrong. {described(error)}"
