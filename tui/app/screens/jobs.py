"""Progress, and where every file went."""

import signal

from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.jobs.job import RESUME
from ageaudit.engine.records import Job, Progress
from ageaudit.engine.synthetic import NOTICE
from ageaudit.engine.tables.shared.titles import stage_title
from ageaudit.engine.text import duration, printable
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import (
    MUTED,
    bars,
    join_parts,
    key_values,
    line,
    muted,
    paragraphs,
    progress_bar,
    section,
)
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.panel_parts import appearance_advice
from ageaudit.tui.app.screens.photos import Outcomes
from ageaudit.tui.app.table_model import TableModel, headline_of, table_model
from ageaudit.tui.app.view import View

LATEST_JOBS = 10
WAITING = "Getting the photos and their labels ready.\nThe job carries on if you quit."
STATE_COLOURS = {"running": "$success", "done": "$success", "failed": "$error", "dead": "$error"}
NO_PHOTOS = "No photo has been taken in.\nPress n to audit photos or to import estimates."
ADVICE = {
    "dead": "Its process ended without a word. What it finished is stored. Press r to resume.",
    "interrupted": "What it finished is stored. Press r to resume.",
    "stopped": "Press r to resume.",
    "needs_consent": "Nothing was sent. Press r to be asked.",
}


class Jobs(Page):
    """The latest job's progress, and the outcome of every file at each stage.

    Jobs run apart from the app: quitting, or losing the link, does not stop them.
    """

    NAME = "Jobs"
    OPTIONS = ()
    NEEDS_ESTIMATES = False
    SHOWS_UPDATING = False
    BINDINGS = (  # type: ignore[assignment]
        Binding(
            "r", "stop_or_resume", "Stop or resume", tooltip="Stop the running job, or resume the latest"
        ),
        Binding("o", "other", "Left out", tooltip="List the photos that any stage left out"),
        Binding("i", "enlarge", show=False),
        Binding("slash", "search", show=False),
    )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A case file has no audit's stages, and so no photos behind them."""
        return not (self.state.status.is_triage and action in ("open", "other"))

    def version(self) -> object:
        return super().version(), self.state.process, self.state.start_error

    def reload_delay(self, load_seconds: float) -> float:
        return 0

    def load(self, view: View) -> TableModel:
        state = self.state
        job, process = state.status.latest_job, state.process
        job_is_running = job is not None and job.state == "running"
        parts = []
        if state.start_error:
            parts.append(line(("Not started. ", "bold $error"), state.start_error))
        if process and process.command.is_job and not job_is_running:
            parts.append(line(("Starting…", "bold $success")))
        elif job:
            parts.append(_headline(job))
        headline, empty = join_parts(parts), WAITING if state.running else NO_PHOTOS
        if state.status.is_triage:
            return TableModel(headline=headline, empty="Press 9 for the faces of this case.")
        if not state.status.revision:
            return TableModel(headline=headline, empty=empty)
        status = view.study.table("status")
        counts = status.rows
        if not state.running:  # A running job is reading the labels itself.
            headline = join_parts([headline, headline_of(status)])
        model = table_model("status", counts, headline=headline, empty=empty, style=_outcome_style)
        return model.with_column("count", "bars", "", bars(counts["count"].tolist(), 30), "bar")

    def explain(self, view: View, row: Row, column: str) -> Detail:
        status = self.state.status
        notes = [NOTICE] if status.is_demo else []
        if status.latest_job:
            notes += map(printable, status.latest_job.notes)
        if not (status.is_demo or self.state.running) and (advice := appearance_advice(view)):
            notes.append(advice)
        history = key_values(
            (f"{job.started} UTC", line(f"{job.kind:7}", _state(job))) for job in status.jobs[:LATEST_JOBS]
        )
        times = None if self.state.running else _response_times(view)
        return Detail("Notes", paragraphs(times, join_parts(notes)), aside=section("Latest jobs", [history]))

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        return Outcomes(self.context, row["stage"], row["outcome"])

    def action_other(self) -> None:
        self.app.push_screen(Outcomes(self.context))

    def action_stop_or_resume(self) -> None:
        if self.state.running:
            run_in_background(self.app, self._stop())
        else:
            self.context.resume_job()

    async def _stop(self) -> None:
        study, process = self.view.study, self.state.process
        if await run_in_thread(lambda: study.exists() and study.stop()):
            return
        if process:  # It is still reading the folder, so the study records no job that could be stopped.
            process.popen.send_signal(signal.SIGINT)
        else:
            self.app.notify("No job is running.")


def _response_times(view: View) -> Content | None:
    if not view.study.specs():
        return None
    timed = view.study.table("response_times").headline
    return section("Response times", [key_values((plain(one.provider), one.text) for one in timed)])


def _outcome_style(row: Row) -> str:
    return {"ok": "", "pending": "muted", "not_asked": "muted"}.get(row["outcome"], "warning")


def _state(job: Job) -> Content:
    state = "stopping" if job.state == "running" and job.stop_asked else job.state.replace("_", " ")
    return line((state, f"bold {STATE_COLOURS.get(job.state, '$warning')}"))


def _headline(job: Job) -> Content:
    message = "" if job.state == "needs_consent" else (job.message or "").removesuffix(RESUME)
    return join_parts(
        [
            line((f"{job.kind.capitalize()} ", "bold"), _state(job), (f"  started {job.started} UTC", MUTED)),
            join_parts([printable(" ".join(message.split())), ADVICE.get(job.state)], " "),
            key_values((stage_title(stage.stage)[:14], _progress(stage, job)) for stage in job.progress),
        ]
    )


def _progress(stage: Progress, job: Job) -> Content:
    pace = [f"{stage.rate:,.{0 if stage.rate >= 10 else 1}f}/s" if stage.rate else ""]
    if job.state == "running" and stage.seconds_left:
        pace.append(f"{duration(stage.seconds_left)} left")
    drawn = progress_bar(stage.done / stage.total if stage.total else 1)
    return join_parts([drawn, f"{stage.done:,} of {stage.total:,}", *map(muted, pace)], "  ")
