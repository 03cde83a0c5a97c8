"""Jobs run as the headless command, in a session of their own, so that they outlive the app."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import refuse_inside
from ageaudit.engine.records import Job
from ageaudit.engine.study import Study
from ageaudit.engine.text import printable

LAST_LINES = 4
_RESUMED = (
    "workers", "models", "timeout", "keep_answers", "rate", "max_calls", "scheduler", "specs", "factors",
    "sample", "seed", "ages", "where",
)  # fmt: skip
_FLAGS = {"specs": "provider", "factors": "factor"}


@dataclass(frozen=True)
class Command:
    name: str
    flags: tuple[str, ...] = ()
    target: Path | None = None
    """The photo folder of a run, the table of an import, or the file of a report."""


@dataclass(frozen=True)
class Launch:
    command: Command
    process: subprocess.Popen[bytes]
    log: Path
    log_start: int
    jobs_before: int
    """The id of the study's latest job at the start. A later one is this process's own."""

    def last_words(self) -> str:
        """A command that is refused records no job, and says why only here."""
        with self.log.open("rb") as file:
            file.seek(self.log_start)
            lines = file.read().decode(errors="replace").splitlines()
        return printable(" ".join(lines[-LAST_LINES:])) or "The process ended without a word."


def flags(**options: object) -> tuple[str, ...]:
    """Options as the command line takes them. With `=`, no value can pass for another option."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False and value != "":
                words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return tuple(words)


def resuming(job: Job) -> Command:
    """The job's command again, with its limits but never its consent."""
    if job.kind == "import":
        raise AuditError("An import is all or nothing.", "Press I to import the table again.")
    return Command(job.kind, flags(**{_FLAGS.get(key, key): job.options.get(key) for key in _RESUMED}))


def launch(study: Study, command: Command) -> Launch:
    log = study.path.with_name(f"{study.path.name}.log")
    if command.name == "run" and command.target:
        refuse_inside(study.path, [command.target])
    latest: Sequence[Job] = []
    if study.exists():
        study.output_path(log)
        latest = study.jobs(1)
    # -P keeps a file in the current folder from standing in for a library.
    words = [sys.executable, "-P", "-m", "ageaudit.tui.commands.main", command.name, *command.flags]
    words += [*flags(db=study.path), *([str(command.target.absolute())] if command.target else [])]
    try:
        descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise AuditError(f"The log {log} cannot be written: {error.strerror}.") from None
    with os.fdopen(descriptor, "ab") as file:
        start = file.tell()
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=file, start_new_session=True
        )
    return Launch(command, process, log, start, latest[0].id if latest else 0)
