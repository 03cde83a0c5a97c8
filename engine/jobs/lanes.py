"""Lanes keep a bounded number of tasks in flight: one for local work, and one for each cloud provider."""

from collections import deque
from collections.abc import Iterable, Iterator, Set
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice

from ageaudit.engine.errors import JobStopped
from ageaudit.engine.jobs.job import RESUME
from ageaudit.engine.jobs.pool import HUNG, Workers, crash_reason
from ageaudit.engine.jobs.tasks import Failure, Result, Task, failed, perform, perform_batch
from ageaudit.engine.providers.cloud.calls import Abandoned, Allowance, Caller
from ageaudit.engine.vision.measurement import Measurement
from ageaudit.engine.vision.models import Setup

BATCH_SECONDS = 0.2
LARGEST_BATCH = 64
MOST_DEGRADED_AT_ONCE = 12
"""A degraded picture is held as full-size pixels until its call is answered."""

Pending = Future[list[Result]]


class Lane:
    def __init__(self, tasks: Iterable[Task], setup: Setup, capacity: int) -> None:
        self.flying: dict[Pending, list[Task]] = {}
        self._tasks = iter(tasks)
        self._setup = setup
        self._capacity = capacity
        self._excluded: Set[int] = set()

    def fill(self, excluded: Set[int]) -> None:
        """Hand out work, skipping images that the user has excluded since it was listed."""
        self._excluded = excluded
        wanted = (task for task in self._tasks if task.image.id not in excluded)
        while len(self.flying) < self._capacity and (batch := self._next_batch(wanted)):
            self.flying[self._submit(batch)] = batch

    def land(self, future: Pending) -> list[Result]:
        """The results of a future that is done."""
        raise NotImplementedError

    def halt(self) -> None:
        """Give up all work that is free to repeat. What stays in `flying` must be waited for."""
        raise NotImplementedError

    def _next_batch(self, wanted: Iterator[Task]) -> list[Task]:
        return list(islice(wanted, 1))

    def _submit(self, batch: list[Task]) -> Pending:
        raise NotImplementedError


class LocalLane(Lane):
    """Measuring and local models. A lost batch is taken apart until one step on one photo is to blame."""

    def __init__(self, tasks: Iterable[Task], setup: Setup, workers: Workers) -> None:
        super().__init__(tasks, setup, capacity=2 * workers.size)
        self._workers = workers
        self._batch_size = 1
        self._suspects: deque[Task] = deque()
        self._awaiting_box: dict[int, list[Task]] = {}
        self._forgiven: set[Task] = set()

    def land(self, future: Pending) -> list[Result]:
        batch = self.flying.pop(future)
        if future.cancelled() or isinstance(future.exception(), BrokenExecutor):
            raise JobStopped("The workers were lost.", RESUME)
        reason = crash_reason(future.exception())
        results = self._narrow(batch, reason) if reason else future.result()
        if not reason:
            seconds = sum(result.seconds for result in results) / len(results)
            self._batch_size = max(1, min(LARGEST_BATCH, int(BATCH_SECONDS / max(seconds, 1e-6))))
        for result in results:
            box = result.measured.box if isinstance(result.measured, Measurement) else None
            for task in self._awaiting_box.pop(result.task.image.id, []):
                self._suspects.append(replace(task, image=replace(task.image, box=box)))
        return results

    def halt(self) -> None:
        self.flying.clear()

    def _narrow(self, batch: list[Task], reason: str) -> list[Result]:
        task = batch[0]
        asks = [replace(task, measure=False, providers=(spec,)) for spec in task.providers]
        if len(batch) > 1:
            self._suspects.extend(batch)
        elif task.measure and asks:
            self._awaiting_box[task.image.id] = asks
            self._suspects.append(replace(task, providers=()))
        elif len(asks) > 1:
            self._suspects.extend(asks)
        elif reason != HUNG and task not in self._forgiven:
            # A worker can also be killed from outside, as when memory is short.
            self._forgiven.add(task)
            self._suspects.append(task)
        else:
            return [failed(task, Failure(reason))]
        return []

    def _next_batch(self, wanted: Iterator[Task]) -> list[Task]:
        return [self._suspects.popleft()] if self._suspects else list(islice(wanted, self._batch_size))

    def _submit(self, batch: list[Task]) -> Pending:
        return self._workers.submit(perform_batch, batch, self._setup)


class CloudLane(Lane):
    """One service's calls, on threads of this process. A call on the wire is paid for, so it is awaited."""

    def __init__(self, tasks: Iterable[Task], setup: Setup, caller: Caller, allowance: Allowance) -> None:
        super().__init__(tasks, setup, capacity=caller.threads)
        self._caller = caller
        self._allowance = allowance
        self._threads = ThreadPoolExecutor(caller.threads)

    def land(self, future: Pending) -> list[Result]:
        del self.flying[future]
        return [] if isinstance(future.exception(), Abandoned) else future.result()

    def halt(self) -> None:
        self._allowance.stop()

    def close(self) -> None:
        self.halt()
        self._threads.shutdown(wait=False)
        self._caller.close()

    def _submit(self, batch: list[Task]) -> Pending:
        if batch[0].variant:
            self._capacity = min(self._capacity, MOST_DEGRADED_AT_ONCE)
        [task] = batch
        ask = partial(self._caller.ask, wanted=lambda: task.image.id not in self._excluded)
        return self._threads.submit(lambda: [perform(task, self._setup, ask)])
