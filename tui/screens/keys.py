"""The help that `?` shows."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.content import Content

from ageaudit.tui.drawing import MUTED, line, lines, paragraphs, section

if TYPE_CHECKING:
    from ageaudit.tui.screens.page import Page

_MOVING = (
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


def bindings_of(page: Page) -> list[Binding]:
    """With those that it inherits, unless it binds the key anew."""
    declared = (one for kind in reversed(type(page).__mro__) for one in vars(kind).get("BINDINGS", ()))
    return list({one.key: one for one in declared if isinstance(one, Binding)}.values())


def own_keys(page: Page) -> list[Binding]:
    """A page explains a key of its own in the binding's tooltip."""
    return [binding for binding in bindings_of(page) if binding.tooltip]


def help_text(page: Page) -> Content:
    about = [" ".join(part.split()) for part in (inspect.getdoc(page) or "").split("\n\n")]
    here = [(one.key, one.purpose) for one in page.OPTIONS] + [(b.key, b.tooltip) for b in own_keys(page)]
    tasks = [(key, title) for key, (title, _) in page.desk.tasks.items()]
    groups = {"On this screen": here, "Getting about": _MOVING, "From any screen": tasks}
    listed = (
        section(title, [lines(line((f"{key:11}", "bold"), (what, MUTED)) for key, what in keys)])
        for title, keys in groups.items()
    )
    return paragraphs(*about, *listed)
