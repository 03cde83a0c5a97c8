"""What a page needs from the rest of the app. The controller provides it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from ageaudit.tui.app.state import AppState
from ageaudit.tui.app.widgets.header import Location


@dataclass(frozen=True)
class Shortcut:
    title: str
    run: Callable[[], None]


class PageContext(Protocol):
    state: AppState

    @property
    def location(self) -> Location:
        """The section and page that the user is on."""

    @property
    def shortcuts(self) -> Mapping[str, Shortcut]:
        """The commands that work on every page, by their keys."""

    def handle_key(self, key: str) -> None:
        """Act on a shortcut or a section's number. Any other key is ignored."""

    def turn_page(self, step: int) -> None:
        """Show the section's next page, or with -1 its previous one."""

    def resume_job(self) -> None:
        """Offer to resume the study's latest job."""

    async def poll(self) -> None:
        """Read the study's status now, and bring the page on screen up to date."""
