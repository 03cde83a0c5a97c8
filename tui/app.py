"""The app. It paints before the engine is imported, so nothing here may import a numeric package."""

from __future__ import annotations

import gc
import importlib
import os
import select
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.filter import LineFilter
from textual.widgets import Static

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.tui.background import off_thread
from ageaudit.tui.themes import DARK, LIGHT
from ageaudit.tui.typeahead import Typeahead

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from textual.color import Color
    from textual.screen import Screen

    from ageaudit.tui.desk import Desk

HUNG_UP = 129


class _Styled(LineFilter):
    """Under NO_COLOR, Textual crashes on the segments without a style that a chart starts with."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style or Style.null()) for text, style, _ in segments]


_STYLED = _Styled()


class AuditApp(App[AuditError]):
    """Its result is the reason, if the study could not be opened."""

    TITLE = "ageaudit"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012
    COMMAND_PALETTE_BINDING = "colon"
    BINDINGS = (  # type: ignore[assignment]
        Binding("t", "toggle_theme", "Light or dark", show=False),
        Binding("colon,ctrl+p", "command_palette", "Commands", show=False),
        Binding("q", "quit", "Quit", show=False),
    )

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.desk: Desk | None = None
        self.typeahead = Typeahead(self, super().on_event)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def compose(self) -> ComposeResult:
        yield Static(f"Opening {printable(self.path.name)}", id="opening", markup=False)

    def on_mount(self) -> None:
        self.run_worker(self.typeahead.deal())
        self.call_after_refresh(self.run_worker, self._open)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.add(event)
        else:
            await super().on_event(event)

    async def _open(self) -> None:
        module = await off_thread(importlib.import_module, "ageaudit.tui.desk")
        gc.freeze()  # The libraries just loaded would otherwise lengthen every collection, and so some keys.
        try:
            self.desk = desk = await off_thread(module.Desk, self, self.path)
        except AuditError as error:
            self.exit(error)
        else:
            await desk.watch()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if self.desk:
            yield from self.desk.commands(screen)
        yield SystemCommand("Theme", "Choose other colours", self.action_change_theme)
        yield SystemCommand("Quit", "A running job carries on", self.action_quit)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*[_STYLED] * self.no_color, *super().get_line_filters()]

    def action_toggle_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which may hold keys and file names."""
        from rich.traceback import Traceback

        self.panic(Traceback(show_locals=False))


def open_app(path: Path) -> None:
    """Show the study at this path, or offer to start one."""
    threading.Thread(target=_leave_with_the_terminal, daemon=True).start()
    sys.setswitchinterval(0.0005)  # Keys get their turn sooner while a thread computes.
    app = AuditApp(path)
    if refusal := app.run():
        raise refusal
    if app.return_code:
        sys.exit(os.EX_SOFTWARE)
    if app.desk and app.desk.running:
        print("The job carries on. Open the app again to follow it or stop it.", file=sys.stderr)


def _leave_with_the_terminal() -> None:
    """Where the hang-up signal is ignored or never sent, Textual would spin on the dead terminal."""
    terminal = select.poll()
    terminal.register(sys.stdin, select.POLLHUP)
    [(_, event)] = terminal.poll()
    if event & select.POLLHUP:
        os._exit(HUNG_UP)
