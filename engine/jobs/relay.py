"""Lanes for providers that cannot share the pool's tasks: those with a process of their own, or with limits.

The pool measures a photo, and the relay then passes the face on. It does so in the order of listing,
so that a batch holds the same faces with any number of workers.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice

from ageaudit.engine.jobs.executors import Executor
from ageaudit.engine.jobs.lanes import POLL_SECONDS, Finished, Lane, Pending, PoolLane
from ageaudit.engine.jobs.tasks import Task, TaskResult, known_after, perform_together
from ageaudit.engine.steps.step import BatchFailed, OwnProcess, Step

MOST_WAITING = 10_000
"""Faces in one queue. Measuring runs this far ahead of a slower provider, and then waits for it."""


@dataclass
class _Face:
    """One face in a provider's queue."""

    task: Task | None
    """None once it turns out that there is nothing to ask about."""
    is_ready: bool


class _Relay:
    def __init__(self, tasks: Iterable[Task], apart: Sequence[Step]) -> None:
        self._tasks = iter(tasks)
        self._is_listed = False
        self._for_pool: deque[Task] = deque()
        self._queues: dict[Step, deque[_Face]] = {step: deque() for step in apart}
        self._unmeasured: dict[int, list[tuple[int, _Face]]] = defaultdict(list)
        """By the identity of a task for the pool: the faces that wait for it, with their places in it."""

    def for_pool(self, count: int, excluded: Set[int]) -> list[Task]:
        batch: list[Task] = []
        while len(batch) < count and (self._for_pool or self._list_one()):
            if self._for_pool:
                task = self._for_pool.popleft()
                if task.image.id in excluded:
                    self.pass_on(task, TaskResult())
                else:
                    batch.append(task)
        return batch

    def pass_on(self, task: Task, outcome: TaskResult) -> None:
        """Give what the pool has found to the faces that waited for it."""
        known = known_after(task, outcome)
        for place, face in self._unmeasured.pop(id(task), []):
            face.is_ready = True
            if face.task and outcome.results:
                needed = {name: known[place][name] for name in face.task.steps[0].needs}
                face.task = replace(face.task, known=(needed,))
            else:
                face.task = None

    def for_provider(self, step: Step, count: int, excluded: Set[int]) -> list[Task]:
        """The next `count` faces, or the last few, once all of them are measured. Until then, none."""
        queue = self._queues[step]
        while True:
            while len(queue) < count and self._list_one():
                pass
            faces = list(islice(queue, count))
            is_whole = len(faces) == count or self._is_listed
            if not (faces and is_whole and all(face.is_ready for face in faces)):
                return []
            tasks = [queue.popleft().task for _ in faces]
            if batch := [task for task in tasks if task and task.image.id not in excluded]:
                return batch

    def has_more_for(self, step: Step) -> bool:
        return bool(self._queues[step]) or not self._is_listed

    def _list_one(self) -> bool:
        """Share out the next task among the queues. Returns false if there is none, or no room for it."""
        if max(len(self._for_pool), *map(len, self._queues.values())) >= MOST_WAITING:
            return False
        task = next(self._tasks, None)
        self._is_listed = task is None  # For now: a job may list more once it has stored some results.
        if task is None:
            return False
        pooled = replace(task, steps=tuple(step for step in task.steps if step not in self._queues))
        if pooled.steps:
            self._for_pool.append(pooled)
        for step in task.steps:
            if step in self._queues:
                must_wait = any(other.name in step.needs for other in pooled.steps)
                for place, (target, known) in enumerate(zip(task.targets, task.known, strict=True)):
                    face = _Face(Task((target,), (step,), (known,), task.variant), is_ready=not must_wait)
                    self._queues[step].append(face)
                    if must_wait:
                        self._unmeasured[id(pooled)].append((place, face))
        return True


class _MeasuringLane(PoolLane):
    """The pool's share of each task."""

    def __init__(self, relay: _Relay, executor: Executor) -> None:
        super().__init__((), executor)
        self._relay = relay

    def collect(self, future: Pending) -> Finished:
        finished = super().collect(future)
        for task, outcome in finished:
            self._relay.pass_on(task, outcome)
        return finished

    def _next_batch(self, wanted: Iterator[Task]) -> list[Task]:
        return self._relay.for_pool(self._batch_size, self._excluded)


class _ProviderLane(PoolLane):
    """One provider's share. Each task is about one face, and counts as one call."""

    def __init__(self, relay: _Relay, step: Step, executor: Executor, tell: Callable[[str], None]) -> None:
        super().__init__((), executor.workers_for(step))
        self._relay = relay
        self._step = step
        self._limits = executor.limits
        self._pacer = executor.limits.pacer(step)
        self._tell = tell
        self._has_told = False
        self._delay = POLL_SECONDS
        if self._limits.apply_to(step):  # A call that has been counted should start, and not lie in a queue.
            self._capacity = self._workers.size

    @property
    def delay(self) -> float | None:
        return self._delay if self._waiting or self._relay.has_more_for(self._step) else None

    def collect(self, future: Pending) -> Finished:
        error = None if future.cancelled() else future.exception()
        if self._pacer:
            self._pacer.take_back(
                None if future.cancelled() or error else future.result()[0].response_seconds
            )
        if not isinstance(error, BatchFailed):
            return super().collect(future)
        if not self._has_told:
            self._has_told = True
            self._tell(
                f"`{self._step.name}` failed on a batch: {error}. "
                "The photos of any such batch are asked about again, one at a time."
            )
        self._retry_each(self.running.pop(future))
        return []

    def halt(self) -> None:
        if not self._limits.apply_to(self._step):  # Otherwise its calls may be paid for, so they are awaited.
            super().halt()

    def _submit_next(self, wanted: Iterator[Task]) -> bool:
        too_soon_by = self._pacer.delay() if self._pacer else 0
        self._delay = too_soon_by or POLL_SECONDS
        return not too_soon_by and super()._submit_next(wanted)

    def _next_batch(self, wanted: Iterator[Task]) -> list[Task]:
        placement = self._step.placement
        size = placement.batch_size if isinstance(placement, OwnProcess) else self._batch_size
        if self._pacer:
            size = 1
        elif self._limits.apply_to(self._step):
            # With no call left, one face is still sought: the job stops only if there is one.
            size = int(max(min(size, self._limits.calls_left), 1))
        return self._relay.for_provider(self._step, size, self._excluded)

    def _start(self, batch: list[Task]) -> Pending:
        self._limits.spend(self._step, len(batch))
        if isinstance(self._step.placement, OwnProcess):
            return self._workers.submit(perform_together, batch)
        return super()._start(batch)


def local_lanes(
    steps: Sequence[Step], tasks: Iterable[Task], executor: Executor, tell: Callable[[str], None]
) -> list[Lane]:
    """The lanes that share out the tasks of all steps that are not remote."""
    apart = [
        step for step in steps if isinstance(step.placement, OwnProcess) or executor.limits.apply_to(step)
    ]
    if not apart:
        return [PoolLane(tasks, executor)]
    relay = _Relay(tasks, apart)
    lanes: list[Lane] = [_ProviderLane(relay, step, executor, tell) for step in apart]
    return [_MeasuringLane(relay, executor), *lanes] if len(apart) < len(steps) else lanes
