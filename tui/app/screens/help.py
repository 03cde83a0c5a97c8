"""The help that `?` shows."""

from collections.abc import Iterable
from textwrap import wrap

from textual.content import Content

from ageaudit.tui.app.drawing import MUTED, line, paragraphs, section

KEY_WIDTH, MEANING_WIDTH = 11, 56
MOVING = {
    "1 … 9, 0": "Go to a page; tab goes to the next one",
    "↑↓←→ hjkl": "Move; home and end go to the first and last row",
    ", .": "Step to the previous or the next one",
    "enter": "Open what lies behind this",
    "q esc": "Go back; q also quits, and a running job carries on",
}
ON_MOST_PAGES = {
    "n": "New: audit, import, stress or triage",
    "w": "Write a table, a figure or the report",
    "i": "Enlarge the panel",
    "[ ]": "Sort up or down by this column; again to undo",
    "/": "Search the rows",
    "d": "Dark or light",
    ":": "Every command, by name",
}

KeyList = Iterable[tuple[str, str]]
"""Keys, each with what it does."""


def help_text(docstring: str, page_keys: KeyList) -> Content:
    about = [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    return paragraphs(
        *about,
        _key_section("On this page", page_keys),
        _key_section("Getting about", MOVING.items()),
        _key_section("On most pages", ON_MOST_PAGES.items()),
    )


def _key_section(title: str, keys: KeyList) -> Content | None:
    lines = (
        line((f"{'' if at else key:{KEY_WIDTH}}", "bold"), (words, MUTED))
        for key, what in keys
        for at, words in enumerate(wrap(what, MEANING_WIDTH))
    )
    return section(title, lines)
