"""The lines above a page: the pages, the keys that change this one, the study's state, and any filter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.content import Content

from ageaudit.engine.text import printable
from ageaudit.tui.app.drawing import MUTED, fit_to_width, join_parts, line, muted
from ageaudit.tui.app.options import Option
from ageaudit.tui.app.state import AppState
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.key_bar import KeyBar, clickable

MAX_STUDY_NAME = 24
MAX_LABEL = 40
BRAND = line((" ageaudit  ", "bold $accent"))
TAB_LAYOUTS = ((BRAND, " ", "   "), (" ", " ", "  "), (" ", " ", " "), ("", " ", " "), ("", "", " "))
"""What goes before the tabs, after each key and between two tabs, from the roomiest to the tightest."""
FILTER_STYLE = "bold $background on $warning"


@dataclass(frozen=True)
class Location:
    pages: Mapping[str, str]
    """The name of each page on offer, by its key."""
    page: str


@dataclass(frozen=True)
class HeaderFacts:
    location: Location
    opened: str
    """The name of what has been opened over the page, if anything has."""
    options: Sequence[Option]
    view: View
    filters: Sequence[str]
    can_clear: bool
    updating: bool


class PageHeader(KeyBar):
    """One widget for all its lines, since each further one slows the opening of every page."""

    _text = Content()

    def show(self, facts: HeaderFacts, state: AppState) -> None:
        """This is called on every poll, so only a change redraws it."""
        width = self.app.size.width
        name = _study_name(state, is_wide=width >= 100)
        options = _option_lines(facts, _activity(state, updating=facts.updating), name, width)
        lines = [_tabs(facts.location, width), *options, _filter(facts, width)]
        text = join_parts(lines)
        if not text.is_same(self._text):
            self._text = text
            self.update(text)


def _tabs(location: Location, width: int) -> Content:
    """As roomy as the terminal allows."""
    for brand, after_key, gap in TAB_LAYOUTS:
        tabs = [
            line((f"{key}{after_key}{name}", "bold underline $primary"))
            if name == location.page
            else clickable(key, (f"{key}{after_key}", "$primary"), name)
            for key, name in location.pages.items()
        ]
        text = line(brand, join_parts(tabs, gap))
        if text.cell_length <= width:
            break
    return text.truncate(width, pad=True).stylize_before("on $surface")


def _study_name(state: AppState, *, is_wide: bool) -> Content:
    if state.status.is_demo:
        return line(("synthetic demo" if is_wide else "demo", "bold $warning"))
    return muted(
        fit_to_width(printable(state.view.study.path.name), MAX_STUDY_NAME).rstrip() if is_wide else ""
    )


def _activity(state: AppState, *, updating: bool) -> Content:
    work = line((state.activity, "$success" if state.running else "$warning"))
    return join_parts([line(("updating…", "italic $accent")) if updating else None, work], "  ")


def _option_lines(facts: HeaderFacts, activity: Content, name: Content, width: int) -> list[Content]:
    """Wrapped here, so that a key stays on the same line as its value.

    The name ends the last line. The activity may cover keys, since a line of its own would move the page.
    """
    hints = [line((f"{facts.location.page} ▸ ", MUTED), (facts.opened, "bold"))] if facts.opened else []
    for option in facts.options:
        if label := fit_to_width(printable(option.label(facts.view)), MAX_LABEL).rstrip():
            hints.append(clickable(option.key, (option.key, "bold $primary"), f" {label}"))
    lines = [Content()]
    for hint in hints:
        if lines[-1] and lines[-1].cell_length + hint.cell_length + name.cell_length + 4 > width:
            lines.append(Content())
        lines[-1] = line(lines[-1], "  " if lines[-1] else " ", hint)
    status = join_parts([activity, name], "  ")
    lines[-1] = line(lines[-1].truncate(max(width - status.cell_length - 2, 0), pad=True), " ", status)
    return lines


def _filter(facts: HeaderFacts, width: int) -> Content | None:
    """A bar of its own, since a filter changes every figure on the page."""
    if not facts.filters:
        return None
    hint = " backspace clears " if facts.can_clear else ""
    text = printable(f" Only {' and '.join(facts.filters)}")
    bar = fit_to_width(text, max(width - len(hint), 1), keep_end=False)
    return line((bar, FILTER_STYLE), clickable("backspace", (hint, "$background on $warning")))
