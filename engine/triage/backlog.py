"""The work that a triage knows of so far. It grows as files are hashed and faces are found."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ageaudit.db import results
from ageaudit.db.result import Box
from ageaudit.db.triage import work
from ageaudit.db.work import Target, tried_targets
from ageaudit.engine.jobs import planning
from ageaudit.engine.jobs.dispatch import is_remote
from ageaudit.engine.jobs.job import Job, Meter
from ageaudit.engine.jobs.lanes import Finished
from ageaudit.engine.jobs.recording import Recorder
from ageaudit.engine.jobs.tasks import Task, TaskResult
from ageaudit.engine.steps.measures.detect import face_in
from ageaudit.engine.steps.measures.every_face import EveryFace, detections
from ageaudit.engine.steps.step import DETECT, Measure, Provider, Result, Step

FACES_AT_ONCE = 16
FILES = "files"
"""The stage that counts a file as done once it has been searched, or has turned out to need no search."""


class Backlog:
    """`step_ids` are the steps whose results are kept. `helpers` run only for the provider's sake."""

    def __init__(self, job: Job, step_ids: Mapping[Step, int], helpers: Sequence[Measure]) -> None:
        self.job = job
        self.step_ids = step_ids
        self.search = next(step for step in step_ids if isinstance(step, EveryFace))
        self.search_id = step_ids[self.search]
        self.helpers = helpers
        self.unsearched: deque[int] = deque()
        self.is_listed = False
        """Whether every file's image has been added."""
        self.has_rows = False
        """Whether this job has stored any result about a face yet."""
        self._seen: set[int] = set()
        self._feeds: list[_Feed] = []

    def list_tasks(self, steps: Sequence[Step]) -> Iterator[Task]:
        """The tasks of one lane, now and later."""
        self._feeds.append(_Feed(self, steps))
        return self._feeds[-1]

    def add_images(self, image_ids: Sequence[int]) -> int:
        """Take on the images of some files, each only once. Returns how many are to be searched."""
        new = [image_id for image_id in image_ids if image_id not in self._seen]
        self._seen.update(new)
        unsearched = work.unsearched(self.job.db, self.search_id, new)
        self.unsearched += unsearched
        self.add_faces(sorted(set(new) - set(unsearched)))
        return len(unsearched)

    def add_faces(self, image_ids: Sequence[int]) -> None:
        """Take on the faces of images that have been searched."""
        for feed in self._feeds:
            due: set[int] = set()
            for step in feed.face_steps:
                counts = work.count_due_faces(self.job.db, self.step_ids[step], image_ids)
                due.update(counts)
                if isinstance(step, Provider):
                    self.job.meters.setdefault(step.name, Meter(0)).total += sum(counts.values())
            feed.images += sorted(due)


class _Feed(Iterator[Task]):
    """An iterator that can run dry and fill again. Faces go before searches, so that rows come early."""

    def __init__(self, backlog: Backlog, steps: Sequence[Step]) -> None:
        self.face_steps = [step for step in steps if step != backlog.search]
        self.images: deque[int] = deque()
        """Those with faces on which any of `face_steps` is due."""
        self._searches = backlog.search in steps
        self._backlog = backlog
        self._ready: deque[Task] = deque()
        self._put_off: deque[Task] = deque()
        """Requests that have failed before. They go last, or one that stops the job would stop every job."""
        remote = [backlog.step_ids[step] for step in steps if is_remote(step)]
        self._failed_before = {
            target for step_id in remote for target in tried_targets(backlog.job.db, step_id)
        }

    def __next__(self) -> Task:
        while not self._ready:
            if self.images:
                for task in self._face_tasks(self.images.popleft()):
                    queue = self._put_off if task.targets[0].id in self._failed_before else self._ready
                    queue.append(task)
            elif self._searches and self._backlog.unsearched:
                self._ready += self._search_task(self._backlog.unsearched.popleft())
            elif self._put_off and self._backlog.is_listed and not self._backlog.unsearched:
                return self._put_off.popleft()
            else:
                raise StopIteration
        return self._ready.popleft()

    def _search_task(self, image_id: int) -> Iterator[Task]:
        if whole := work.whole_image(self._backlog.job.db, image_id):
            yield Task((whole,), (self._backlog.search,), ({},))

    def _face_tasks(self, image_id: int) -> Iterator[Task]:
        backlog, db = self._backlog, self._backlog.job.db
        whole = work.whole_image(db, image_id)
        if whole is None:
            return
        due = {step: work.due_faces(db, backlog.step_ids[step], whole.image) for step in self.face_steps}
        by_steps: dict[tuple[Step, ...], list[Target]] = {}
        for face in dict.fromkeys(face for faces in due.values() for face in faces):
            by_steps.setdefault(tuple(step for step in due if face in due[step]), []).append(face)
        for steps, faces in by_steps.items():
            if any(isinstance(step, Provider) for step in steps):
                steps = (*backlog.helpers, *steps)
            size = _faces_per_task(steps[-1], len(faces))
            for start in range(0, len(faces), size):
                some = tuple(faces[start : start + size])
                known = tuple(planning.stored_results(db, face, {DETECT: backlog.search_id}) for face in some)
                yield Task(some, steps, known)


def _faces_per_task(step: Step, faces: int) -> int:
    """A remote task is one request, so that a stop loses no paid reply. Local ones must fit the timeout."""
    if isinstance(step, Provider) and is_remote(step):
        return faces if step.answers_each_face else 1
    return FACES_AT_ONCE


def _box_and_tilt(detection: Result) -> tuple[Box, int]:
    face = face_in(detection)
    assert face and detection.box, "a search gives only faces that it has outlined"
    return detection.box, round(abs(math.remainder(face.roll, 360)))


class FaceRecorder(Recorder):
    """Also stores each face that a search found as a target of its own, and adds it to the backlog."""

    def __init__(self, backlog: Backlog) -> None:
        super().__init__(backlog.job, backlog.step_ids)
        self._backlog = backlog

    def _store(self, finished: Finished) -> None:
        backlog, db = self._backlog, self._backlog.job.db
        super()._store([self._without_helpers(task, outcome) for task, outcome in finished])
        searched = [(task, outcome) for task, outcome in finished if task.steps == (backlog.search,)]
        backlog.has_rows |= len(searched) < len(finished)
        found: dict[int, Result] = {}
        for task, outcome in searched:
            faces = [] if outcome.bad_image else detections(outcome.results[0][0])
            target_ids = work.save_faces(db, task.image.id, [_box_and_tilt(face) for face in faces])
            found.update(zip(target_ids, faces, strict=True))
        results.save(db, backlog.search_id, "target_id", found)
        backlog.job.meters[FILES].done += len(searched)
        backlog.add_faces([task.image.id for task, _ in searched])

    def _without_helpers(self, task: Task, outcome: TaskResult) -> tuple[Task, TaskResult]:
        """A helper's result, such as a vector of the head, could tell people apart. It is never stored."""
        helpers = sum(step in self._backlog.helpers for step in task.steps)
        return replace(task, steps=task.steps[helpers:]), replace(outcome, results=outcome.results[helpers:])
