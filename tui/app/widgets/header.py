"""The lines above a page: the sections, the section's pages, the study's state, and the view's options."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content

from ageaudit.engine.text import printable
from ageaudit.tui.app.drawing import MUTED, fit_to_width, join_parts, line
from ageaudit.tui.app.options import Option
from ageaudit.tui.app.state import AppState
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.key_bar import KeyBar, clickable

MAX_STUDY_NAME = 24


@dataclass(frozen=True)
class Location:
    """The names of all the sections and of the current section's pages, and which of each is showing."""

    sections: Sequence[str]
    section: str
    pages: Sequence[str]
    page: str


class PageHeader(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._bars = {name: KeyBar(id=name) for name in ("sections", "pages", "state", "options")}
        self._texts: dict[str, Content] = {}

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield KeyBar(" ageaudit ", id="brand")
            yield self._bars["sections"]
        with Horizontal(id="second"):
            yield self._bars["pages"]
            yield self._bars["state"]
        yield self._bars["options"]

    def show_location(self, location: Location, *, in_photos: bool) -> None:
        """`in_photos` says that a list of photos has been opened over the page."""
        tabs = [
            line((f"{number} {name}", "bold underline $primary"))
            if name == location.section
            else clickable(str(number), (f"{number} ", "$primary"), name)
            for number, name in enumerate(location.sections, 1)
        ]
        self._set_text("sections", join_parts(tabs, " " if self.app.size.width < 100 else "   "))
        if in_photos:
            self._set_text("pages", line((f"{location.page} ▸ ", MUTED), ("Photos", "bold")))
            return
        pages = [
            line((name, "bold underline" if name == location.page else MUTED)) for name in location.pages
        ]
        if len(pages) > 1:
            pages.append(clickable("tab", ("tab", "$primary")))
        self._set_text("pages", join_parts(pages, "  "))

    def show_state(self, state: AppState, *, updating: bool) -> None:
        name = fit_to_width(printable(state.view.study.path.name), MAX_STUDY_NAME).rstrip()
        parts = [
            line(("updating…", "italic $accent")) if updating else None,
            line((state.activity, "$success" if state.running else "$warning")),
            line(("synthetic demo", "bold $warning")) if state.status.is_demo else line((name, MUTED)),
        ]
        self._set_text("state", join_parts(parts, "  "))

    def show_options(self, options: Sequence[Option], view: View) -> None:
        rows: list[Content] = []
        for option in options:  # Wrapped here, so that a key stays on the same line as its value.
            if label := printable(option.label(view)):
                hint = clickable(option.key, (option.key, "bold $primary"), f" {label}")
                if rows and rows[-1].cell_length + hint.cell_length + 4 <= self.app.size.width:
                    rows[-1] = join_parts([rows[-1], hint], "  ")
                else:
                    rows.append(hint)
        self._set_text("options", join_parts(rows))

    def _set_text(self, name: str, text: Content) -> None:
        """This is called on every poll, so only a change redraws the bar."""
        if name not in self._texts or not text.is_same(self._texts[name]):
            self._texts[name] = text
            self._bars[name].update(text)
            self._bars[name].display = bool(text)
