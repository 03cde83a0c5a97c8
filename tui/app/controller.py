"""Moves between pages, handles the keys that work on all of them, and follows the study's jobs."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.app import App, SystemCommand
from textual.screen import ModalScreen

from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.shared.catalogue import APPEARANCE
from ageaudit.tui.app import job_forms
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.processes import CommandProcess
from ageaudit.tui.app.screens.described import Described, Matches
from ageaudit.tui.app.screens.dialogs import Choice, Picker
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.pages import PAGES
from ageaudit.tui.app.screens.photos import Person
from ageaudit.tui.app.screens.welcome import Start, Welcome
from ageaudit.tui.app.state import AppState, read_status
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.header import Location

POLL_SECONDS = 0.5
OVERVIEW, TRIAGE, JOBS = "1", "9", "0"
NEW_JOBS = (
    (Choice("run", "Audit photos", "Ask estimators about photos of known age"), job_forms.start_run),
    (
        Choice("import", "Import answers", "A table of estimates, decisions or scores"),
        job_forms.start_import,
    ),
    (Choice("stress", "Stress the providers", "Degrade some photos, and ask again"), job_forms.start_stress),
    (Choice("triage", "Triage photos", "Rank faces of unknown age, youngest first"), job_forms.start_triage),
    (Choice("describe", "Describe a flag", "An attribute of your own, in words"), job_forms.start_describe),
)
_AFTER_A_JOB = {"stress": "Press 8 for what it did.", "triage": "The queue is complete."}


class Controller:
    """Pages know it only as a `PageContext`.

    The screen stack holds the opening screen, then one numbered page, then what was opened over it.
    """

    def __init__(self, app: App[AuditError], path: Path, criteria_file: str = "") -> None:
        """This reads the disk, so call it on a thread."""
        self._app = app
        self.state = AppState(path, criteria_file)
        self._page_key = self._first_page()
        self._awaits_queue = False
        """Whether a triage has been started from here, and its case file is yet to appear."""

    def _first_page(self) -> str:
        status = self.state.status
        if status.is_triage:
            return TRIAGE
        is_done = status.latest_job is not None and status.latest_job.state == "done"
        return OVERVIEW if is_done and status.has_answers else JOBS

    async def run(self) -> None:
        """Show the first screen, and poll the study until the app closes."""
        if self.state.status.revision:
            self.open_page(self._page_key)
        else:
            self._app.push_screen(self._welcome())
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.poll()

    def _welcome(self) -> Welcome:
        demo = Start(
            "Try the demo",
            "Drawn faces and two small estimators. Nothing is downloaded.",
            partial(self._start, job_forms.start_demo),
        )
        others = [
            Start(choice.title, f"{choice.meaning}.", partial(self._start, form))
            for choice, form in NEW_JOBS
            if choice.key in ("run", "import", "triage")
        ]
        return Welcome(self.state.view.study.path, [demo, *others])

    @property
    def _offered(self) -> list[str]:
        return [key for key, entry in PAGES.items() if key == self._page_key or entry.is_offered(self.state)]

    @property
    def location(self) -> Location:
        return Location({key: PAGES[key].page.NAME for key in self._offered}, PAGES[self._page_key].page.NAME)

    def open_page(self, key: str) -> None:
        """Each page stays installed, so that it keeps its table and cursor while another shows."""
        if key not in PAGES:
            return
        app, page = self._app, PAGES[key].page
        while len(app.screen_stack) > 2:
            app.pop_screen()
        if not app.is_screen_installed(page.NAME):
            app.install_screen(page(self), page.NAME)
        self._page_key = key
        if type(app.screen) is page:
            app.screen.sync()
        if len(app.screen_stack) == 1:
            app.push_screen(page.NAME)
        else:
            app.switch_screen(page.NAME)

    def turn_page(self, step: int) -> None:
        keys = self._offered
        self.open_page(keys[(keys.index(self._page_key) + step) % len(keys)])

    def open_person(self, view: View, subject: str) -> None:
        self._app.push_screen(Person(self, view, subject))

    def palette_commands(self, screen: object) -> Iterator[SystemCommand]:
        if not isinstance(screen, Page):
            return
        for key in self._offered:
            page = PAGES[key].page
            yield SystemCommand(page.NAME, (page.__doc__ or "").splitlines()[0], partial(self.open_page, key))
        for option in screen.OPTIONS:
            yield SystemCommand(option.purpose, f"Key {option.key}", partial(screen.change_option, option))
        for binding in screen.own_bindings():
            key = self._app.get_key_display(binding)
            yield SystemCommand(binding.tooltip, f"Key {key}", partial(screen.run_action, binding.action))
        for choice, form in NEW_JOBS:
            yield SystemCommand(choice.title, choice.meaning, partial(self._start, form))
        yield SystemCommand("Write the report", "One HTML page to hand in", self.write_report)
        yield SystemCommand("Write a table or a figure", "Key w", screen.action_write)
        yield SystemCommand("Help", "Key ?", screen.action_help)

    def choose_new_job(self) -> None:
        forms = {choice.key: form for choice, form in NEW_JOBS}
        choices = [
            choice for choice, _ in NEW_JOBS if choice.key == "triage" or not self.state.status.is_triage
        ]
        self._app.push_screen(Picker("New", choices), lambda key: self._start(forms[key]) if key else None)

    def write_figure(self) -> None:
        self._start(job_forms.start_figure)

    def write_report(self) -> None:
        self._start(job_forms.start_case_report if self.state.status.is_triage else job_forms.start_report)

    def resume_job(self) -> None:
        self._start(job_forms.resume_job)

    def _start(self, form: job_forms.JobForm) -> None:
        """Open the form, and follow the process that it starts."""

        async def ask() -> None:
            self._follow(await form(self._app, self.state))

        run_in_background(self._app, ask())

    def _follow(self, process: CommandProcess | None) -> None:
        if process:
            self.state.process, self.state.start_error = process, ""
            self._awaits_queue = process.command.name == "triage"
            if process.command.is_job:
                self.open_page(JOBS)
            elif process.command.name == "describe":
                self.state.describe_error = ""
                if not isinstance(self._app.screen, Described):
                    self._app.push_screen(Described(self))

    async def poll(self) -> None:
        app, state = self._app, self.state
        # Check the process before the study, so that the status includes how its job ended.
        process, study = state.process, state.view.study
        ended = process is not None and await run_in_thread(process.popen.poll) is not None
        with suppress(AuditError, OSError):  # If the study is locked or gone, loading a page reports it.
            status = await run_in_thread(read_status, study)
            if study is state.view.study:  # A form may have switched to another study meanwhile.
                state.status = status
        if not app.is_running or isinstance(app.screen, ModalScreen):
            return  # The user may be typing in a dialog, so do not open another over it.
        if process and ended and process is state.process:
            state.process = None
            run_in_background(app, self._report_ending(process))
        if self._awaits_queue and state.status.is_triage:
            self._awaits_queue = False
            self.open_page(TRIAGE)
        elif isinstance(app.screen, Page):
            app.screen.sync()
        elif isinstance(app.screen, Welcome) and state.status.revision:
            self.open_page(JOBS)

    async def _report_ending(self, process: CommandProcess) -> None:
        """Tell the user how this app's command ended, or ask for the consent that it stopped for."""
        command, failed = process.command, bool(process.popen.returncode)
        job = next((job for job in self.state.status.jobs if job.id > process.previous_job_id), None)
        if command.name == "describe":
            await self._report_description(process)
        elif not command.is_job:
            message = await run_in_thread(process.log_tail)
            if failed:
                raise AuditError(message)
            self._app.notify(message, markup=False)
        elif not failed:
            next_step = _AFTER_A_JOB.get(command.name, "Press 1 for the overview.")
            self._app.notify(f"The job is done. {next_step}")
        elif job and job.state == "needs_consent":
            self._follow(await job_forms.confirm_upload(self._app, self.state, command, job))
        elif job is None or job.state == "done":  # No job's record explains the failure.
            self.state.start_error = await run_in_thread(process.log_tail)

    async def _report_description(self, process: CommandProcess) -> None:
        """Open the new flag's matches, unless the user has gone on to another page."""
        name = APPEARANCE + process.command.words[0].removeprefix(APPEARANCE)
        is_waiting = isinstance(self._app.screen, Described)
        if process.popen.returncode:
            self.state.describe_error = await run_in_thread(process.log_tail)
            if not is_waiting:
                raise AuditError(self.state.describe_error)
        elif is_waiting:
            self._app.push_screen(Matches(self, name))
        else:
            self._app.notify("The flag is added. Its matches are on Findings, under your own flags.")
