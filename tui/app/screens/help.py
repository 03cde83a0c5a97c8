"""The help that `?` shows."""

from collections.abc import Sequence

from textual.content import Content

from ageaudit.tui.app.drawing import MUTED, join_parts, line, paragraphs, section

KeyList = Sequence[tuple[str, str]]
"""Keys, each with what it does."""

_COMMON_KEYS = (
    ("1 to 8", "Go to a section; tab, or its number again, turns its pages"),
    ("↑↓←→ hjkl", "Move; g and G go to the top and bottom"),
    ("enter", "Open the photos behind the cell"),
    ("i", "Enlarge the panel; , and . then step through the rows"),
    ("[ ]", "Sort by this column, up or down; again to undo"),
    ("/", "Search the rows"),
    ("E", "Export the table as CSV or JSON"),
    ("t", "Light or dark"),
    (": ctrl+p", "Every command, by name"),
    ("q esc", "Back; q also quits, and a running job carries on"),
)


def help_text(docstring: str, page_keys: KeyList, shortcuts: KeyList) -> Content:
    about = [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    return paragraphs(
        *about,
        _key_section("On this screen", page_keys),
        _key_section("Getting about", _COMMON_KEYS),
        _key_section("From any screen", shortcuts),
    )


def _key_section(title: str, keys: KeyList) -> Content | None:
    return section(title, [join_parts(line((f"{key:11}", "bold"), (what, MUTED)) for key, what in keys)])
