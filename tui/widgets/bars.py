"""The three lines at the top: the sections, this section's pages, and the keys that change the view."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.widgets import Static

from ageaudit.engine.text import printable
from ageaudit.tui.drawing import MUTED, fitted, line, lines

if TYPE_CHECKING:
    from ageaudit.tui.screens.page import Page

LONGEST_NAME = 24


class Bars(VerticalGroup):
    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Static(" ageaudit ", id="brand")
            yield Static(id="sections")
        with Horizontal(id="second"):
            yield Static(id="pages")
            yield Static(id="state")
        yield Static(id="options")

    def show(self, page: Page) -> None:
        parts = {"sections": _sections, "pages": _pages, "state": _state, "options": _options}
        for bar in self.query(Static):
            if bar.id in parts and not (text := parts[bar.id](page)).is_same(line(bar.content)):  # type: ignore[arg-type]
                bar.update(text)
            bar.display = bool(bar.content)


def _sections(page: Page) -> Content:
    tabs = [
        line((f"{number} {name}", "bold underline $primary"))
        if name == page.desk.section
        else line((f"{number} ", "$primary"), name)
        for number, name in enumerate(page.desk.sections, 1)
    ]
    return lines(tabs, " " if page.app.size.width < 100 else "   ")


def _pages(page: Page) -> Content:
    desk = page.desk
    if len(page.app.screen_stack) > 1 and page is not page.app.screen_stack[0]:
        return line((f"{desk.page.NAME} ▸ ", MUTED), ("Photos", "bold"))
    pages = desk.sections[desk.section]
    names = [line((one.NAME, "bold underline" if one is type(page) else MUTED)) for one in pages]
    return lines([*names, line(("tab", "$primary")) if len(pages) > 1 else None], "  ")


def _state(page: Page) -> Content:
    desk = page.desk
    name = fitted(printable(desk.view.study.path.name), LONGEST_NAME).rstrip()
    return lines(
        [
            line(("updating…", "italic $accent")) if page.loading_table and page.NEEDS_ESTIMATES else None,
            line((desk.activity, "$success" if desk.running else "$warning")),
            line(("synthetic demo", "bold $warning")) if desk.pulse.demo else line((name, MUTED)),
        ],
        "  ",
    )


def _options(page: Page) -> Content:
    view = page.desk.resolved(page.view)
    labels = [(option.key, printable(option.label(view))) for option in page.OPTIONS]
    # Spaces that do not break keep each key with its value.
    return lines(
        (line((key, "bold $primary"), f" {label}".replace(" ", "\xa0")) for key, label in labels if label),
        "  ",
    )
