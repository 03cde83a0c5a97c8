"""One piece of work, and doing it. This runs in workers, which return plain values."""

import hashlib
import time
from collections.abc import Callable, Sequence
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
    answer = Answer("failed", reason=failure.reason, passing=failure.passing)
    return Result(task, failure if task.measure else None, dict.fromkeys(task.providers, answer))


def perform_batch(tasks: Sequence[Task], setup: Setup) -> list[Result]:
    return [perform(task, setup, _loaded, _last_picture) for task in tasks]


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


def perform(
    task: Task,
    setup: Setup,
    asker: Callable[[Spec], Ask],
    picture_of: Callable[[Path, str], Picture] = read,
) -> Result:
    start = time.monotonic()
    try:
        result = _steps(task, picture_of(task.image.path, task.image.sha256), setup, asker)
    except BadImage as bad:
        result = Result(task, bad_image=bad)
    except _Changed as change:
        result = failed(task, Failure(str(change), passing=True))
        result.file_changed = True
    result.seconds = time.monotonic() - start
    return result


def _steps(task: Task, picture: Picture, setup: Setup, asker: Callable[[Spec], Ask]) -> Result:
    result, box = Result(task), task.image.box
    if task.measure:
        from ageaudit.engine.vision.measure import measure

        result.measured = _attempt(lambda: measure(picture, setup))
        box = result.measured.box if isinstance(result.measured, Measurement) else None
    if task.variant and box:
        from ageaudit.engine.vision.degrade import degrade

        seed = int(task.image.sha256[:8], 16)
        picture, box = degrade(picture, box, task.variant.factor, task.variant.dose, seed=seed)
    for spec in task.providers:
        answer = _attempt(partial(asker(spec), picture, None if spec.service else box))
        result.answers[spec] = (
            Answer("failed", reason=answer.reason) if isinstance(answer, Failure) else answer
        )
    return result


def _attempt(step: Callable[[], T]) -> T | Failure:
    """A fault on one photo costs that photo's row, never the job."""
    try:
        return step()
    except (BadImage, AuditError, Abandoned):
        raise
    except Exception as error:
        return Failure(described(error))
