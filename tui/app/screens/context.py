"""What a page needs from the rest of the app. The controller provides it."""

from typing import Protocol

from ageaudit.tui.app.state import AppState
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.header import Location


class PageContext(Protocol):
    state: AppState

    @property
    def location(self) -> Location:
        """The pages on offer, and the one that the user is on."""

    def open_page(self, key: str) -> None:
        """Show the page that has this number. Any other key is ignored."""

    def turn_page(self, step: int) -> None:
        """Show the next page on offer, or with -1 the previous one."""

    def open_person(self, view: View, subject: str) -> None:
        """List one person's photos over the page on screen."""

    def choose_new_job(self) -> None:
        """Ask which kind of job to start, and open its form."""

    def resume_job(self) -> None:
        """Offer to resume the study's latest job."""

    def write_figure(self) -> None:
        """Ask which of the report's figures to write, and where."""

    def write_report(self) -> None:
        """Open the report's form."""

    async def poll(self) -> None:
        """Read the study's status now, and bring the page on screen up to date."""
