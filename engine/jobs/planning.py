"""Turning what the study lacks into tasks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from ageaudit.db import steps, work
from ageaudit.db.connection import Connection
from ageaudit.db.work import Target
from ageaudit.engine.jobs.dispatch import is_remote
from ageaudit.engine.jobs.tasks import Task
from ageaudit.engine.steps.step import Measure, Result, Step


def remaining_tasks(db: Connection, step_ids: Mapping[Step, int], *, unlabelled: bool) -> Iterator[Task]:
    """The work left for the steps of one lane. A photo with no age is never uploaded."""
    by_id = {step_id: step for step, step_id in step_ids.items()}
    remote = any(map(is_remote, step_ids))
    measure_ids = {name: stored.id for name, stored in steps.measures(db).items()}
    remaining = work.remaining(db, list(by_id), unlabelled=unlabelled and not remote)
    for (image, due_ids), group in groupby(remaining, lambda item: (item[0].image, item[1])):
        targets, due = tuple(target for target, _ in group), tuple(by_id[step_id] for step_id in due_ids)
        done_here = {step.name for step in due if isinstance(step, Measure)}
        needs = {name: measure_ids[name] for step in due for name in step.needs if name not in done_here}
        known = tuple(stored_results(db, target, needs) for target in targets)
        yield Task(targets, due, known, reply=work.stored_reply(db, due_ids[0], image.id) if remote else None)


def stored_results(db: Connection, target: Target, measure_ids: Mapping[str, int]) -> dict[str, Result]:
    results = {name: work.needed_result(db, step_id, target.id) for name, step_id in measure_ids.items()}
    return {name: result for name, result in results.items() if result}


def needed_measures(db: Connection, due: Sequence[Step], *more: str) -> dict[str, int]:
    """The id of each stored measure that these steps need."""
    names = {*more, *(name for step in due for name in step.needs)}
    return {name: stored.id for name, stored in steps.measures(db).items() if name in names}
