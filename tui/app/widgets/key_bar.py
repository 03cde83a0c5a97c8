"""A line of key hints that can be clicked, for the header and the footer."""

from textual.content import Content
from textual.reactive import reactive
from textual.style import Style
from textual.widgets import Static

from ageaudit.tui.app.drawing import line


class KeyBar(Static):
    ALLOW_SELECT = False
    auto_links = reactive(False)


def clickable(key: str, *parts: str | tuple[str, str]) -> Content:
    """Text that presses the key when it is clicked."""
    return line(*parts).stylize(Style.from_meta({"@click": f"app.simulate_key({key!r})"}))
