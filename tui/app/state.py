"""The state that every screen shares: what the user has chosen, and what the study's jobs are doing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.errors import AuditError
from ageaudit.engine.records import Job, Revision
from ageaudit.engine.study import Study
from ageaudit.engine.synthetic import is_demo
from ageaudit.tui.app.processes import Command, CommandProcess, start_process
from ageaudit.tui.app.view import View

MOST_JOBS = 100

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
    has_answers: bool = False
    """Whether the study has any provider."""

    @property
    def job_kinds(self) -> set[str]:
        return {job.kind for job in self.jobs}

    @property
    def is_triage(self) -> bool:
        """Whether this is a case file, whose photos have no ages to audit against."""
        return "triage" in self.job_kinds

    @property
    def latest_job(self) -> Job | None:
        return self.jobs[0] if self.jobs else None


def read_status(study: Study) -> StudyStatus:
    if not study.exists():
        return StudyStatus()
    versions = study.versions()
    retired = versions.loc[versions["current"].eq(False), "name"].tolist()
    return StudyStatus(
        study.revision(), study.jobs(MOST_JOBS), is_demo(study), tuple(reversed(retired)), len(versions) > 0
    )


class AppState:
    def __init__(self, path: Path, criteria_file: str = "") -> None:
        """This reads the disk, so call it on a thread."""
        self.view = View(Study.open(path)).with_criteria(criteria_file)
        self.status = read_status(self.view.study)
        self.providers: list[str] = []
        self._scales: dict[str, Scale] = {}
        self.process: CommandProcess | None = None
        """The command that this app started, until it ends."""
        self.start_error = ""
        """Why the last command ended before it became a job."""
        self.describe_error = ""
        """Why the last description was refused."""
        self.last_edited: Face | None = None
        """The photo that was last excluded or corrected, which `u` goes back to."""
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

    def read_providers(self) -> None:
        """This reads the study, so call it on a thread."""
        study = self.view.study
        providers = study.providers()
        self._scales = {name: study.scale(name) for name in (*providers, *self.status.retired)}
        self.providers = providers

    def with_providers(self, view: View) -> View:
        """The view, with the study's first providers filled in where the user has chosen none."""
        provider = view.provider or next(iter(self.providers), None)
        others = [name for name in [*self.providers, *self.status.retired] if name != provider]
        provider_b = view.provider_b
        if provider_b is None or provider_b == provider:
            provider_b = next(iter(others), None)
        scale = self._scales.get(provider or "", Scale())
        applies = scale.gives != "decision" and view.threshold_for in (None, scale.gives)
        return replace(
            view,
            provider=provider,
            scale=scale,
            threshold=view.threshold if applies else None,
            provider_b=provider_b,
            scale_b=self._scales.get(provider_b or "", Scale()),
            comparable=tuple(others),
        )

    def start(self, command: Command, study: Study | None = None) -> CommandProcess:
        """Start the command, unless a job is in its way. Given another study, the app switches to that.

        This reads the disk, so call it on a thread.
        """
        if self.process or (self.running and command.changes_study):
            raise AuditError("A job is running.", "Wait for it, or stop it with r on Jobs (0).")
        process = start_process(study or self.view.study, command)
        if study and study.path != self.view.study.path:
            self.view = View(study).with_criteria(self.view.criteria_file)
            self.status, self.providers, self.last_edited = read_status(study), [], None
        return process
