"""Turning what the study lacks into tasks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from ageaudit.db import steps, work
from ageaudit.db.connection import Connection
from ageaudit.db.work import Target
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.steps.remote.provider import RemoteProvider
from ageaudit.engine.steps.step import Measure, Provider, Result, Step


def remaining_tasks(db: Connection, step_ids: Mapping[Step, int], *, unlabelled: bool) -> Iterator[Task]:
    """The work left for the steps of one lane. A photo with no age is never uploaded."""
    for step, step_id in step_ids.items():
        if isinstance(step, RemoteProvider):  # It has a lane to itself.
            return _remote_tasks(db, step, step_id)
    return _local_tasks(db, step_ids, unlabelled=unlabelled)


def count_uploads(db: Connection, provider: Provider, step_id: int) -> int:
    """The pictures that a remote provider is still to be sent."""
    return work.count_uploads(db, step_id) if provider.answers_each_face else work.count(db, [step_id])


def _local_tasks(db: Connection, step_ids: Mapping[Step, int], *, unlabelled: bool) -> Iterator[Task]:
    by_id = {step_id: step for step, step_id in step_ids.items()}
    measure_ids = {name: stored.id for name, stored in steps.measures(db).items()}
    remaining = work.remaining(db, list(by_id), unlabelled=unlabelled)
    for (_, due_ids), group in groupby(remaining, lambda item: (item[0].image, item[1])):
        targets, due = tuple(target for target, _ in group), tuple(by_id[step_id] for step_id in due_ids)
        done_here = {step.name for step in due if isinstance(step, Measure)}
        needs = {name: measure_ids[name] for step in due for name in step.needs if name not in done_here}
        yield Task(targets, due, tuple(stored_results(db, target, needs) for target in targets))


def _remote_tasks(db: Connection, provider: Provider, step_id: int) -> Iterator[Task]:
    """A task for each request, so that a job which stops loses no reply that was paid for.

    Photos that have failed before come last. Otherwise one that stops the job would stop every job.
    """
    tried = work.tried_targets(db, step_id)
    put_off: list[tuple[Target, ...]] = []

    def task(targets: tuple[Target, ...]) -> Task:
        reply = work.stored_reply(db, step_id, targets[0].image.id) if provider.answers_each_face else None
        return Task(targets, (provider,), tuple({} for _ in targets), reply=reply)

    due = (target for target, _ in work.remaining(db, [step_id]))
    for _, group in groupby(due, lambda target: target.image if provider.answers_each_face else target):
        targets = tuple(group)
        if targets[0].id in tried:
            put_off.append(targets)
        else:
            yield task(targets)
    yield from map(task, put_off)


def stored_results(db: Connection, target: Target, measure_ids: Mapping[str, int]) -> dict[str, Result]:
    results = {name: work.needed_result(db, step_id, target.id) for name, step_id in measure_ids.items()}
    return {name: result for name, result in results.items() if result}


def needed_measures(db: Connection, due: Sequence[Step], *more: str) -> dict[str, int]:
    """The id of each stored measure that these steps need."""
    names = {*more, *(name for step in due for name in step.needs)}
    return {name: stored.id for name, stored in steps.measures(db).items() if name in names}
