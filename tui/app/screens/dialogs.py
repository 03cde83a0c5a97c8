"""The dialogs: a form, a confirmation, a choice from a list, and the help."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Input, Label, OptionList, Static
from textual.widgets.option_list import Option

from ageaudit.engine.text import printable
from ageaudit.tui.app.background import error_message, run_in_thread
from ageaudit.tui.app.drawing import MUTED, fit_to_width, line, paragraphs
from ageaudit.tui.app.widgets.panel import ScrollingText

T = TypeVar("T")
FormValues = dict[str, Any]
"""By the field's name: text, or a bool for a checkbox."""


class Dialog(ModalScreen[T | None]):
    """Esc dismisses it with None."""

    BINDINGS = (Binding("escape", "dismiss"),)  # type: ignore[assignment]

    def box(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="dialog")
        box.border_title, box.border_subtitle = line(title), keys
        return box


@dataclass(frozen=True)
class Field:
    label: str
    value: str | bool = ""
    """A bool makes the field a checkbox."""
    example: str = ""


class Form(Dialog[T]):
    """`accept` runs on a thread with the values. The form shows what it raises, or returns its result."""

    AUTO_FOCUS = "Input"
    BINDINGS = (Binding("down", "app.focus_next"), Binding("up", "app.focus_previous"))  # type: ignore[assignment]

    def __init__(
        self, title: str, fields: Mapping[str, Field], accept: Callable[[FormValues], T], note: str = ""
    ) -> None:
        super().__init__()
        self._title, self._fields, self._accept, self._note = title, fields, accept, note
        self.busy = False

    def compose(self) -> ComposeResult:
        widest = max(len(field.label) for field in self._fields.values())
        with self.box(self._title, "↑↓ move · enter accept · esc cancel"), VerticalScroll(can_focus=False):
            if self._note:
                yield Static(line(self._note), classes="note")
            for name, field in self._fields.items():
                with Horizontal(classes="field"):
                    yield Label(field.label.ljust(widest))
                    if isinstance(field.value, bool):
                        yield FormCheckbox(field.example, field.value, id=name, compact=True)
                    else:
                        yield Input(field.value, field.example, id=name, compact=True)
            yield Static(id="error")

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if not self.busy:
            self.busy = True
            texts = {str(box.id): box.value.strip() for box in self.query(Input)}
            ticks = {str(box.id): box.value for box in self.query(FormCheckbox)}
            self.run_worker(self._submit(texts | ticks))

    async def _submit(self, values: FormValues) -> None:
        try:
            result = await run_in_thread(self._accept, values)
        except Exception as error:
            self.query_one("#error", Static).update(line(error_message(error)))
            self.busy = False
        else:
            self.dismiss(result)


class FormCheckbox(Checkbox):
    """Space ticks it, and Enter accepts the form as it does in every other field."""

    BINDINGS = (Binding("enter", "screen.accept"),)  # type: ignore[assignment]

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        return "✓" if self.value else " "  # Textual shows the state by colour alone.


class Confirm(Dialog[bool]):
    """It opens on Cancel, so that a stray Enter agrees to nothing."""

    AUTO_FOCUS = "#cancel"
    BINDINGS = (  # type: ignore[assignment]
        Binding("left,h,right,l", "app.focus_next"),
        Binding("down,j", "scroll(1)"),
        Binding("up,k", "scroll(-1)"),
        Binding("q", "dismiss"),
    )

    def __init__(self, title: str, text: str, agree: str) -> None:
        super().__init__()
        self._title, self._text, self._agree = title, text, agree

    def compose(self) -> ComposeResult:
        with self.box(self._title, "←→ move · enter choose · esc cancel"):
            with VerticalScroll(can_focus=False):
                yield Static(paragraphs(*map(printable, self._text.splitlines())))
            with Horizontal(classes="buttons"):
                yield Button("Cancel", id="cancel", compact=True)
                yield Button(self._agree, id="agree", compact=True)

    def action_scroll(self, down: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=down, animate=False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "agree")


class Picker(Dialog[str]):
    """Typing narrows the list."""

    BINDINGS = (Binding("down", "step(1)"), Binding("up", "step(-1)"))  # type: ignore[assignment]

    def __init__(self, title: str, choices: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._title, self._choices = title, choices

    def compose(self) -> ComposeResult:
        with self.box(self._title, "↑↓ move · enter choose · esc cancel"):
            yield Input(placeholder="Type to narrow the list", compact=True)
            yield OptionList(compact=True)

    def on_mount(self) -> None:
        self._show_matches("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show_matches(event.value.strip().casefold())

    def _show_matches(self, typed: str) -> None:
        options = self.query_one(OptionList)
        options.set_options(
            Option(line(fit_to_width(printable(name), 27), " ", (printable(meaning), MUTED)), name)
            for name, meaning in self._choices
            if typed in name.casefold()
        )
        options.action_first()

    def action_step(self, direction: int) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if direction > 0 else options.action_cursor_up)()

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option.id)


class Help(Dialog[None]):
    BINDINGS = (Binding("q,question_mark", "dismiss"),)

    def __init__(self, title: str, text: Content) -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with self.box(self._title, "↑↓ scroll · esc close"), ScrollingText():
            yield Static(self._text)
