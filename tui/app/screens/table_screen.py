"""A table, a panel that explains it, and the workers that fill both."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.css.query import NoMatches
from textual.screen import Screen
from textual.widgets import Input, Static

from ageaudit.engine.cells import Row
from ageaudit.engine.text import printable
from ageaudit.tui.app.background import error_message, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import join_parts, line, muted, paragraphs
from ageaudit.tui.app.options import FILTER, SCOPE, Option, filters_of
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.table_model import TableModel
from ageaudit.tui.app.themes import TALL, WIDE
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.header import HeaderFacts, PageHeader
from ageaudit.tui.app.widgets.key_bar import PageFooter
from ageaudit.tui.app.widgets.panel import Panel
from ageaudit.tui.app.widgets.table import Table

DEBOUNCE_SECONDS = 0.04
"""How long the cursor must stay on a cell before the panel follows, so that a held key is not slowed."""
RELOAD_SECONDS = 10
"""While a job runs, the least time between two reloads of a table."""
ROW_ACTIONS = ("open", "enlarge", "search", "view", "gallery", "exclude", "correct")
"""The footer leaves these out while there is no row."""


class SelectedCell(NamedTuple):
    row: Row
    column: str


async def _unless_closed(work: Callable[[], Awaitable[None]]) -> None:
    """A result may arrive after the page's widgets have been removed."""
    with suppress(NoMatches):
        await work()


class TableScreen(Screen[None]):
    """It keeps the table, the panel and the header up to date with the view and the study."""

    NAME: ClassVar[str]
    OPTIONS: tuple[Option, ...] = SCOPE
    IS_FILTERED = False
    """Whether the filter holds here although the page has no key for it."""
    NEEDS_ESTIMATES = True
    SHOWS_UPDATING = True
    """Whether the header says so while the table reloads."""
    AUTO_FOCUS = "Table"

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self.context = context
        self.state = context.state
        self.table = Table()
        self.panel = Panel()
        self._header, self._footer = PageHeader(), PageFooter()
        self._headline, self._empty = Static(id="headline"), Static(id="empty")
        self._search_box: Input | None = None
        self.shown_view = self.state.view
        """The view that the table on screen was made from."""
        self.loading_table = self.loading_panel = self.has_loaded = False
        self._loaded: tuple[object, object] | None = None
        """The `request` and the `version` that the table on screen answers."""
        self._explained: SelectedCell | None = None
        self._next_reload = 0.0
        self._styled_in = self.app.theme
        # Textual would add these after the first layout, and then style and draw the page a second time.
        width, height = self.app.size
        self.add_class("-wide" if width >= WIDE else "-narrow", "-tall" if height >= TALL else "-short")

    def load(self, view: View) -> TableModel:
        """The page's table. Runs on a thread."""
        raise NotImplementedError

    def explain(self, view: View, row: Row, column: str) -> Detail:
        """What the panel says about a cell. Runs on a thread."""
        raise NotImplementedError

    def narrowed(self, view: View) -> View:
        """The view as this page applies it, for a page that has a choice of photos of its own."""
        return view

    def filters(self, view: View) -> list[str]:
        """What narrows this page's photos. The header shows it."""
        return filters_of(view) if FILTER in self.OPTIONS or self.IS_FILTERED else []

    @property
    def view(self) -> View:
        return self.state.view

    def set_view(self, view: View) -> None:
        self.state.view = view
        self.sync()

    @property
    def is_short(self) -> bool:
        """Whether the terminal has so few lines that sentences should be brief."""
        return self.has_class("-short")

    @property
    def selected(self) -> SelectedCell | None:
        """The record and the column's key under the cursor."""
        table = self.table
        if not table.rows or (index := table.rows[table.row][table.column].record_index) is None:
            return None
        return SelectedCell(table.model.records[index], table.model.columns[table.column].key)

    @property
    def is_drill_down(self) -> bool:
        """Whether this page was opened over a numbered one. Only those are installed."""
        return not self.app.is_screen_installed(self)

    def all_bindings(self) -> list[Binding]:
        """The key bindings that apply: Enter, then the page's own, then those that it inherits."""
        by_key: dict[str, Binding] = {}
        for page_class in type(self).__mro__:
            for binding in vars(page_class).get("BINDINGS", ()):
                if isinstance(binding, Binding):
                    by_key.setdefault(binding.key, binding)
        bindings = [one for one in by_key.values() if self.check_action(one.action.partition("(")[0], ())]
        return sorted(bindings, key=lambda binding: binding.key != "enter")

    def own_bindings(self) -> list[Binding]:
        """The bindings that are particular to this page. Only those have a tooltip."""
        return [binding for binding in self.all_bindings() if binding.tooltip]

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._headline
        yield Container(self.table, self.panel, self._empty, id="body")
        yield self._footer

    def on_screen_suspend(self) -> None:
        self._styled_in = self.app.theme

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = self._styled_in != self.app.theme  # Styling is slow, and seldom needed.
        self.skip_reload_delay()
        self.sync()

    def on_resize(self) -> None:
        self.sync()

    @property
    def can_go_back(self) -> bool:
        return self.has_class("-enlarged") or self._search_box is not None or self.is_drill_down

    def update_footer(self) -> None:
        idle = ROW_ACTIONS if self.has_class("-empty") else ()
        bindings = [binding for binding in self.all_bindings() if binding.action not in idle]
        self._footer.show(bindings, can_go_back=self.can_go_back)

    def sync(self) -> None:
        """Update the header, and reload the table if it is stale. The old table stays in the meantime."""
        if not self.is_mounted:
            return
        if not self.loading_table and self._is_stale():
            self.loading_table = True
            self.run_worker(_unless_closed(self._load))
        view = self.narrowed(self.state.with_providers(self.view))
        facts = HeaderFacts(
            location=self.context.location,
            opened=self.NAME if self.is_drill_down else "",
            options=self.OPTIONS,
            view=view,
            filters=self.filters(view),
            can_clear=FILTER in self.OPTIONS,
            updating=self.loading_table and self.SHOWS_UPDATING,
        )
        self._header.show(facts, self.state)
        self.update_footer()

    def request(self) -> object:
        """The user's choices that the table depends on. A change reloads it at once."""
        return self.view

    def version(self) -> object:
        """The state of the study that the table depends on. During a job, a change reloads it after a delay.

        The revision alone is not enough, since a stress job stores its answers without raising it. The
        status also holds each job's state and progress.
        """
        return self.state.status

    def reload_delay(self, load_seconds: float) -> float:
        """Slow tables wait longer, so that reloading takes little from the running job."""
        return max(RELOAD_SECONDS, 10 * load_seconds)

    def skip_reload_delay(self) -> None:
        """For a change that the user is waiting to see."""
        self._next_reload = 0

    async def show_edit(self, notice: str) -> None:
        """Say what the user has just changed in the study, and bring the table up to date."""
        self.app.clear_notifications()  # The previous edit's notice would contradict this one.
        self.app.notify(notice, markup=False)
        self.skip_reload_delay()
        await self.context.poll()

    def _is_stale(self) -> bool:
        if self._loaded is None:
            return True
        request, version = self._loaded
        if request != self.request():
            return True
        delayed = self.state.running and time.monotonic() < self._next_reload
        return version != self.version() and not delayed

    async def _load(self) -> None:
        start, view, loaded = time.monotonic(), self.view, (self.request(), self.version())
        try:
            self.shown_view, model = await run_in_thread(self._prepare_and_load, view)
        except Exception as error:
            self.shown_view, model = view, TableModel(empty=error_message(error))
        self._loaded, self._explained, self.loading_table = loaded, None, False
        self._next_reload = time.monotonic() + self.reload_delay(time.monotonic() - start)
        self.has_loaded = True
        self._headline.update(model.headline)
        self._headline.display = bool(model.headline)
        self._empty.update(line(model.empty))
        self.set_class(not model.rows and bool(model.empty), "-empty")
        self.table.show(model)
        self.table.refresh(layout=True)
        if self.focused is None:
            self.set_focus(self.table)
        self.sync()

    def _prepare_and_load(self, view: View) -> tuple[View, TableModel]:
        view = self.prepared(view)
        return view, self.load(view)

    def prepared(self, view: View) -> View:
        """The view that `load` gets, with the defaults that depend on the study. Runs on a thread."""
        if not self.NEEDS_ESTIMATES:
            return view
        self.state.read_providers()
        return self.narrowed(self.state.with_providers(view))

    def on_table_moved(self) -> None:
        """Textual calls this handler in each class that defines it, so subclasses do not call `super`."""
        if not self.loading_panel:
            self.loading_panel = True
            self.run_worker(_unless_closed(self._update_panel))

    async def _update_panel(self) -> None:
        """Explain the selected cell, and start again if the cursor has moved in the meantime."""
        delay = DEBOUNCE_SECONDS if self._explained else 0
        while (cell := self.selected) and cell != self._explained:
            await asyncio.sleep(delay)
            delay = DEBOUNCE_SECONDS
            if cell != self.selected:
                continue
            self._explained = cell
            try:
                detail = await run_in_thread(self.explain, self.shown_view, cell.row, cell.column)
            except Exception as error:
                detail = Detail(text=line(error_message(error)))
            if cell == self.selected:
                notes = (muted(printable(note)) for note in self.table.model.notes)
                text = paragraphs(detail.text, join_parts(notes))
                self.show_detail(replace(detail, text=text))
            else:
                self._explained = None
        if cell is None:
            self._explained = None
            self.show_detail(Detail(text=muted(self.no_match_text())))
        self.loading_panel = False

    def show_detail(self, detail: Detail) -> None:
        self.panel.show(detail)

    def no_match_text(self) -> str:
        return "No row matches the search."
