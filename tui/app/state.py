"""The state that every screen shares: what the user has chosen, and what the study's jobs are doing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.records import Job, Revision
from ageaudit.engine.study import Study
from ageaudit.engine.synthetic import is_demo
from ageaudit.tui.app.processes import Command, CommandProcess, start_process
from ageaudit.tui.app.view import View

Face = tuple[str, str | None]
"""A file, and the label's box if it has several labelled faces."""


@dataclass(frozen=True)
class StudyStatus:
    """The facts about a study that are cheap enough to poll."""

    revision: Revision | None = None
    """None while there is no study."""
    jobs: list[Job] = field(default_factory=list)
    """Newest first."""
    is_demo: bool = False
    retired: tuple[str, ...] = ()
    """The names of earlier versions of providers, newest first."""

    @property
    def latest_job(self) -> Job | None:
        return self.jobs[0] if self.jobs else None


def read_status(study: Study) -> StudyStatus:
    if not study.exists():
        return StudyStatus()
    versions = study.versions()
    retired = versions.loc[versions["current"].eq(False), "name"].tolist()
    return StudyStatus(study.revision(), study.jobs(), is_demo(study), tuple(reversed(retired)))


class AppState:
    def __init__(self, path: Path) -> None:
        """This reads the disk, so call it on a thread."""
        self.view = View(Study.open(path))
        self.status = read_status(self.view.study)
        self.providers: list[str] = []
        self.process: CommandProcess | None = None
        """The command that this app started, until it ends."""
        self.start_error = ""
        """Why the last command ended before it became a job."""
        self.describe_error = ""
        """Why the last description was refused."""
        self.last_excluded: str | None = None
        self.last_corrected: Face | None = None
        self.form_values: dict[str, dict[str, str | bool]] = {}
        """What was last typed into each form, by the form's title."""

    @property
    def running(self) -> bool:
        """Whether a job is running, wherever it was started, or this app's own command is."""
        job = self.status.latest_job
        return self.process is not None or (job is not None and job.state == "running")

    @property
    def activity(self) -> str:
        """A few words on unfinished work. Every page shows them, since its table may lack some photos."""
        job = self.status.latest_job
        if job is None or job.state != "running":
            if self.process:
                return f"{self.process.command.name}…"
            return f"{job.kind} unfinished" if job and job.state != "done" else ""
        stages = [stage for stage in job.progress if stage.stage != "ingest"] or job.progress
        name = "ingest" if [stage.stage for stage in stages] == ["ingest"] else job.kind
        done, total = sum(stage.done for stage in stages), sum(stage.total for stage in stages)
        return f"{name} {100 * done // max(total, 1)}%"

    def with_providers(self, view: View) -> View:
        """The view, with the study's first providers filled in where the user has chosen none."""
        provider = view.provider or next(iter(self.providers), None)
        others = [name for name in [*self.providers, *self.status.retired] if name != provider]
        provider_b = view.provider_b
        if provider_b is None or provider_b == provider:
            provider_b = next(iter(others), None)
        return replace(view, provider=provider, provider_b=provider_b, comparable=tuple(others))

    def start(self, command: Command) -> CommandProcess:
        """Start the command, unless a job is in its way. This reads the disk, so call it on a thread."""
        if self.process or (self.running and command.changes_study):
            raise AuditError("A job is running.", "Wait for it, or stop it with x on the Jobs screen.")
        return start_process(self.view.study, command)
