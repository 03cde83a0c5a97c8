"""Runs the headless commands as detached processes, so that a job outlives the app."""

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

LOG_TAIL_LINES = 4
_RESUMED_OPTIONS = (
    "workers", "models", "timeout", "keep_answers", "rate", "max_calls", "scheduler", "specs", "factors",
    "sample", "seed", "ages", "where", "unlabelled", "appearance",
)  # fmt: skip
_REPORTS = ("report", "figure", "queue")
"""The commands that write an audit's report, one of its figures, and a case file's report."""
_FLAG_NAMES = {"specs": "provider", "factors": "factor"}
"""The options that a job's record and the command line name differently."""


@dataclass(frozen=True)
class Command:
    name: str
    flags: tuple[str, ...] = ()
    target: Path | None = None
    """The photo folder of a run, the table of an import, or the file of a report."""
    words: tuple[str, ...] = ()
    """Other arguments: a description's name and text, or a figure's name and file."""

    @property
    def is_job(self) -> bool:
        """Whether the study records it, with its progress."""
        return self.name not in (*_REPORTS, "describe")

    @property
    def changes_study(self) -> bool:
        """A report only reads the study, so it may run beside a job."""
        return self.name not in _REPORTS


@dataclass(frozen=True)
class CommandProcess:
    command: Command
    popen: subprocess.Popen[bytes]
    log: Path
    log_start: int
    """The offset in the log at which this process's messages begin."""
    previous_job_id: int
    """The study's latest job when the process started. A later job is this process's own."""

    def log_tail(self) -> str:
        """Its last messages. A command that is refused records no job, so only the log says why."""
        with self.log.open("rb") as file:
            file.seek(self.log_start)
            lines = file.read().decode(errors="replace").splitlines()
        return printable(" ".join(lines[-LOG_TAIL_LINES:])) or "The process ended without a word."


def as_flags(**options: object) -> tuple[str, ...]:
    """Options as the command line takes them. Each is `--name=value`, so no value is read as an option."""
    flags = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                flags.append(flag)
            elif value is not None and value is not False and value != "":
                flags.append(f"{flag}={value}")
    return tuple(flags)


def resume_command(job: Job) -> Command:
    """The job's command again, with its limits but never its consent to upload."""
    if job.kind == "import":
        raise AuditError("An import is all or nothing.", "Press n to import the table again.")
    options = {_FLAG_NAMES.get(key, key): job.options.get(key) for key in _RESUMED_OPTIONS}
    return Command(job.kind, as_flags(**options))


def start_process(study: Study, command: Command) -> CommandProcess:
    log = study.path.with_name(f"{study.path.name}.log")
    if command.name in ("run", "triage") and command.target:
        refuse_inside(study.path, [command.target])
    latest: Sequence[Job] = []
    if study.exists():
        study.output_path(log)  # Refuses a log among the photos.
        latest = study.jobs(1)
    # -P keeps a file in the current folder from being imported in place of a library.
    arguments = [sys.executable, "-P", "-m", "ageaudit.tui.commands.main", command.name]
    arguments += [*command.flags, *as_flags(db=study.path)]
    if command.target:
        arguments.append(str(command.target.absolute()))
    if command.words:
        arguments += ["--", *command.words]
    try:
        descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise AuditError(f"The log {log} cannot be written: {error.strerror}.") from None
    with os.fdopen(descriptor, "ab") as file:
        log_start = file.tell()
        popen = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=file,
            start_new_session=True,
        )
    return CommandProcess(command, popen, log, log_start, latest[0].id if latest else 0)
