"""The open study: which screen shows, what its jobs are doing, and the job that this app started."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from textual.app import App, SystemCommand
from textual.screen import ModalScreen, Screen

from ageaudit.engine.demo.audit import is_demo
from ageaudit.engine.errors import AuditError
from ageaudit.engine.records import Job, Revision
from ageaudit.engine.study import Study
from ageaudit.tui import asking, tasks
from ageaudit.tui.background import off_thread, problem
from ageaudit.tui.launch import Command, Launch, launch
from ageaudit.tui.screens.dialogs import Confirm
from ageaudit.tui.screens.findings import Findings
from ageaudit.tui.screens.jobs import Jobs
from ageaudit.tui.screens.keys import own_keys
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.sections import SECTIONS
from ageaudit.tui.screens.welcome import Welcome
from ageaudit.tui.view import View

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Pulse:
    """What is cheap to know of a study. With no study there is no revision."""

    revision: Revision | None = None
    jobs: list[Job] = field(default_factory=list)
    demo: bool = False
    retired: tuple[str, ...] = ()


def take_pulse(study: Study) -> Pulse:
    if not study.exists():
        return Pulse()
    versions = study.versions()
    retired = tuple(compress(versions["name"], versions["current"].eq(False)))
    return Pulse(study.revision(), study.jobs(), is_demo(study), retired[::-1])


class Desk:
    sections = SECTIONS
    tasks = tasks.TASKS

    def __init__(self, app: App[Any], path: Path) -> None:
        """This reads the disk, so it is called on a thread."""
        self.app = app
        self.view = View(Study.open(path))
        self.pulse = take_pulse(self.view.study)
        self.providers: list[str] = []
        self.launched: Launch | None = None
        self.refusal = ""
        """Why the last command ended before it became a job."""
        self.last_excluded: str | None = None
        self.typed: dict[str, dict[str, str]] = {}
        self.page: type[Page] = Jobs
        answered = self.pulse.revision and set(self.view.study.status()["stage"]) - {"ingest", "measure"}
        if answered and self.pulse.jobs and self.pulse.jobs[0].state == "done":
            self.page = Findings

    @property
    def section(self) -> str:
        return next(name for name, pages in SECTIONS.items() if self.page in pages)

    @property
    def covered(self) -> bool:
        """Whether photos or a dialog lie over the page, which itself lies over the opening screen."""
        return len(self.app.screen_stack) > 2

    @property
    def running(self) -> bool:
        return self.launched is not None or any(job.state == "running" for job in self.pulse.jobs[:1])

    @property
    def activity(self) -> str:
        """Every page shows this, since a table may rest on part of the photos."""
        job = self.pulse.jobs[0] if self.pulse.jobs else None
        if job is None or job.state != "running":
            if self.launched:
                return f"{self.launched.command.name}…"
            return f"{job.kind} unfinished" if job and job.state != "done" else ""
        stages = [stage for stage in job.progress if stage.stage != "ingest"] or job.progress
        name = "ingest" if [stage.stage for stage in stages] == ["ingest"] else job.kind
        return f"{name} {100 * sum(s.done for s in stages) // max(sum(s.total for s in stages), 1)}%"

    def resolved(self, view: View) -> View:
        """With its providers named."""
        provider = view.provider or next(iter(self.providers), None)
        others = [name for name in [*self.providers, *self.pulse.retired] if name != provider]
        rival = view.rival if view.rival and view.rival != provider else next(iter(others), None)
        return replace(view, provider=provider, rival=rival, rivals=tuple(others))

    def show(self, page: type[Page]) -> None:
        """A page stays installed, so it keeps its table and cursor while another shows."""
        while self.covered:
            self.app.pop_screen()
        if not self.app.is_screen_installed(page.__name__):
            self.app.install_screen(page(self), page.__name__)
        self.page = page
        if isinstance(self.app.screen, page):
            self.app.screen.sync()
        first = len(self.app.screen_stack) == 1
        (self.app.push_screen if first else self.app.switch_screen)(page.__name__)

    def turn(self, step: int) -> None:
        pages = SECTIONS[self.section]
        self.show(pages[(pages.index(self.page) + step) % len(pages)])

    def press(self, key: str) -> None:
        """The keys that work on every page."""
        numbered = {str(number): name for number, name in enumerate(SECTIONS, 1)}
        if key in self.tasks:
            self.attempt(self.tasks[key][1](self))
        elif numbered.get(key) == self.section:
            self.turn(0 if self.covered else 1)
        elif key in numbered:
            self.show(SECTIONS[numbered[key]][0])

    def commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        if not isinstance(screen, Page):
            return
        for name, pages in SECTIONS.items():
            for page in pages:
                title = name if name == page.NAME else f"{name}: {page.NAME}"
                yield SystemCommand(title, (page.__doc__ or "").splitlines()[0], partial(self.show, page))
        for option in screen.OPTIONS:
            yield SystemCommand(option.purpose, f"Key {option.key}", partial(asking.change, screen, option))
        for binding in own_keys(screen):
            yield SystemCommand(
                binding.tooltip, f"Key {binding.key}", partial(screen.run_action, binding.action)
            )
        for key, (title, _) in self.tasks.items():
            yield SystemCommand(title, f"Key {key}", partial(self.press, key))
        yield SystemCommand("Export the table", "Key E", screen.action_export)
        yield SystemCommand("Help", "Key ?", screen.action_help)

    def tell(self, text: str | None) -> None:
        if text:
            self.app.notify(text, markup=False)

    def attempt(self, work: Awaitable[object]) -> None:
        """Do something in the background, and say why if it cannot be done."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                self.app.notify(problem(error), severity="error", markup=False, timeout=10)

        self.app.run_worker(guarded())

    def launch(self, command: Command) -> Launch:
        """For a thread. Hand the result to `follow`."""
        if self.launched or (self.running and command.name != "report"):
            raise AuditError("A job is running.", "Wait for it, or stop it with x on the Jobs screen.")
        return launch(self.view.study, command)

    def follow(self, started: Launch | None) -> None:
        if started:
            self.launched, self.refusal = started, ""
            if started.command.name != "report":
                self.show(Jobs)

    async def watch(self) -> None:
        if self.pulse.revision:
            self.show(self.page)
        else:
            self.app.push_screen(Welcome(self))
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.poll()

    async def poll(self) -> None:
        # The process is looked at first, so that the pulse holds how its job ended.
        started, study = self.launched, self.view.study
        ended = started and await off_thread(started.process.poll) is not None
        with suppress(AuditError, OSError):  # Busy, or gone: the page's own reading says so.
            self.pulse = await off_thread(take_pulse, study)
        if not self.app.is_running or isinstance(self.app.screen, ModalScreen):
            return  # A question must not land in the middle of the user's typing.
        if started and ended and started is self.launched:
            self.launched = None
            self.attempt(self._conclude(started))
        if isinstance(self.app.screen, Page):
            self.app.screen.sync()
        elif isinstance(self.app.screen, Welcome) and self.pulse.revision:
            self.show(Jobs)

    async def _conclude(self, ended: Launch) -> None:
        command = ended.command
        job = next((job for job in self.pulse.jobs if job.id > ended.jobs_before), None)
        if command.name == "report":
            words = await off_thread(ended.last_words)
            if ended.process.returncode:
                raise AuditError(words)
            self.tell(words)
        elif not ended.process.returncode:
            self.tell(
                "The job is done. Press 7 for the curves."
                if command.name == "stress"
                else "The job is done. Press 1 for the findings."
            )
        elif job and job.state == "needs_consent":
            if await self.app.push_screen_wait(Confirm("Upload photos?", job.message or "", "Upload")):
                agreed = replace(command, flags=(*command.flags, "--allow-upload"))
                self.follow(await off_thread(self.launch, agreed))
        elif job is None or job.state == "done":
            self.refusal = await off_thread(ended.last_words)
