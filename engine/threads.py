"""Sharing array work between two threads. NumPy and pandas release Python's lock while they compute."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = 2
"""More would each need their own working arrays, and mostly wait for memory."""
FEWEST_ROWS = 50_000
"""With shorter arrays, threads lose more by taking turns at Python's lock than they gain."""


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on two threads. Only a few items are taken ahead of the results."""
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def each_column(work: Callable[[Item], Result], names: Iterable[Item], rows: int) -> Iterator[Result]:
    """Like `map`, on two threads if the columns have enough rows to gain by it."""
    return side_by_side(work, names) if rows >= FEWEST_ROWS else map(work, names)


class _OneBlasThread:
    """The limit is the whole process's, so it is lifted only when the last thread that needs it is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


one_blas_thread = _OneBlasThread()
"""On a busy server BLAS's own threads wait for each other, which makes a table several times slower."""
