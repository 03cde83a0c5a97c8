"""The base of every page whose numbers lead to a list of photos."""

import asyncio
from contextlib import suppress
from functools import partial

from textual.binding import Binding

from ageaudit.engine.cells import Row
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.photo_query import PhotoQuery, fetch_photos
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photo_list import FIRST_PHOTOS, PhotoList
from ageaudit.tui.app.screens.photos import LargestErrors
from ageaudit.tui.app.view import View

PREFETCH_SECONDS = 0.1


class AnalysisPage(Page):
    """A subclass implements `photo_query` in place of `drill_down`."""

    BINDINGS = (  # type: ignore[assignment]
        Binding("g", "gallery", "Gallery", tooltip="Show the faces behind this, side by side"),
    )

    def photo_query(self, view: View, row: Row, column: str) -> PhotoQuery:
        """The photos that make up a cell's number. Runs on a thread."""
        raise NotImplementedError

    def view_of(self, view: View, row: Row) -> View:
        """The view that a row's number comes from, for a page whose rows differ in that."""
        return view

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        view = self.view_of(view, row)
        return LargestErrors(self.context, view, partial(self.photo_query, view, row, column))

    def has_photos(self, row: Row) -> bool:
        """Whether photos lie behind this row, and not another page."""
        return True

    def action_gallery(self) -> None:
        if (cell := self.selected) and self.has_photos(cell.row):
            page = self.drill_down(self.shown_view, *cell)
            if isinstance(page, PhotoList):
                page.opens_as_gallery = True
            self.app.push_screen(page)

    def on_table_moved(self) -> None:
        if not self.state.running:
            self.run_worker(self._prefetch, group="prefetch", exclusive=True)  # type: ignore[arg-type]

    async def _prefetch(self) -> None:
        """Put the selected cell's photos in the engine's cache, so that Enter is quick on a large study."""
        await asyncio.sleep(PREFETCH_SECONDS)
        if (cell := self.selected) and self.has_photos(cell.row):
            view = self.view_of(self.shown_view, cell.row)
            with suppress(Exception):  # The list reports the error if the user opens it.
                await run_in_thread(lambda: fetch_photos(view, self.photo_query(view, *cell), FIRST_PHOTOS))
