"""The help that `?` shows."""

from collections.abc import Iterable
from textwrap import wrap

from textual.content import Content

from ageaudit.tui.app.drawing import MUTED, line, paragraphs, section
from ageaudit.tui.app.screens.keys import KEYS, MOVING, ON_EVERY_PAGE

KEY_WIDTH, MEANING_WIDTH = 11, 57

KeyList = Iterable[tuple[str, str]]
"""Keys, each with what it does."""


def help_text(docstring: str, page_keys: KeyList) -> Content:
    about = [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    return paragraphs(
        *about,
        _key_section("On this page", page_keys),
        _key_section("Getting about", MOVING.items()),
        _key_section("On every page", ((key, KEYS[key]) for key in ON_EVERY_PAGE)),
    )


def _key_section(title: str, keys: KeyList) -> Content | None:
    lines = (
        line((f"{'' if at else key:{KEY_WIDTH}}", "bold"), (words, MUTED))
        for key, what in keys
        for at, words in enumerate(wrap(what, MEANING_WIDTH))
    )
    return section(title, lines)
