"""Slow work, kept off the thread that answers keys."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

from textual.app import App

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import described
from ageaudit.tui.app.wording import in_app_words

P = ParamSpec("P")
T = TypeVar("T")


async def run_in_thread(work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """Run on a daemon thread. Textual's thread workers and thread pools would delay quitting."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(*args, **options))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def run_in_background(app: App[T], work: Awaitable[object]) -> None:
    """Start the work without waiting for it. If it fails, show the error and keep the app open."""

    async def guarded() -> None:
        try:
            await work
        except Exception as error:
            app.notify(error_message(error), severity="error", markup=False, timeout=10)

    app.run_worker(guarded())


def error_message(error: Exception) -> str:
    """The error as one line for the user."""
    if isinstance(error, AuditError):
        return in_app_words(" ".join(f"{error.message} {error.hint}".split()))
    return f"Something unexpected went wrong. {described(error)}"
