"""The dialogs: a form, a confirmation, a choice from a list, and the help."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Input, Label, OptionList, Static
from textual.widgets.option_list import Option

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.tui.app.background import error_message, run_in_thread
from ageaudit.tui.app.drawing import MUTED, fit_to_width, join_parts, line, paragraphs
from ageaudit.tui.app.screens.suggestions import Suggest, Suggestions
from ageaudit.tui.app.widgets.panel import ScrollingText

T = TypeVar("T")
FormValues = dict[str, Any]
"""By the field's name: text, or a bool for a checkbox."""
MOST_OFFERED = 40
WIDEST_CHOICE = 27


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
    suggest: Suggest | None = None


class Form(Dialog[T]):
    """`accept` runs on a thread with the values. The form shows what it raises, or returns its result."""

    AUTO_FOCUS = "Input, FormCheckbox"
    BINDINGS = (  # type: ignore[assignment]
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
        Binding("tab", "complete"),
    )

    def __init__(
        self, title: str, fields: Mapping[str, Field], accept: Callable[[FormValues], T], note: str = ""
    ) -> None:
        super().__init__()
        self._title, self._fields, self._accept, self._note = title, fields, accept, note
        self.busy = False

    def compose(self) -> ComposeResult:
        widest = max(len(field.label) for field in self._fields.values())
        offers = any(field.suggest for field in self._fields.values())
        keys = f"↑↓ move · {'tab complete · ' if offers else ''}enter accept · esc cancel"
        with self.box(self._title, keys), VerticalScroll(can_focus=False):
            if self._note:
                yield Static(line(self._note), classes="note")
            for name, field in self._fields.items():
                with Horizontal(classes="field"):
                    yield Label(field.label.ljust(widest))
                    if isinstance(field.value, bool):
                        yield FormCheckbox(field.example, field.value, id=name, compact=True)
                    else:
                        yield Input(
                            field.value,
                            field.example,
                            id=name,
                            compact=True,
                            select_on_focus=not field.suggest,
                        )
            if offers:
                yield Static(id="offered")
            yield Static(id="error")

    @property
    def _values(self) -> FormValues:
        texts = {str(box.id): box.value.strip() for box in self.query(Input)}
        return texts | {str(box.id): box.value for box in self.query(FormCheckbox)}

    async def _suggestions(self) -> Suggestions:
        """For the field that has the focus."""
        box = self.focused
        if isinstance(box, Input) and (suggest := self._fields[str(box.id)].suggest):
            # What has been typed so far may name nothing yet. Accepting the form reports that.
            with suppress(OSError, AuditError, RuntimeError, ValueError):
                return await run_in_thread(suggest, box.value, self._values)
        return Suggestions()

    def on_descendant_focus(self) -> None:
        self.run_worker(self._offer, group="offer", exclusive=True)  # type: ignore[arg-type]

    def on_input_changed(self) -> None:
        self.on_descendant_focus()

    async def _offer(self) -> None:
        found = await self._suggestions()
        words = (
            line((printable(found.typed), "bold $primary"), printable(choice.removeprefix(found.typed)))
            for choice in found.choices[:MOST_OFFERED]
        )
        for offered in self.query("#offered").results(Static):
            offered.update(join_parts(words, "   "))

    async def action_complete(self) -> None:
        """Complete the word that has been begun. With nothing to add, go to the next field."""
        box, found = self.focused, await self._suggestions()
        if isinstance(box, Input) and found.choices and found.completed != box.value:
            box.value, box.cursor_position = found.completed, len(found.completed)
        else:
            self.focus_next()

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if not self.busy:
            self.busy = True
            self.run_worker(self._submit(self._values))

    async def _submit(self, values: FormValues) -> None:
        try:
            result = await run_in_thread(self._accept, values)
        except Exception as error:
            message = self.query_one("#error", Static)
            message.update(line(error_message(error)))
            message.display = True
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


@dataclass(frozen=True)
class Choice:
    key: str
    """What the picker returns."""
    title: str
    meaning: str = ""


class Picker(Dialog[str]):
    """Typing narrows the list."""

    BINDINGS = (Binding("down", "step(1)"), Binding("up", "step(-1)"))  # type: ignore[assignment]

    def __init__(self, title: str, choices: Sequence[Choice]) -> None:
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
        width = min(max((len(choice.title) for choice in self._choices), default=0), WIDEST_CHOICE)
        options.set_options(
            Option(
                line(fit_to_width(printable(choice.title), width), "  ", (printable(choice.meaning), MUTED)),
                choice.key,
            )
            for choice in self._choices
            if typed in choice.title.casefold() or typed in choice.key.casefold()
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
