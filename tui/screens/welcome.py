"""What shows where there is no study yet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import OptionList, Static

from ageaudit.engine.text import printable
from ageaudit.tui import tasks
from ageaudit.tui.drawing import line, lines, muted, paragraphs

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

STARTS = (
    ("Try the demo", "Drawn faces and two small estimators. Nothing is downloaded.", tasks.demo),
    ("Audit photos", "A folder of photos with known ages, and the estimators to ask.", tasks.run),
    ("Import estimates", "A table of ages and ready-made estimates.", tasks.import_table),
)


class Welcome(Screen[None]):
    BINDINGS = (  # type: ignore[assignment]
        Binding("j", "step(1)", show=False),
        Binding("k", "step(-1)", show=False),
        Binding("q", "app.quit"),
    )

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk

    def compose(self) -> ComposeResult:
        purpose = "Find out when a facial age estimator gets children wrong, and why."
        yield Static(
            paragraphs(
                lines([line(("ageaudit", "bold $accent")), purpose]),
                muted(f"There is no study at {printable(self.desk.view.study.path)} yet."),
            )
        )
        choices = (lines([line((title, "bold")), about]) for title, about, _ in STARTS)
        yield OptionList(*[part for choice in choices for part in (choice, None)][:-1])
        yield Static(muted("↑↓ move · enter choose · q quit"))

    def action_step(self, direction: int) -> None:
        options = self.query_one(OptionList)
        options.highlighted = ((options.highlighted or 0) + direction) % len(STARTS)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.desk.attempt(STARTS[event.option_index][2](self.desk))
