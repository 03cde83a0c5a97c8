"""Lanes keep a bounded number of tasks under way: one for the pool, and one for each remote provider."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Set
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs.executors import HUNG, Workers, crash_reason
from ageaudit.engine.jobs.job import RESUME
from ageaudit.engine.jobs.tasks import Task, TaskResult, failed, known_after, perform_batch, perform_remote
from ageaudit.engine.steps.remote.calls import Abandoned, Allowance, Caller

POLL_SECONDS = 0.1
"""The longest that the job waits for results before it looks at its lanes again."""
BATCH_SECONDS = 0.2
LONGEST_BATCH_SECONDS = 1.0
LARGEST_BATCH = 64
MOST_DEGRADED_AT_ONCE = 12
"""A degraded picture is held as full-size pixels until its call is answered."""

Pending = Future[list[TaskResult]]
Finished = list[tuple[Task, TaskResult]]


class Lane(ABC):
    def __init__(self, tasks: Iterable[Task], capacity: int) -> None:
        self.running: dict[Pending, list[Task]] = {}
        self._tasks = iter(tasks)
        self._capacity = capacity
        self._excluded: Set[int] = set()

    @property
    def delay(self) -> float | None:
        """For a lane that holds back work: the seconds after which to `fill` it again."""
        return None

    def fill(self, excluded: Set[int]) -> None:
        """Hand out work, skipping images that the user has excluded since it was listed."""
        self._excluded = excluded
        wanted = (task for task in self._tasks if task.image.id not in excluded)
        while len(self.running) < self._capacity and self._submit_next(wanted):
            pass

    @abstractmethod
    def collect(self, future: Pending) -> Finished:
        """The tasks that a future has finished, with their results."""

    @abstractmethod
    def halt(self) -> None:
        """Give up all work that is free to repeat. What stays in `running` must be waited for."""

    @abstractmethod
    def _submit_next(self, wanted: Iterator[Task]) -> bool:
        """Start some work, and return whether there was any."""


@dataclass(frozen=True)
class _Retry:
    """A task from a batch whose worker was lost, to be run alone."""

    task: Task
    whole: Task | None = None
    """If `task` is a single step of a larger one: that one, and the results of its steps so far."""
    so_far: TaskResult | None = None
    second_try: bool = False


def _kind(task: Task) -> tuple[str, ...]:
    return tuple(step.name for step in task.steps)


class PoolLane(Lane):
    """Measures and local models. A lost batch is taken apart until one step on one photo is to blame."""

    def __init__(self, tasks: Iterable[Task], workers: Workers) -> None:
        super().__init__(tasks, capacity=2 * workers.size)
        self._workers = workers
        self._batch_size = 1
        self._seconds: dict[tuple[str, ...], float] = {}
        """How long a task with these steps took lately."""
        self._waiting: deque[_Retry] = deque()
        self._retries: dict[Pending, _Retry] = {}

    def collect(self, future: Pending) -> Finished:
        batch, retry = self.running.pop(future), self._retries.pop(future, None)
        if future.cancelled() or isinstance(future.exception(), BrokenExecutor):
            raise JobStopped("The workers were lost.", RESUME)
        if reason := crash_reason(future.exception()):
            return self._take_apart(batch, retry or _Retry(batch[0]), reason)
        results = future.result()
        seconds = sum(result.seconds for result in results) / len(results)
        self._seconds |= {_kind(task): result.seconds for task, result in zip(batch, results, strict=True)}
        self._batch_size = max(1, min(LARGEST_BATCH, int(BATCH_SECONDS / max(seconds, 1e-6))))
        return self._go_on(retry, results[0]) if retry else list(zip(batch, results, strict=True))

    def halt(self) -> None:
        self.running.clear()

    def _take_apart(self, batch: list[Task], retry: _Retry, reason: str) -> Finished:
        if len(batch) > 1:
            self._retry_each(batch)
        elif len(retry.task.steps) > 1:
            self._queue_next_step(retry.task, TaskResult())
        elif reason != HUNG and not retry.second_try:
            # A worker can also be killed from outside, as when memory is short.
            self._waiting.append(replace(retry, second_try=True))
        else:
            return self._go_on(retry, failed(retry.task, reason))
        return []

    def _retry_each(self, batch: list[Task]) -> None:
        self._waiting.extend(map(_Retry, batch))

    def _go_on(self, retry: _Retry, result: TaskResult) -> Finished:
        """After one step of a task that was taken apart, queue the next or finish the task."""
        if retry.whole is None or retry.so_far is None:
            return [(retry.task, result)]
        if result.bad_image:
            return [(retry.whole, result)]
        so_far = replace(result, results=retry.so_far.results + result.results)
        if len(so_far.results) == len(retry.whole.steps):
            return [(retry.whole, so_far)]
        self._queue_next_step(retry.whole, so_far)
        return []

    def _queue_next_step(self, whole: Task, so_far: TaskResult) -> None:
        step = whole.steps[len(so_far.results)]
        alone = replace(whole, steps=(step,), known=known_after(whole, so_far))
        self._waiting.append(_Retry(alone, whole, so_far))

    def _next_batch(self, wanted: Iterator[Task]) -> list[Task]:
        # After many quick tasks, as many slow ones would hold back their first results for long.
        batch, seconds = [], 0.0
        for task in islice(wanted, self._batch_size):
            batch.append(task)
            seconds += self._seconds.get(_kind(task), math.inf)
            if seconds > LONGEST_BATCH_SECONDS:
                break
        return batch

    def _start(self, batch: list[Task]) -> Pending:
        return self._workers.submit(perform_batch, batch)

    def _submit_next(self, wanted: Iterator[Task]) -> bool:
        retry = self._waiting.popleft() if self._waiting else None
        batch = [retry.task] if retry else self._next_batch(wanted)
        if batch:
            future = self._start(batch)
            self.running[future] = batch
            if retry:
                self._retries[future] = retry
        return bool(batch)


class RemoteLane(Lane):
    """One service's calls, on threads of this process. A call on the wire is paid for, so it is awaited."""

    def __init__(self, tasks: Iterable[Task], caller: Caller, allowance: Allowance) -> None:
        super().__init__(tasks, capacity=caller.threads)
        self._caller = caller
        self._allowance = allowance
        self._threads = ThreadPoolExecutor(caller.threads)

    def collect(self, future: Pending) -> Finished:
        batch = self.running.pop(future)
        return (
            []
            if isinstance(future.exception(), Abandoned)
            else list(zip(batch, future.result(), strict=True))
        )

    def halt(self) -> None:
        self._allowance.stop()

    def close(self) -> None:
        self.halt()
        self._threads.shutdown(wait=False)
        self._caller.close()

    def _submit_next(self, wanted: Iterator[Task]) -> bool:
        task = next(wanted, None)
        if task is None:
            return False
        if task.variant:
            self._capacity = min(self._capacity, MOST_DEGRADED_AT_ONCE)
        send = partial(self._caller.ask, wanted=lambda: task.image.id not in self._excluded)
        self.running[self._threads.submit(lambda: [perform_remote(task, send)])] = [task]
        return True
