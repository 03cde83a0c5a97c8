"""A job's life: holding the study, reporting progress, and ending on record."""

import os
import pwd
import socket
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ageaudit.db import jobs, lock
from ageaudit.db.connection import Connection, explained, transaction
from ageaudit.db.errors import StorageError
from ageaudit.db.study_file import connect, create, is_blank
from ageaudit.db.triage import case_file
from ageaudit.engine.errors import AuditError, ConsentNeeded, JobStopped
from ageaudit.engine.jobs.options import Watcher
from ageaudit.engine.sources import relocation, storing
from ageaudit.engine.text import described

RESUME = "Run the same command again to resume."
COMMIT_SECONDS = 0.5
RATE_WINDOW_SECONDS = 10.0


@dataclass
class Meter:
    """Counts one stage's work, and how fast it has gone lately."""

    total: int
    done: int = 0
    _marks: deque[tuple[float, int]] = field(default_factory=deque)

    def rate(self) -> float | None:
        # Marks start with the first result, so that loading models does not count as slowness.
        now = time.monotonic()
        if self.done and (not self._marks or self._marks[-1][1] < self.total):
            self._marks.append((now, self.done))
        while len(self._marks) > 2 and self._marks[-1][0] - self._marks[1][0] > RATE_WINDOW_SECONDS:
            self._marks.popleft()
        if len(self._marks) < 2:
            return None
        (start, before), (end, after) = self._marks[0], self._marks[-1]
        return (after - before) / (end - start)


class Job:
    def __init__(self, db: Connection, job_id: int, watcher: Watcher) -> None:
        self.db = db
        self.id = job_id
        self.meters: dict[str, Meter] = {}
        self._watcher = watcher
        self._notes: list[str] = []

    def note(self, *texts: str) -> None:
        for text in texts:
            self._notes.append(text)
            self._watcher.note(text)

    def warn(self, text: str) -> None:
        self._notes.append(text)
        self._watcher.warn(text)

    @contextmanager
    def commit(self) -> Iterator[None]:
        """A transaction that also stores the progress which it amounts to."""
        with transaction(self.db):
            yield
            stages = self._stages()
            jobs.report(self.db, self.id, stages, self._notes)
        self._watcher.progress(stages)

    def _stages(self) -> list[jobs.Progress]:
        return [jobs.Progress(name, m.done, m.total, m.rate()) for name, m in self.meters.items()]

    def check_stop(self) -> None:
        if jobs.stop_asked(self.db, self.id):
            raise JobStopped("Stopped on request.", RESUME)


@contextmanager
def holding(study: Path, *, for_triage: bool = False) -> Iterator[Connection]:
    """Open the study for a change that no job may run beside, and tidy up after any job that was killed."""
    with connect(study, write=True) as db, lock.hold(study) as won:
        if for_triage:
            case_file.refuse_audit(db, study)
        else:
            case_file.refuse_case_file(db, study)
        if not won:
            raise _held(jobs.recent(db, study, 1))
        relocation.follow(db, study)
        with transaction(db):
            storing.remove_half_written(db)
        yield db


@contextmanager
def started(study: Path, kind: str, options: Mapping[str, Any], watcher: Watcher) -> Iterator[Job]:
    """Hold the study for one job, creating it if need be, and record how the job ends."""
    create(study)
    job = None
    try:
        with holding(study, for_triage=kind == "triage") as db:
            with transaction(db):
                job = Job(db, jobs.begin(db, kind, _owner(), options), watcher)
            try:
                with explained(study):
                    yield job
            except BaseException as error:
                with suppress(Exception), job.commit():  # The disk may be full; the first error says so.
                    jobs.end(db, job.id, *_ending(error))
                raise
            with job.commit():
                jobs.end(db, job.id, "done", None)
    except StorageError as error:
        if job is None:
            raise
        raise JobStopped(error.message, error.hint) from None


@contextmanager
def before_starting(study: Path) -> Iterator[Connection | None]:
    """Open the study, if there is one, for the checks and the reading that come before a job."""
    if is_blank(study):
        yield None
        return
    with connect(study, write=True) as db:
        case_file.refuse_case_file(db, study)
        if lock.is_held(study):  # Said before the slow work of reading a folder or a table, not after it.
            raise _held(jobs.recent(db, study, 1))
        relocation.follow(db, study)
        yield db


def _ending(error: BaseException) -> tuple[str, str | None]:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", None
    if isinstance(error, ConsentNeeded):
        return "needs_consent", error.message
    if isinstance(error, JobStopped | StorageError):
        return "stopped", str(error)
    return "failed", str(error) if isinstance(error, AuditError) else described(error)


def user_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # Containers often run under a number with no name.
        return str(os.getuid())


def _owner() -> str:
    return f"{user_name()}@{socket.gethostname()}, process {os.getpid()}"


def _held(latest: list[jobs.Job]) -> AuditError:
    who = f" of {latest[0].owner}, started {latest[0].started} UTC" if latest else ""
    return AuditError(f"The study is held by a job{who}.", "Wait for it, or end it with `ageaudit stop`.")
