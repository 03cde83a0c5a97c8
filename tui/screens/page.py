"""What every screen of a study shares: a table, a panel, and the workers that fill them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.css.query import NoMatches
from textual.screen import Screen
from textual.widgets import Input, Static

from ageaudit.engine.cells import Row
from ageaudit.tui import asking
from ageaudit.tui.background import off_thread, problem
from ageaudit.tui.drawing import line, muted
from ageaudit.tui.options import SCOPE, Option
from ageaudit.tui.screens.dialogs import Help
from ageaudit.tui.screens.keys import help_text
from ageaudit.tui.sheet import Detail, Sheet
from ageaudit.tui.view import View
from ageaudit.tui.widgets.bars import Bars, Keys
from ageaudit.tui.widgets.panel import Panel, Prose
from ageaudit.tui.widgets.table import Table

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

SETTLE_SECONDS = 0.04
"""How long the cursor rests before the panel follows, so that a held key is not slowed."""
JOB_REST_SECONDS = 10
"""While a job runs, tables rest this long between updates, or ten times as long as they take."""


async def _unless_closed(work: Callable[[], Awaitable[None]]) -> None:
    """A result may arrive while its page is being taken apart."""
    with suppress(NoMatches):
        await work()


class Page(Screen[None]):
    """A page gives `load` and `explain`, which run on threads, and `opened`. Its docstring is the help."""

    NAME: ClassVar[str]
    OPTIONS: tuple[Option, ...] = SCOPE
    NEEDS_ESTIMATES = True
    AUTO_FOCUS = "Table"
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Photos"),
        Binding("i", "enlarge", "Panel"),
        Binding("slash", "search", "Search"),
        Binding("E", "export", "Export"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "back(True)", "Back"),
        Binding("escape", "back(False)", show=False),
        Binding("tab", "turn(1)", show=False),
        Binding("shift+tab", "turn(-1)", show=False),
        Binding("comma", "step(-1)", show=False),
        Binding("full_stop", "step(1)", show=False),
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.table = Table()
        self.panel = Panel()
        self.shown_view = desk.view
        """The view that the table on screen was made from."""
        self.loading_table = self.loading_panel = False
        self._loaded: tuple[View, object] | None = None
        self._explained: tuple[Row, str] | None = None
        self._rests_until = 0.0

    def load(self, view: View) -> Sheet:
        raise NotImplementedError

    def explain(self, view: View, row: Row, column: str) -> Detail:
        raise NotImplementedError

    def opened(self, view: View, row: Row, column: str) -> Page | None:
        """The screen that Enter leads to."""
        raise NotImplementedError

    @property
    def view(self) -> View:
        return self.desk.view

    def choose(self, view: View) -> None:
        self.desk.view = view
        self.sync()

    @property
    def spot(self) -> tuple[Row, str] | None:
        """The row and the column's key under the cursor."""
        table = self.table
        if not table.lines or (place := table.lines[table.row][table.column].place) is None:
            return None
        return table.sheet.records[place], table.sheet.heads[table.column].key

    def compose(self) -> ComposeResult:
        yield Bars()
        yield Static(id="headline")
        with Container(id="body"):
            yield self.table
            yield self.panel
            yield Static(id="empty")
        yield Keys(self)

    def on_screen_resume(self) -> None:
        self.wake()
        self.sync()

    def sync(self) -> None:
        """Bring the screen up to date with the view and the study. The old table stays until then."""
        if self.is_mounted and not self.loading_table and self._is_stale():
            self.loading_table = True
            self.run_worker(_unless_closed(self._load))
        for bars in self.query(Bars):
            bars.show(self)

    def version(self) -> object:
        """What the table depends on, besides the view.

        The revision alone is not enough: a stress job stores its answers without raising it, and how a job
        ended is not part of it. So the jobs' states and progress count too.
        """
        return self.desk.pulse

    def _is_stale(self) -> bool:
        if self._loaded is None or self._loaded[0] != self.view:
            return True
        resting = self.desk.running and time.monotonic() < self._rests_until
        return self._loaded[1] != self.version() and not resting

    def wake(self) -> None:
        """The user is waiting to see a change, so even a running job does not put it off."""
        self._rests_until = 0

    async def _load(self) -> None:
        start, loaded = time.monotonic(), (self.view, self.version())
        try:
            self.shown_view, sheet = await off_thread(self._resolve_and_load, loaded[0])
        except Exception as error:
            self.shown_view, sheet = loaded[0], Sheet(empty=problem(error))
        self._loaded, self._explained, self.loading_table = loaded, None, False
        self._rests_until = time.monotonic() + self.rest(time.monotonic() - start)
        self.query_one("#headline", Static).update(sheet.headline)
        self.query_one("#headline").display = bool(sheet.headline)
        self.query_one("#empty", Static).update(line(sheet.empty))
        self.set_class(not sheet.lines, "-empty").add_class("-loaded")
        self.table.show(sheet)
        self.table.refresh(layout=True)
        if self.focused is None:
            self.table.focus()
        self.sync()

    def rest(self, took: float) -> float:
        return max(JOB_REST_SECONDS, 10 * took)

    def _resolve_and_load(self, view: View) -> tuple[View, Sheet]:
        if self.NEEDS_ESTIMATES:
            self.desk.providers = view.study.providers()
            view = self.desk.resolved(view)
        return view, self.load(view)

    def on_table_moved(self) -> None:
        if not self.loading_panel:
            self.loading_panel = True
            self.run_worker(_unless_closed(self._explain))

    async def _explain(self) -> None:
        """One at a time, and always for where the cursor is by then."""
        while (spot := self.spot) and spot != self._explained:
            await asyncio.sleep(SETTLE_SECONDS if self._explained else 0)
            if spot != self.spot:
                continue
            self._explained = spot
            try:
                detail = await off_thread(self.explain, self.shown_view, *spot)
            except Exception as error:
                detail = Detail(text=line(problem(error)))
            if spot == self.spot:
                await self.panel.show(detail)
            else:
                self._explained = {}, ""
        if spot is None:
            self._explained = None
            await self.panel.show(Detail(text=muted(self.no_match())))
        self.loading_panel = False

    def no_match(self) -> str:
        return "No row matches the search."

    def on_key(self, event: events.Key) -> None:
        if option := next((option for option in self.OPTIONS if option.key == event.character), None):
            asking.change(self, option)
        elif event.character:
            self.desk.press(event.character)

    def on_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if self.spot and (page := self.opened(self.shown_view, *self.spot)):
            self.app.push_screen(page)

    def action_enlarge(self) -> None:
        self.toggle_class("-enlarged")
        self.query_one(Keys).show()
        self.call_after_refresh((self.query_one(Prose) if self.has_class("-enlarged") else self.table).focus)

    def action_step(self, down: int) -> None:
        self.table.action_move(down, 0)

    def action_turn(self, step: int) -> None:
        self.desk.turn(step)

    @property
    def can_go_back(self) -> bool:
        return (
            self.has_class("-enlarged") or bool(self.query(Input)) or not self.app.is_screen_installed(self)
        )

    async def action_back(self, or_quit: bool) -> None:
        if self.has_class("-enlarged"):
            self.action_enlarge()
        elif self.query(Input):
            await self.query(Input).remove()
            self.query_one(Keys).show()
            self.table.search("")
            self.table.focus()
        elif self.desk.covered:
            self.app.pop_screen()
        elif or_quit:
            self.app.exit()

    async def action_search(self) -> None:
        if not self.query(Input):
            await self.mount(Input(placeholder="Search the rows", id="search", compact=True), after="#body")
            self.query_one(Keys).show()
        self.set_focus(self.query_one(Input))

    def on_input_changed(self, event: Input.Changed) -> None:
        self.table.search(event.value)

    def on_input_submitted(self) -> None:
        self.set_focus(self.table)

    def action_export(self) -> None:
        places = dict.fromkeys(c.place for one in self.table.lines for c in one if c.place is not None)
        if places:
            asking.export(self, self.table.sheet.frame.iloc[list(places)])

    def action_help(self) -> None:
        self.app.push_screen(Help(self.NAME, help_text(self)))
