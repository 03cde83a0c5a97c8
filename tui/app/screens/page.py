"""The base of every page: a table, a panel that explains it, and the workers that fill both."""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple

import pandas as pd
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.css.query import NoMatches
from textual.screen import Screen
from textual.widgets import Input, Static

from ageaudit.engine.cells import Row
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.text import counted, printable
from ageaudit.tui.app.background import error_message, run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import join_parts, line, muted, paragraphs
from ageaudit.tui.app.options import SCOPE, CycleOption, FormOption, GroupingOption, Option
from ageaudit.tui.app.screens import forms
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.dialogs import Help, Picker
from ageaudit.tui.app.screens.help import help_text
from ageaudit.tui.app.table_model import TableModel
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.footer import PageFooter
from ageaudit.tui.app.widgets.header import PageHeader
from ageaudit.tui.app.widgets.panel import Panel, ScrollingText
from ageaudit.tui.app.widgets.table import Table

DEBOUNCE_SECONDS = 0.04
"""How long the cursor must stay on a cell before the panel follows, so that a held key is not slowed."""
RELOAD_SECONDS = 10
"""While a job runs, the least time between two reloads of a table."""


class SelectedCell(NamedTuple):
    row: Row
    column: str


async def _unless_closed(work: Callable[[], Awaitable[None]]) -> None:
    """A result may arrive after the page's widgets have been removed."""
    with suppress(NoMatches):
        await work()


class Page(Screen[None]):
    """A subclass implements `load`, `explain` and `drill_down`. Its docstring is the help that `?` shows."""

    NAME: ClassVar[str]
    OPTIONS: tuple[Option, ...] = SCOPE
    NEEDS_ESTIMATES = True
    SHOWS_UPDATING = True
    """Whether the header says so while the table reloads."""
    AUTO_FOCUS = "Table"
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Photos"),
        Binding("i", "enlarge", "Panel"),
        Binding("slash", "search", "Search"),
        Binding("E", "export", "Export"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "back(True)", "Back"),
        Binding("escape", "back(False)", show=False),
        Binding("tab", "turn_page(1)", show=False),
        Binding("shift+tab", "turn_page(-1)", show=False),
        Binding("comma", "step(-1)", show=False),
        Binding("full_stop", "step(1)", show=False),
    )

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self.context = context
        self.state = context.state
        self.table = Table()
        self.panel = Panel()
        self.shown_view = self.state.view
        """The view that the table on screen was made from."""
        self.loading_table = self.loading_panel = False
        self._loaded: tuple[object, object] | None = None
        """The `request` and the `version` that the table on screen answers."""
        self._explained: SelectedCell | None = None
        self._next_reload = 0.0

    def load(self, view: View) -> TableModel:
        """The page's table. Runs on a thread."""
        raise NotImplementedError

    def explain(self, view: View, row: Row, column: str) -> Detail:
        """What the panel says about a cell. Runs on a thread."""
        raise NotImplementedError

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        """The page that Enter opens from a cell."""
        raise NotImplementedError

    @property
    def view(self) -> View:
        return self.state.view

    def set_view(self, view: View) -> None:
        self.state.view = view
        self.sync()

    @property
    def selected(self) -> SelectedCell | None:
        """The record and the column's key under the cursor."""
        table = self.table
        if not table.rows or (index := table.rows[table.row][table.column].record_index) is None:
            return None
        return SelectedCell(table.model.records[index], table.model.columns[table.column].key)

    @property
    def is_drill_down(self) -> bool:
        """Whether this page was opened over a section's page. Only sections' pages are installed."""
        return not self.app.is_screen_installed(self)

    def all_bindings(self) -> list[Binding]:
        """The page's key bindings, with the inherited ones that it does not override."""
        by_key: dict[str, Binding] = {}
        for page_class in reversed(type(self).__mro__):
            for binding in vars(page_class).get("BINDINGS", ()):
                if isinstance(binding, Binding):
                    by_key[binding.key] = binding
        return list(by_key.values())

    def own_bindings(self) -> list[Binding]:
        """The bindings that are particular to this page. Only those have a tooltip."""
        return [binding for binding in self.all_bindings() if binding.tooltip]

    def compose(self) -> ComposeResult:
        yield PageHeader()
        yield Static(id="headline")
        with Container(id="body"):
            yield self.table
            yield self.panel
            yield Static(id="empty")
        yield PageFooter()

    def on_mount(self) -> None:
        self._update_footer()

    def on_screen_resume(self) -> None:
        self.skip_reload_delay()
        self.sync()

    def _update_footer(self) -> None:
        can_go_back = self.has_class("-enlarged") or bool(self.query(Input)) or self.is_drill_down
        self.query_one(PageFooter).show(self.all_bindings(), can_go_back=can_go_back)

    def sync(self) -> None:
        """Update the header, and reload the table if it is stale. The old table stays in the meantime."""
        if self.is_mounted and not self.loading_table and self._is_stale():
            self.loading_table = True
            self.run_worker(_unless_closed(self._load))
        for header in self.query(PageHeader):
            header.show_location(self.context.location, in_photos=self.is_drill_down)
            header.show_state(self.state, updating=self.loading_table and self.SHOWS_UPDATING)
            header.show_options(self.OPTIONS, self.state.with_providers(self.view))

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
            self.shown_view, model = await run_in_thread(self._load_with_providers, view)
        except Exception as error:
            self.shown_view, model = view, TableModel(empty=error_message(error))
        self._loaded, self._explained, self.loading_table = loaded, None, False
        self._next_reload = time.monotonic() + self.reload_delay(time.monotonic() - start)
        self.query_one("#headline", Static).update(model.headline)
        self.query_one("#headline").display = bool(model.headline)
        self.query_one("#empty", Static).update(line(model.empty))
        self.set_class(not model.rows and bool(model.empty), "-empty").add_class("-loaded")
        self.table.show(model)
        self.table.refresh(layout=True)
        if self.focused is None:
            self.table.focus()
        self.sync()

    def _load_with_providers(self, view: View) -> tuple[View, TableModel]:
        if self.NEEDS_ESTIMATES:
            self.state.providers = view.study.providers()
            view = self.state.with_providers(view)
        return view, self.load(view)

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
                await self.panel.show(replace(detail, title=marked(detail.title), text=text))
            else:
                self._explained = None
        if cell is None:
            self._explained = None
            await self.panel.show(Detail(text=muted(self.no_match_text())))
        self.loading_panel = False

    def no_match_text(self) -> str:
        return "No row matches the search."

    def on_key(self, event: events.Key) -> None:
        if option := next((option for option in self.OPTIONS if option.key == event.character), None):
            self.change_option(option)
        elif event.character:
            self.context.handle_key(event.character)

    def change_option(self, option: Option) -> None:
        if isinstance(option, CycleOption):
            value = option.next_value(self.state.with_providers(self.view), self.state.providers)
            self.set_view(replace(self.view, **{option.name: value}))
        elif isinstance(option, GroupingOption):
            run_in_background(self.app, self._choose_grouping(option))
        elif isinstance(option, FormOption):
            form = forms.settings_form(self.view, option)
            self.app.push_screen(form, lambda view: self.set_view(view) if view else None)

    async def _choose_grouping(self, option: GroupingOption) -> None:
        choices = await run_in_thread(forms.grouping_choices, self.view.study, option)
        if name := await self.app.push_screen_wait(Picker("Group by", choices)):
            self.set_view(option.apply(self.view, None if name == forms.NO_GROUPS else name))

    def on_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if cell := self.selected:
            self.app.push_screen(self.drill_down(self.shown_view, cell.row, cell.column))

    def action_enlarge(self) -> None:
        self.toggle_class("-enlarged")
        self._update_footer()
        target = self.query_one(ScrollingText) if self.has_class("-enlarged") else self.table
        self.call_after_refresh(target.focus)

    def action_step(self, down: int) -> None:
        self.table.action_move(down, 0)

    def action_turn_page(self, step: int) -> None:
        self.context.turn_page(step)

    async def action_back(self, or_quit: bool) -> None:
        if self.has_class("-enlarged"):
            self.action_enlarge()
        elif self.query(Input):
            await self.query(Input).remove()
            self._update_footer()
            self.table.search("")
            self.table.focus()
        elif self.is_drill_down:
            self.app.pop_screen()
        elif or_quit:
            self.app.exit()

    async def action_search(self) -> None:
        if not self.query(Input):
            await self.mount(Input(placeholder="Search the rows", id="search", compact=True), after="#body")
            self._update_footer()
        self.set_focus(self.query_one(Input))

    def on_input_changed(self, event: Input.Changed) -> None:
        self.table.search(event.value)

    def on_input_submitted(self) -> None:
        self.set_focus(self.table)

    def action_export(self) -> None:
        if self.table.rows:
            form = forms.export_form(self.view.study, self.NAME, *self.rows_to_export())
            self.app.push_screen(form, lambda text: self.app.notify(text, markup=False) if text else None)

    def rows_to_export(self) -> tuple[str, Callable[[], pd.DataFrame]]:
        """A description of the rows for the form, and the function that gives them."""
        frame = self.table.listed_frame()
        return f"The {counted(len(frame), 'row')} listed", lambda: frame

    def action_help(self) -> None:
        page_keys = [(option.key, option.purpose) for option in self.OPTIONS]
        page_keys += [(binding.key, binding.tooltip) for binding in self.own_bindings()]
        shortcuts = [(key, shortcut.title) for key, shortcut in self.context.shortcuts.items()]
        self.app.push_screen(Help(self.NAME, help_text(inspect.getdoc(self) or "", page_keys, shortcuts)))
