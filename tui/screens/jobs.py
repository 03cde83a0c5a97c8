"""Progress, and where every file went."""

import signal

from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cells import Row
from ageaudit.engine.demo.audit import NOTICE
from ageaudit.engine.jobs.job import RESUME
from ageaudit.engine.records import Job, Progress
from ageaudit.engine.text import duration, printable
from ageaudit.tui import tasks
from ageaudit.tui.background import off_thread
from ageaudit.tui.drawing import MUTED, bars, facts, line, lines, muted, paragraphs, section
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photos import Outcomes
from ageaudit.tui.sheet import Detail, Sheet, sheet_of
from ageaudit.tui.view import View

BAR = 20
WAITING = "Getting the photos and their labels ready.\nThe job carries on if you quit."
STATES = {"running": "$success", "done": "$success", "failed": "$error", "dead": "$error"}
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
    BINDINGS = (  # type: ignore[assignment]
        Binding("N", "", "New"),  # Every page has the key. This puts it in the footer.
        Binding("x", "stop", "Stop", tooltip="Stop the job"),
        Binding("r", "resume", "Resume", tooltip="Resume the latest job"),
        Binding("f", "failed", "Failed", tooltip="List the photos that any stage left out"),
        Binding("i", "enlarge", show=False),
        Binding("slash", "search", show=False),
        Binding("E", "export", show=False),
    )

    def version(self) -> object:
        return super().version(), self.desk.launched, self.desk.refusal

    def rest(self, took: float) -> float:
        return 0

    def load(self, view: View) -> Sheet:
        desk = self.desk
        latest = next(iter(desk.pulse.jobs), None)
        launched = desk.launched
        starting = (
            launched and launched.command.name != "report" and not (latest and latest.state == "running")
        )
        headline = lines(
            [
                line(("Not started. ", "bold $error"), desk.refusal) if desk.refusal else None,
                line(("Starting…", "bold $success")) if starting else None,
                _headline(latest) if latest and not starting else None,
            ]
        )
        empty = (
            WAITING
            if desk.running
            else "No photo has been taken in.\nPress N to audit photos, or I to import estimates."
        )
        if not desk.pulse.revision:
            return Sheet(headline=headline, empty=empty)
        sheet = sheet_of("status", view.study.status(), headline=headline, empty=empty, tone=_tone)
        return sheet.with_column(
            "count", "bars", "", bars([row["count"] for row in sheet.records], 30), "bar"
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        pulse = self.desk.pulse
        history = facts((f"{job.started} UTC", line(f"{job.kind:7}", _state(job))) for job in pulse.jobs)
        notes = [printable(text) for job in pulse.jobs[:1] for text in job.notes]
        return Detail(
            "Notes", paragraphs(lines([NOTICE * pulse.demo, *notes]), section("Latest jobs", [history]))
        )

    def opened(self, view: View, row: Row, column: str) -> Page:
        return Outcomes(self.desk, row["stage"], row["outcome"])

    def action_failed(self) -> None:
        self.app.push_screen(Outcomes(self.desk))

    def action_resume(self) -> None:
        self.desk.attempt(tasks.resume(self.desk))

    def action_stop(self) -> None:
        self.desk.attempt(self._stop())

    async def _stop(self) -> None:
        study, launched = self.view.study, self.desk.launched
        if await off_thread(lambda: study.exists() and study.stop()):
            return
        if launched:  # It is still reading the folder, and no job is on record to ask.
            launched.process.send_signal(signal.SIGINT)
        else:
            self.desk.tell("No job is running.")


def _tone(row: Row) -> str:
    return {"ok": "", "pending": "muted", "not_asked": "muted"}.get(row["outcome"], "warning")


def _state(job: Job) -> Content:
    state = "stopping" if job.state == "running" and job.stop_asked else job.state.replace("_", " ")
    return line((state, f"bold {STATES.get(job.state, '$warning')}"))


def _headline(job: Job) -> Content:
    message = "" if job.state == "needs_consent" else (job.message or "").removesuffix(RESUME)
    return lines(
        [
            line((f"{job.kind.capitalize()} ", "bold"), _state(job), (f"  started {job.started} UTC", MUTED)),
            lines([printable(" ".join(message.split())), ADVICE.get(job.state)], " "),
            facts((printable(stage.stage)[:14], _progress(stage, job)) for stage in job.progress),
        ]
    )


def _progress(stage: Progress, job: Job) -> Content:
    done = BAR * stage.done // stage.total if stage.total else BAR
    pace = [f"{stage.rate:,.{0 if stage.rate >= 10 else 1}f}/s" if stage.rate else ""]
    if job.state == "running" and stage.seconds_left:
        pace.append(f"{duration(stage.seconds_left)} left")
    drawn = line(("━" * done, "$primary"), ("╌" * (BAR - done), MUTED))
    return lines([drawn, f"{stage.done:,} of {stage.total:,}", *map(muted, pace)], "  ")
