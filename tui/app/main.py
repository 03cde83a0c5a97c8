"""The app's window. It paints before the engine loads, so importing it must load no numeric package."""

from __future__ import annotations

import gc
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
from ageaudit.tui.app.background import run_in_thread
from ageaudit.tui.app.themes import DARK, LIGHT, TALL, WIDE
from ageaudit.tui.app.typeahead import Typeahead

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from textual.color import Color
    from textual.screen import Screen

    from ageaudit.tui.app.controller import Controller

HANG_UP_EXIT_CODE = 129


class _DefaultStyleFilter(LineFilter):
    """Gives every segment a style. A chart has some without, and under NO_COLOR Textual crashes on them."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style or Style.null()) for text, style, _ in segments]


_DEFAULT_STYLE = _DefaultStyleFilter()


class AuditApp(App[AuditError]):
    """If the study cannot be opened, the app exits with the error as its result."""

    TITLE = "ageaudit"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012
    COMMAND_PALETTE_BINDING = "colon"
    BINDINGS = (  # type: ignore[assignment]
        Binding("d", "toggle_theme", "Light or dark", show=False),
        Binding("colon,ctrl+p", "command_palette", "Commands", show=False),
        Binding("q", "quit", "Quit", show=False),
    )

    def __init__(self, path: Path, criteria_file: str = "") -> None:
        super().__init__()
        self.path, self._criteria_file = path, criteria_file
        self.controller: Controller | None = None
        self.typeahead = Typeahead(self, super().on_event)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def compose(self) -> ComposeResult:
        yield Static(f"Opening {printable(self.path.name)}", id="opening", markup=False)

    def on_mount(self) -> None:
        self.run_worker(self.typeahead.run())
        self.call_after_refresh(self.run_worker, self._open)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.add(event)
        else:
            await super().on_event(event)

    async def _open(self) -> None:
        try:
            self.controller = await run_in_thread(self._load_controller)
        except AuditError as error:
            self.exit(error)
        else:
            await self.controller.run()

    def _load_controller(self) -> Controller:
        """Importing the controller loads the engine, which is slow, so this runs on a thread."""
        gc.disable()  # Garbage collections that scanned the libraries would delay the start, and later keys.
        from ageaudit.tui.app.controller import Controller

        gc.freeze()
        gc.enable()
        return Controller(self, self.path, self._criteria_file)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if self.controller:
            yield from self.controller.palette_commands(screen)
        yield SystemCommand("Theme", "Choose other colours", self.action_change_theme)
        yield SystemCommand("Quit", "A running job carries on", self.action_quit)

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [_DEFAULT_STYLE, *filters] if self.no_color else filters

    def action_toggle_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which may hold keys and file names."""
        from rich.traceback import Traceback

        self.panic(Traceback(show_locals=False))


def open_app(path: Path, criteria: Path | None = None) -> None:
    """Show the study at this path, or offer to start one. With a criteria file, it opens on the verdict."""
    threading.Thread(target=_exit_when_terminal_closes, daemon=True).start()
    sys.setswitchinterval(0.0005)  # Switch threads often, so that keys are answered during an analysis.
    app = AuditApp(path, str(criteria or ""))
    if error := app.run():
        raise error
    if app.return_code:
        sys.exit(os.EX_SOFTWARE)
    if app.controller and app.controller.state.running:
        print("The job carries on. Open the app again to follow it or stop it.", file=sys.stderr)


def _exit_when_terminal_closes() -> None:
    """Where the hang-up signal is ignored or never sent, Textual would loop for ever at full CPU."""
    terminal = select.poll()
    terminal.register(sys.stdin, select.POLLHUP)
    [(_, event)] = terminal.poll()
    if event & select.POLLHUP:
        os._exit(HANG_UP_EXIT_CODE)
