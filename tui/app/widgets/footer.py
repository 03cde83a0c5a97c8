"""The line of keys at the bottom of a page."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.content import Content

from ageaudit.tui.app.drawing import join_parts
from ageaudit.tui.app.widgets.key_bar import KeyBar, clickable

_LAST_KEYS = ("question_mark", "q")


class PageFooter(KeyBar):
    """Textual's own footer mounts a widget for each key, which takes longer than the rest of a page."""

    def show(self, bindings: Iterable[Binding], *, can_go_back: bool) -> None:
        hints = []
        for binding in sorted(bindings, key=lambda binding: binding.key in _LAST_KEYS):
            if binding.show:
                description = "Quit" if binding.key == "q" and not can_go_back else binding.description
                hints.append(_hint(binding.key, self.app.get_key_display(binding), description))
        hints.append(_hint("colon", ":", "Commands"))
        self.update(join_parts(hints, "  "))


def _hint(key: str, symbol: str, description: str) -> Content:
    return clickable(key, (symbol, "bold $primary"), f" {description}")
