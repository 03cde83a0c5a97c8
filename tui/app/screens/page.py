"""The base of every page: a table and its panel, with the keys that all pages share."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from textual import events
from textual.binding import Binding
from textual.widgets import Input

from ageaudit.engine.cells import Row
from ageaudit.engine.text import counted
from ageaudit.tui.app.background import run_in_background
from ageaudit.tui.app.options import FILTER, CycleOption, FormOption, GroupingOption, Option
from ageaudit.tui.app.screens import forms, saving
from ageaudit.tui.app.screens.dialogs import Help
from ageaudit.tui.app.screens.help import help_text
from ageaudit.tui.app.screens.table_screen import TableScreen
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.panel import ScrollingText


class Page(TableScreen):
    """A subclass implements `load`, `explain` and `drill_down`. Its docstring is the help that `?` shows."""

    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Photos"),
        Binding("i", "enlarge", "Panel"),
        Binding("w", "write", "Write"),
        Binding("n", "new_job", "New"),
        Binding("slash", "search", "Search"),
        Binding("question_mark", "help", show=False),
        Binding("q", "back(True)", show=False),
        Binding("backspace", "clear_filter", show=False),
        Binding("escape", "back(False)", show=False),
        Binding("tab", "turn_page(1)", show=False),
        Binding("shift+tab", "turn_page(-1)", show=False),
        Binding("comma", "step(-1)", show=False),
        Binding("full_stop", "step(1)", show=False),
    )

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        """The page that Enter opens from a cell."""
        raise NotImplementedError

    def on_key(self, event: events.Key) -> None:
        if option := next((option for option in self.OPTIONS if option.key == event.character), None):
            self.change_option(option)
        elif event.character:
            self.context.open_page(event.character)

    def change_option(self, option: Option) -> None:
        view = self.state.with_providers(self.view)
        if isinstance(option, CycleOption):
            value = option.next_value(self.narrowed(view), self.state.providers)
            self.set_view(replace(self.view, **{option.name: value}))
        elif isinstance(option, GroupingOption):
            run_in_background(self.app, self._choose_grouping(option))
        elif isinstance(option, FormOption):
            form = forms.settings_form(self.view, view, option)
            self.app.push_screen(form, lambda view: self.set_view(view) if view else None)

    async def _choose_grouping(self, option: GroupingOption) -> None:
        groupings = await forms.choose_groupings(self.app, self.view, option)
        if groupings is not None:
            changes: dict[str, Any] = {option.name: groupings}
            self.set_view(replace(self.view, **changes))

    def action_clear_filter(self) -> None:
        if FILTER in self.OPTIONS:
            self.set_view(replace(self.view, ages=None, where=(), errors="all", table_iii=False))

    def on_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if cell := self.selected:
            self.app.push_screen(self.drill_down(self.shown_view, cell.row, cell.column))

    def action_enlarge(self) -> None:
        self.toggle_class("-enlarged")
        self.update_footer()
        target = self.query_one(ScrollingText) if self.has_class("-enlarged") else self.table
        self.call_after_refresh(target.focus)

    def action_step(self, down: int) -> None:
        self.table.action_move(down, 0)

    def action_turn_page(self, step: int) -> None:
        self.context.turn_page(step)

    async def action_back(self, or_quit: bool) -> None:
        if self.has_class("-enlarged"):
            self.action_enlarge()
        elif self._search_box is not None:
            await self._search_box.remove()
            self._search_box = None
            self.update_footer()
            self.table.search("")
            self.table.focus()
        elif self.is_drill_down:
            self.app.pop_screen()
        elif or_quit:
            self.app.exit()

    async def action_search(self) -> None:
        if self._search_box is None:
            self._search_box = Input(placeholder="Search the rows", id="search", compact=True)
            await self.mount(self._search_box, after="#body")
            self.update_footer()
        self.set_focus(self._search_box)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.table.search(event.value)

    def on_input_submitted(self) -> None:
        self.set_focus(self.table)

    def action_new_job(self) -> None:
        self.context.choose_new_job()

    def action_write(self) -> None:
        listed = None
        if self.table.rows and self.table.model.table:
            listed = saving.Listed(self.NAME, self.table.model.table, *self.rows_to_export())
        run_in_background(self.app, saving.write(self.context, self.app, self.shown_view, listed))

    def rows_to_export(self) -> tuple[str, Callable[[], pd.DataFrame]]:
        """A description of the rows for the form, and the function that gives them."""
        frame = self.table.listed_frame()
        return f"The {counted(len(frame), 'row')} listed", lambda: frame

    def action_help(self) -> None:
        view = self.state.with_providers(self.view)
        page_keys = [(option.key, option.purpose) for option in self.OPTIONS if option.label(view)]
        page_keys += [(self.app.get_key_display(one), one.tooltip) for one in self.own_bindings()]
        if FILTER in self.OPTIONS:
            page_keys.append(("backspace", "Clear the filter"))
        self.app.push_screen(Help(self.NAME, help_text(inspect.getdoc(self) or "", page_keys)))
