"""Moves between pages, handles the keys that work on all of them, and follows the study's jobs."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import App, SystemCommand
from textual.screen import ModalScreen

from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.shared.catalogue import APPEARANCE
from ageaudit.tui.app import job_forms
from ageaudit.tui.app.background import run_in_background, run_in_thread
from ageaudit.tui.app.processes import CommandProcess
from ageaudit.tui.app.screens.context import Shortcut
from ageaudit.tui.app.screens.correlations import Correlations
from ageaudit.tui.app.screens.described import Described, Matches
from ageaudit.tui.app.screens.findings import Findings
from ageaudit.tui.app.screens.forms import find_photo_form
from ageaudit.tui.app.screens.jobs import Jobs
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photos import SinglePhoto
from ageaudit.tui.app.screens.sections import SECTIONS
from ageaudit.tui.app.screens.welcome import Choice, Welcome
from ageaudit.tui.app.state import AppState, read_status
from ageaudit.tui.app.widgets.header import Location

POLL_SECONDS = 0.5


class Controller:
    """Pages know it only as a `PageContext`.

    The screen stack holds the opening screen, then one section's page, then any photo lists and dialogs.
    """

    def __init__(self, app: App[AuditError], path: Path) -> None:
        """This reads the disk, so call it on a thread."""
        self._app = app
        self.state = AppState(path)
        self._page: type[Page] = Findings if self._has_results() else Jobs
        self.shortcuts = {
            "F": Shortcut("Find a photo by its name", self._find_photo),
            "T": Shortcut("Show the paper's Table III: errors over 5, ages 1-18", self._show_table_iii),
            "N": Shortcut("Audit photos: start a new job", self._starter(job_forms.start_run)),
            "I": Shortcut("Import a table of estimates", self._starter(job_forms.start_import)),
            "S": Shortcut("Stress the providers", self._starter(job_forms.start_stress)),
            "D": Shortcut("Describe a flag of your own, in words", self._starter(job_forms.start_describe)),
            "R": Shortcut("Write the report", self._starter(job_forms.start_report)),
        }

    def _has_results(self) -> bool:
        """Whether the latest job is done and some provider has been asked."""
        job = self.state.status.latest_job
        if job is None or job.state != "done":
            return False
        return bool(set(self.state.view.study.status()["stage"]) - {"ingest", "measure"})

    async def run(self) -> None:
        """Show the first screen, and poll the study until the app closes."""
        if self.state.status.revision:
            self._show(self._page)
        else:
            self._app.push_screen(self._welcome())
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.poll()

    def _welcome(self) -> Welcome:
        choices = [
            Choice(
                "Try the demo",
                "Drawn faces and two small estimators. Nothing is downloaded.",
                self._starter(job_forms.start_demo),
            ),
            Choice(
                "Audit photos",
                "A folder of photos with known ages, and the estimators to ask.",
                self._starter(job_forms.start_run),
            ),
            Choice(
                "Import estimates",
                "A table of ages and ready-made estimates.",
                self._starter(job_forms.start_import),
            ),
        ]
        return Welcome(self.state.view.study.path, choices)

    @property
    def location(self) -> Location:
        pages = [page.NAME for page in SECTIONS[self._section]]
        return Location(sections=list(SECTIONS), section=self._section, pages=pages, page=self._page.NAME)

    @property
    def _section(self) -> str:
        return next(name for name, pages in SECTIONS.items() if self._page in pages)

    @property
    def _page_is_covered(self) -> bool:
        """Whether a photo list or a dialog lies over the section's page."""
        return len(self._app.screen_stack) > 2

    def _show(self, page: type[Page]) -> None:
        """Each page stays installed, so that it keeps its table and cursor while another shows."""
        app = self._app
        while self._page_is_covered:
            app.pop_screen()
        if not app.is_screen_installed(page.__name__):
            app.install_screen(page(self), page.__name__)
        self._page = page
        if isinstance(app.screen, page):
            app.screen.sync()
        if len(app.screen_stack) == 1:
            app.push_screen(page.__name__)
        else:
            app.switch_screen(page.__name__)

    def turn_page(self, step: int) -> None:
        pages = SECTIONS[self._section]
        self._show(pages[(pages.index(self._page) + step) % len(pages)])

    def handle_key(self, key: str) -> None:
        sections = {str(number): name for number, name in enumerate(SECTIONS, 1)}
        if key in self.shortcuts:
            self.shortcuts[key].run()
        elif sections.get(key) == self._section:
            self.turn_page(0 if self._page_is_covered else 1)
        elif key in sections:
            self._show(SECTIONS[sections[key]][0])

    def palette_commands(self, screen: object) -> Iterator[SystemCommand]:
        if not isinstance(screen, Page):
            return
        for section, pages in SECTIONS.items():
            for page in pages:
                title = section if section == page.NAME else f"{section}: {page.NAME}"
                yield SystemCommand(title, (page.__doc__ or "").splitlines()[0], partial(self._show, page))
        for option in screen.OPTIONS:
            yield SystemCommand(option.purpose, f"Key {option.key}", partial(screen.change_option, option))
        for binding in screen.own_bindings():
            yield SystemCommand(
                binding.tooltip, f"Key {binding.key}", partial(screen.run_action, binding.action)
            )
        for key, shortcut in self.shortcuts.items():
            yield SystemCommand(shortcut.title, f"Key {key}", shortcut.run)
        yield SystemCommand("Export the table", "Key E", screen.action_export)
        yield SystemCommand("Help", "Key ?", screen.action_help)

    def _find_photo(self) -> None:
        async def find() -> None:
            if file := await self._app.push_screen_wait(find_photo_form(self.state.view.study)):
                self._app.push_screen(SinglePhoto(self, file))

        run_in_background(self._app, find())

    def _show_table_iii(self) -> None:
        self.state.view = replace(self.state.view, ages="1-18", where=(), errors="high", method="pearson")
        self._show(Correlations)

    def resume_job(self) -> None:
        self._start(job_forms.resume_job)

    def _starter(self, form: job_forms.JobForm) -> Callable[[], None]:
        return partial(self._start, form)

    def _start(self, form: job_forms.JobForm) -> None:
        """Open the form, and follow the process that it starts."""

        async def ask() -> None:
            self._follow(await form(self._app, self.state))

        run_in_background(self._app, ask())

    def _follow(self, process: CommandProcess | None) -> None:
        if process:
            self.state.process, self.state.start_error = process, ""
            if process.command.is_job:
                self._show(Jobs)
            elif process.command.name == "describe":
                self.state.describe_error = ""
                self._show(Described)

    async def poll(self) -> None:
        app, state = self._app, self.state
        # Check the process before the study, so that the status includes how its job ended.
        process, study = state.process, state.view.study
        ended = process is not None and await run_in_thread(process.popen.poll) is not None
        with suppress(AuditError, OSError):  # If the study is locked or gone, loading a page reports it.
            state.status = await run_in_thread(read_status, study)
        if not app.is_running or isinstance(app.screen, ModalScreen):
            return  # The user may be typing in a dialog, so do not open another over it.
        if process and ended and process is state.process:
            state.process = None
            run_in_background(app, self._report_ending(process))
        if isinstance(app.screen, Page):
            app.screen.sync()
        elif isinstance(app.screen, Welcome) and state.status.revision:
            self._show(Jobs)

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
            next_step = "Press 7 for the curves." if command.name == "stress" else "Press 1 for the findings."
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
            self._app.notify(f"{name} is added. Its matches are under Findings: Described.", markup=False)
