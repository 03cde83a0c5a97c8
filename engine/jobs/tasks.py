"""One image's work, and doing it. This runs in workers, which return plain values."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ageaudit.db.work import Image, Target
from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.measures.detect import detected_face
from ageaudit.engine.steps.step import DETECT, BatchFailed, Input, Measure, Provider, Result, Step
from ageaudit.engine.text import described
from ageaudit.engine.vision.boxes import inside_picture
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, Picture
from ageaudit.engine.vision.factors import FACTORS

if TYPE_CHECKING:
    from ageaudit.engine.vision.detectors import Face
    from ageaudit.engine.vision.raster import Array

PIXELS_HELD = 10_000_000
PIXELS_IN_BATCH = 64_000_000
"""A provider's batch ends early once its pictures hold this many pixels."""


@dataclass(frozen=True)
class Variant:
    """One dose of a stress factor."""

    id: int
    factor: str
    dose: float
    landmark_model: Path | None = None

    @property
    def needs_landmarks(self) -> bool:
        return bool(self.dose) and FACTORS[self.factor].needs_landmarks


@dataclass(frozen=True)
class Task:
    """Some steps on some faces of one image, which is decoded once for them all."""

    targets: tuple[Target, ...]
    steps: tuple[Step, ...]
    known: tuple[dict[str, Result], ...]
    """For each target, the results of earlier measures that the steps need."""
    variant: Variant | None = None
    reply: Result | None = None
    """For a remote step: a stored response about this image, which saves sending it again."""

    @property
    def image(self) -> Image:
        return self.targets[0].image


@dataclass
class TaskResult:
    results: list[list[Result]] = field(default_factory=list)
    """For each of the task's steps, a result for each target. Empty if the image is bad."""
    bad_image: BadImage | None = None
    file_changed: bool = False
    seconds: float = 0.0

    @property
    def response_seconds(self) -> float | None:
        """For a task that asks one provider about one face: how long it took to answer, if it did."""
        return self.results[0][0].seconds if self.results else None


class _FileChanged(Exception):
    """The file no longer holds the image that the task is about."""


def failed(task: Task, reason: str, *, retry: bool = False) -> TaskResult:
    """Every step of the task, failed for one reason."""
    failure = Result("failed", reason=reason, retry=retry)
    return TaskResult([[failure] * len(task.targets) for _ in task.steps])


def known_after(task: Task, outcome: TaskResult) -> tuple[dict[str, Result], ...]:
    """For each target, the measures' results that the task was given, and those that it has added."""
    known = tuple(map(dict, task.known))
    for step, results in zip(task.steps, outcome.results, strict=False):
        if isinstance(step, Measure):
            for of_target, result in zip(known, results, strict=True):
                of_target[step.name] = result
    return known


def perform_batch(tasks: Sequence[Task]) -> list[TaskResult]:
    """Do each step on a run of photos before the next, which keeps its model in the processor's cache."""
    done: list[TaskResult] = []
    held: list[_Work] = []
    for task in tasks:
        held.append(_Work(task, _read_latest))
        if task is tasks[-1] or task.variant or sum(work.pixels for work in held) > PIXELS_HELD:
            while unfinished := [work for work in held if work.next_step]:
                step = unfinished[0].next_step
                due = [work for work in unfinished if work.next_step == step]
                if not (isinstance(step, Measure) and _measure_together(step, due)):
                    for work in due:
                        work.advance()
            done += [work.outcome for work in held]
            held = []
    return done


def _measure_together(measure: Measure, works: Sequence["_Work"]) -> bool:
    """Give a measure several photos in one call. If this returns false, each must be tried alone."""
    inputs = [one for work in works for one in work.inputs]
    if len(works) == 1 or _failed_need(measure, inputs):
        return False
    start = time.monotonic()
    try:
        results = iter(measure.run(inputs))
    except Exception:
        return False
    seconds = (time.monotonic() - start) / len(works)
    for work in works:
        work.take(measure, list(islice(results, len(work.inputs))))
        work.outcome.seconds += seconds
    return True


def perform_together(tasks: Sequence[Task]) -> list[TaskResult]:
    """Give a step many faces in one call. Each task is about one face, and has just that step.

    Raises `BatchFailed` if that call fails and more than one face could be to blame.
    """
    done: list[TaskResult] = []
    held: list[_Work] = []
    for task in tasks:
        held.append(_Work(task, _read_latest))
        held[-1].prepare()
        if task is tasks[-1] or sum(work.pixels for work in held) > PIXELS_IN_BATCH:
            _advance_together([work for work in held if work.next_step])
            done += [work.outcome for work in held]
            held = []
    return done


def _advance_together(works: Sequence["_Work"]) -> None:
    if len(works) == 1:
        works[0].advance()
    elif works and (step := works[0].next_step):
        try:
            results = step.run([work.inputs[0] for work in works])
        except (AuditError, BatchFailed):
            raise
        except Exception as error:
            raise BatchFailed(described(error)) from None
        for work, result in zip(works, results, strict=True):
            work.take(step, [result])


def perform_remote(task: Task, send: Callable[[Picture], Result]) -> TaskResult:
    """Send the picture unless the reply is stored, and have the task's one step read that reply."""
    work = _Work(task, _read)
    work.fetch_reply(send)
    if work.next_step:
        work.advance()
    return work.outcome


def _read(path: Path, sha256: str) -> Picture:
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise _FileChanged(f"the file could not be read during the job: {error.strerror}") from None
    if hashlib.sha256(data).hexdigest() != sha256:
        raise _FileChanged("the file changed during the job")
    return Picture(data)


_read_latest = lru_cache(maxsize=1)(_read)  # An experiment asks about one image many times in a row.


@lru_cache(maxsize=64)
def _landmarks(path: Path, sha256: str, face: "Face", model: Path | None) -> "Array":
    """Fitted once for all the doses of a photo."""
    from ageaudit.engine.vision.landmarks import landmarks_of

    return landmarks_of(_read_latest(path, sha256), face, model)


class _Work:
    """A task under way. Making one reads the picture, and each `advance` does one step."""

    def __init__(self, task: Task, read: Callable[[Path, str], Picture]) -> None:
        self.outcome = TaskResult()
        self.pixels = 0
        self._task = task
        self.inputs: list[Input] = []
        with self._guarded():
            picture = read(task.image.path, task.image.sha256)
            self.pixels = math.prod(picture.size)
            inputs = [
                Input(
                    picture, target.label_box and inside_picture(target.label_box, picture.size), dict(known)
                )
                for target, known in zip(task.targets, task.known, strict=True)
            ]
            self.inputs = [self._degraded(one, task.variant) for one in inputs] if task.variant else inputs

    @property
    def next_step(self) -> Step | None:
        done = len(self.outcome.results)
        return self._task.steps[done] if self.inputs and done < len(self._task.steps) else None

    def fetch_reply(self, send: Callable[[Picture], Result]) -> None:
        with self._guarded():
            [provider] = self._task.steps
            assert isinstance(provider, Provider)
            reply = self._task.reply
            for one in self.inputs:
                one.reply = reply or send(provider.picture_for(one))
                reply = one.reply if provider.answers_each_face else None

    def prepare(self) -> None:
        """Have the task's one step make its inputs ready to wait for a batch."""
        with self._guarded():
            self.inputs = [self._task.steps[0].prepare(one) for one in self.inputs]
            self.pixels = sum(math.prod(one.picture.size) for one in self.inputs)

    def advance(self) -> None:
        step = self._task.steps[len(self.outcome.results)]
        with self._guarded():
            self.take(step, _attempt(step, self.inputs))

    def take(self, step: Step, results: list[Result]) -> None:
        """Keep a step's results, for the outcome and for the steps that need them."""
        for place, one in enumerate(self.inputs):
            if DETECT in step.needs:
                results[place] = replace(results[place], box=one.box)
            if isinstance(step, Measure):
                one.results[step.name] = results[place]
        self.outcome.results.append(results)

    def _degraded(self, one: Input, variant: Variant) -> Input:
        from ageaudit.engine.vision.degrade import degrade

        face, image = detected_face(one), self._task.image
        assert face and one.box, "only photos with a measured face are stressed"
        landmarks = None
        if variant.needs_landmarks:
            landmarks = _landmarks(image.path, image.sha256, face, variant.landmark_model)
        picture = degrade(
            one.picture,
            one.box,
            variant.factor,
            variant.dose,
            sha256=image.sha256,
            roll=face.roll,
            landmarks=landmarks,
        )
        return replace(one, picture=picture)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Time some work, and end the task if the file turns out to be at fault."""
        start = time.monotonic()
        try:
            yield
        except BadImage as bad:
            self.outcome, self.inputs = TaskResult(bad_image=bad), []
        except _FileChanged as change:
            self.outcome = replace(failed(self._task, str(change), retry=True), file_changed=True)
        except AuditError:
            raise
        except Exception as error:  # A fault on one photo costs that photo's rows, never the job.
            self.outcome, self.inputs = failed(self._task, described(error)), []
        self.outcome.seconds += time.monotonic() - start


def _failed_need(step: Step, inputs: list[Input]) -> Result | None:
    needed = (one.results[name] for one in inputs for name in step.needs)
    return next((result for result in needed if result.outcome == "failed"), None)


def _attempt(step: Step, inputs: list[Input]) -> list[Result]:
    """A step's fault costs only its own results, and those of the measures that need them."""
    failure = _failed_need(step, inputs)
    if failure and isinstance(step, Measure):
        return [Result("failed", reason=failure.reason, retry=failure.retry)] * len(inputs)
    try:
        return step.run(inputs)
    except (BadImage, AuditError):
        raise
    except BatchFailed as failure_of_all:
        return [Result("failed", reason=str(failure_of_all))] * len(inputs)
    except Exception as error:
        return [Result("failed", reason=described(error))] * len(inputs)
