"""The screen that shows while there is no study yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from ageaudit.engine.text import printable
from ageaudit.tui.app.drawing import join_parts, line, muted, paragraphs


@dataclass(frozen=True)
class Start:
    title: str
    description: str
    run: Callable[[], None]


class Welcome(Screen[None]):
    BINDINGS = (  # type: ignore[assignment]
        Binding("j", "focused.cursor_down", show=False),
        Binding("k", "focused.cursor_up", show=False),
        Binding("q", "app.quit"),
    )

    def __init__(self, study_path: Path, choices: Sequence[Start]) -> None:
        super().__init__()
        self._study_path, self._choices = study_path, choices

    def compose(self) -> ComposeResult:
        purpose = "Find out when a facial age estimator gets children wrong, and why."
        yield Static(
            paragraphs(
                join_parts([line(("ageaudit", "bold $accent")), purpose]),
                muted(f"There is no study at {printable(self._study_path)} yet."),
            )
        )
        entries: list[Content | None] = []
        for choice in self._choices:
            if entries:
                entries.append(None)  # The list draws None as a dividing line.
            entries.append(join_parts([line((choice.title, "bold")), choice.description]))
        yield OptionList(*entries)
        yield Static(muted("↑↓ move · enter choose · q quit"))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._choices[event.option_index].run()
