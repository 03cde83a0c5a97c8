"""Key hints that can be clicked, and the line of them at the bottom of a page."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.reactive import reactive
from textual.style import Style
from textual.widgets import Static

from ageaudit.tui.app.drawing import join_parts, line


class KeyBar(Static):
    ALLOW_SELECT = False
    auto_links = reactive(False)


def clickable(key: str, *parts: str | tuple[str, str]) -> Content:
    """Text that presses the key when it is clicked."""
    return line(*parts).stylize(Style.from_meta({"@click": f"app.simulate_key({key!r})"}))


class PageFooter(KeyBar):
    """Textual's own footer mounts a widget for each key, which takes longer than the rest of a page."""

    def show(self, bindings: Sequence[Binding], *, can_go_back: bool) -> None:
        """`bindings` come in order of importance. Those that do not fit are in the help."""
        hints = [
            _hint(binding.key, self.app.get_key_display(binding), binding.description)
            for binding in bindings
            if binding.show
        ]
        last = [_hint("question_mark", "?", "Help"), _hint("q", "q", "Back" if can_go_back else "Quit")]
        while hints and join_parts([*hints, *last], "  ").cell_length > self.app.size.width - 2:
            hints.pop()
        text = join_parts([*hints, *last], "  ")
        if not (isinstance(self.content, Content) and text.is_same(self.content)):
            self.update(text, layout=False)


def _hint(key: str, symbol: str, description: str) -> Content:
    return clickable(key, (symbol, "bold $primary"), f" {description}")
