"""The lines around a page: its section, its sister pages, the keys that change the view, and the footer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.reactive import reactive
from textual.style import Style
from textual.widgets import Static

from ageaudit.engine.text import printable
from ageaudit.tui.drawing import MUTED, fitted, line, lines
from ageaudit.tui.screens.keys import bindings_of

if TYPE_CHECKING:
    from ageaudit.tui.screens.page import Page

LONGEST_NAME = 24


class Bar(Static):
    ALLOW_SELECT = False
    auto_links = reactive(False)


def _pressing(key: str, *parts: str | tuple[str, str]) -> Content:
    """A click on it presses the key."""
    return line(*parts).stylize(Style.from_meta({"@click": f"app.simulate_key({key!r})"}))


class Keys(Bar):
    """Textual's own footer mounts a widget for each key, which takes longer than the rest of a page."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page

    def on_mount(self) -> None:
        self.show()

    def show(self) -> None:
        shown = [binding for binding in bindings_of(self._page) if binding.show]
        shown.sort(key=lambda binding: binding.key in ("question_mark", "q"))
        keys = [(one.key, self.app.get_key_display(one), one.description) for one in shown]
        if not self._page.can_go_back:
            keys[-1] = ("q", "q", "Quit")
        keys.append(("colon", ":", "Commands"))
        self.update(
            lines((_pressing(key, (sign, "bold $primary"), f" {what}") for key, sign, what in keys), "  ")
        )


class Bars(VerticalGroup):
    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Bar(" ageaudit ", id="brand")
            yield Bar(id="sections")
        with Horizontal(id="second"):
            yield Bar(id="pages")
            yield Bar(id="state")
        yield Bar(id="options")

    def show(self, page: Page) -> None:
        parts = {"sections": _sections, "pages": _pages, "state": _state, "options": _options}
        for bar in self.query(Bar):
            if bar.id in parts and not (text := parts[bar.id](page)).is_same(line(bar.content)):  # type: ignore[arg-type]
                bar.update(text)
            bar.display = bool(bar.content)


def _sections(page: Page) -> Content:
    tabs = [
        line((f"{number} {name}", "bold underline $primary"))
        if name == page.desk.section
        else _pressing(str(number), (f"{number} ", "$primary"), name)
        for number, name in enumerate(page.desk.sections, 1)
    ]
    return lines(tabs, " " if page.app.size.width < 100 else "   ")


def _pages(page: Page) -> Content:
    desk = page.desk
    if not page.app.is_screen_installed(page):
        return line((f"{desk.page.NAME} ▸ ", MUTED), ("Photos", "bold"))
    pages = desk.sections[desk.section]
    names = [line((one.NAME, "bold underline" if one is type(page) else MUTED)) for one in pages]
    return lines([*names, _pressing("tab", ("tab", "$primary")) if len(pages) > 1 else None], "  ")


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
    rows: list[Content] = []
    for option in page.OPTIONS:  # Wrapped here, so that a key stays with its value.
        if label := printable(option.label(view)):
            pair = _pressing(option.key, (option.key, "bold $primary"), f" {label}")
            if rows and rows[-1].cell_length + pair.cell_length + 4 <= page.app.size.width:
                rows[-1] = lines([rows[-1], pair], "  ")
            else:
                rows.append(pair)
    return lines(rows)
