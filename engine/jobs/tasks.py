"""One piece of work, and doing it. This runs in workers, which return plain values."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TypeVar

from ageaudit.db.work import Image
from ageaudit.engine.errors import AuditError
from ageaudit.engine.providers.cloud.calls import Abandoned
from ageaudit.engine.providers.protocol import Answer, Box
from ageaudit.engine.providers.specs import Spec
from ageaudit.engine.text import described
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, Picture
from ageaudit.engine.vision.measurement import Measurement
from ageaudit.engine.vision.models import Setup

T = TypeVar("T")
Ask = Callable[[Picture, Box | None], Answer]

PIXELS_HELD = 10_000_000


@dataclass(frozen=True)
class Variant:
    id: int
    factor: str
    dose: float


@dataclass(frozen=True)
class Task:
    image: Image
    measure: bool
    providers: tuple[Spec, ...]
    variant: Variant | None = None


@dataclass(frozen=True)
class Failure:
    reason: str
    passing: bool = False


@dataclass
class Result:
    task: Task
    measured: Measurement | Failure | None = None
    answers: dict[Spec, Answer] = field(default_factory=dict)
    bad_image: BadImage | None = None
    file_changed: bool = False
    seconds: float = 0.0


class _Changed(Exception):
    """The file no longer holds the image that the task is about."""


def failed(task: Task, failure: Failure) -> Result:
    """Every step of the task, failed for one reason."""
    return Result(task, failure if task.measure else None, dict.fromkeys(task.providers, _as_answer(failure)))


def _as_answer(failure: Failure) -> Answer:
    return Answer("failed", reason=failure.reason, passing=failure.passing)


def perform_batch(tasks: Sequence[Task], setup: Setup) -> list[Result]:
    """Measure a run of photos and then ask about them, which keeps each model in the processor's cache."""
    results: list[Result] = []
    begun: list[_Work] = []
    for task in tasks:
        begun.append(_Work(task, setup, _last_picture))
        if task is tasks[-1] or sum(work.pixels for work in begun) > PIXELS_HELD:
            results += [work.ask(_loaded) for work in begun]
            begun = []
    return results


def perform(task: Task, setup: Setup, ask: Ask) -> Result:
    """One task for one provider, on the caller's thread."""
    return _Work(task, setup, read).ask(lambda _: ask)


def read(path: Path, sha256: str) -> Picture:
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise _Changed(f"the file could not be read during the job: {error.strerror}") from None
    if hashlib.sha256(data).hexdigest() != sha256:
        raise _Changed("the file changed during the job")
    return Picture(data)


@cache
def _loaded(spec: Spec) -> Ask:
    return spec.load().ask


_last_picture = lru_cache(maxsize=1)(read)  # An experiment asks about one image many times in a row.


class _Work:
    """A task in two steps: making one reads and measures the picture, and `ask` finishes it."""

    def __init__(self, task: Task, setup: Setup, picture_of: Callable[[Path, str], Picture]) -> None:
        self.pixels = 0
        self._result, self._box = Result(task), task.image.box
        self._picture: Picture | None = None
        with self._step():
            picture = picture_of(task.image.path, task.image.sha256)
            if task.measure:
                from ageaudit.engine.vision.measure import measure

                measured = self._result.measured = _attempt(lambda: measure(picture, setup))
                self._box = measured.box if isinstance(measured, Measurement) else None
            # With nothing measured, waiting gains nothing, so it counts as all that may be held.
            self.pixels = math.prod(picture.size) if task.measure else PIXELS_HELD + 1
            self._picture = picture

    def ask(self, asker: Callable[[Spec], Ask]) -> Result:
        task, picture, box = self._result.task, self._picture, self._box
        if picture is None:
            return self._result
        with self._step():
            if task.variant and box:
                from ageaudit.engine.vision.degrade import degrade

                seed = int(task.image.sha256[:8], 16)
                picture, box = degrade(picture, box, task.variant.factor, task.variant.dose, seed=seed)
            for spec in task.providers:
                answer = _attempt(partial(asker(spec), picture, None if spec.service else box))
                self._result.answers[spec] = _as_answer(answer) if isinstance(answer, Failure) else answer
        return self._result

    @contextmanager
    def _step(self) -> Iterator[None]:
        task, start = self._result.task, time.monotonic()
        try:
            yield
        except BadImage as bad:
            self._result = Result(task, bad_image=bad)
        except _Changed as change:
            self._result = failed(task, Failure(str(change), passing=True))
            self._result.file_changed = True
        self._result.seconds += time.monotonic() - start


def _attempt(step: Callable[[], T]) -> T | Failure:
    """A fault on one photo costs that photo's row, never the job."""
    try:
        return step()
    except (BadImage, AuditError, Abandoned):
        raise
    except Exception as error:
        return Failure(described(error))
