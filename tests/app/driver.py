"""Drives the app by keys, and reads the screen as a user would."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key

from ageaudit.tui.app.main import AuditApp
from ageaudit.tui.app.screens.page import Page

SMALL, LARGE = (80, 23), (200, 50)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def page(self):
        return self.app.screen

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "".join(strip.text.rstrip() + "\n" for strip in strips)

    @property
    def words(self):
        """The screen, or the dialog over it, without frames and line breaks."""
        lines = self.text.splitlines()
        for dialog in self.page.query(".dialog"):
            left, top, right, bottom = dialog.region.corners
            lines = [line[left:right] for line in lines[top:bottom]]
        return " ".join(" ".join(lines).replace("│", " ").split())

    @property
    def row(self):
        return self.page.selected.row

    @property
    def files(self):
        return [row["file"] for row in self.page.table.model.records]

    @property
    def notices(self):
        return " ".join(notice.message for notice in self.app._notifications)

    async def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"it never happened:\n{self.text}"
            await asyncio.sleep(0.03)

    async def see(self, words):
        await self.until(lambda: words in self.words)

    def _busy(self):
        page = self.page
        if self.app.typeahead.pending:
            return True
        if isinstance(page, Page):
            return page.loading_table or page.loading_panel or not page.has_loaded
        return page.id == "_default" or getattr(page, "busy", False)

    async def settle(self):
        for _ in range(2):
            await self.until(lambda: not self._busy())
            await self.pilot.pause(0.02)
        assert "unexpected" not in self.words + self.notices, self.text

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def burst(self, *keys):
        """The keys arrive together, as over a slow link."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))
        await self.pilot.pause()
        await self.settle()

    async def fill(self, **values):
        """Fill the open form and accept it."""
        await self.until(lambda: self.page.query(".field"))
        for name, value in values.items():
            self.page.query_one(f"#{name}").value = value if isinstance(value, bool) else str(value)
        await self.press("enter")

    async def choose(self, key, words):
        """Open a list with the key, narrow it by typing, and take its first entry."""
        await self.press(key)
        await self.until(lambda: self.page.query("OptionList"))
        await self.burst(*words, "enter")

    async def open_row(self, words):
        """Press Enter on the first row that has these words."""
        table = self.page.table
        table.jump_to(next(at for at, row in enumerate(table.rows) if words in row[0].text), 0)
        await self.settle()
        await self.press("enter")

    async def point(self, column=None, **wanted):
        """Put the cursor on the first cell whose row has these values."""
        table = self.page.table
        cells = (
            (row, at)
            for row, line in enumerate(table.rows)
            for at, cell in enumerate(line)
            if cell.record_index is not None
            and column in (None, table.model.columns[at].key)
            and wanted.items() <= table.model.records[cell.record_index].items()
        )
        table.jump_to(*next(cells))
        await self.settle()


@asynccontextmanager
async def opened(path, size=SMALL, criteria=""):
    async with AuditApp(path, str(criteria)).run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
