"""What every list of photos can do: the detail, the preview, and excluding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cells import Row
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable
from ageaudit.tui.background import off_thread, problem
from ageaudit.tui.drawing import MUTED, line, lines
from ageaudit.tui.screens.dialogs import Field, Form
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photo_detail import photo_text
from ageaudit.tui.sheet import Detail, records_of
from ageaudit.tui.view import View
from ageaudit.tui.widgets.panel import Panel
from ageaudit.tui.widgets.preview import Preview, small_copy

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

FIRST_PHOTOS, MOST_PHOTOS = 200, 12_800
PREVIEWS = (None, "face", "whole")


class PhotoList(Page):
    DEFAULT_CLASSES = "beside"
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Detail"),
        Binding("v", "preview", "View", tooltip="Show this face, then the whole photo, then hide it"),
        Binding("V", "preview(True)", show=False, tooltip="The same, for every photo in this list"),
        Binding("x", "exclude", "Exclude", tooltip="Exclude this photo, with a reason"),
        Binding("u", "undo", "Undo", tooltip="Count this photo again, or the last one excluded"),
        Binding("i", "enlarge", show=False),
        Binding("E", "export", show=False),
    )

    def __init__(self, desk: Desk, view: View | None = None) -> None:
        """Given a view, the list keeps to it: it holds the photos behind a number from that view."""
        super().__init__(desk)
        self._own_view = view
        self.first: str | None = None
        """The attribute that each photo's detail starts with."""
        self.limit = FIRST_PHOTOS
        self._preview = Preview()
        self.panel = Panel(self._preview)
        self._wanted: str | None = None
        self._wanted_of: str | None = None
        self._of_every = False

    def version(self) -> object:
        return super().version(), self.limit

    def no_match(self) -> str:
        if self.table.sheet.more:
            return f"None of the first {self.limit:,} photos matches. F finds any photo by its name."
        return super().no_match()

    @property
    def view(self) -> View:
        return self._own_view or self.desk.view

    def choose(self, view: View) -> None:
        if self._own_view:
            self._own_view = view
            self.sync()
        else:
            super().choose(view)

    def heading(self, title: str, view: View, *more: str) -> Content:
        about = [view.provider, view.ages and f"ages {view.ages}", *view.where, *more]
        return line((title, "bold"), (printable("".join(f" · {part}" for part in about if part)), MUTED))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        photo = view.study.photo(row["file"])
        # While a job runs the percentiles would be worked out afresh for every photo.
        catalogue = [] if self.desk.running else records_of(view.study.attributes())
        truecolor = self.app.console.color_system == "truecolor" and not self.app.no_color
        text = photo_text(
            photo, {one["attribute"]: one for one in catalogue}, first=self.first, swatches=truecolor
        )
        try:
            if photo.path and photo.sha256:
                photo.read()
        except AuditError as error:
            text = lines([line((problem(error), "bold $error")), text])
        return Detail(printable(photo.file), text)

    @property
    def _file(self) -> str | None:
        return self.spot[0]["file"] if self.spot else None

    def on_screen_suspend(self) -> None:
        self._wanted = None
        self._draw()

    def on_table_moved(self) -> None:
        """The end of a list, or of what a search left of it, fetches more."""
        at_end = self.table.sheet.more and self.table.row >= len(self.table.lines) - 1
        if at_end and self.limit < MOST_PHOTOS and not self.loading_table:
            self.limit *= 4
            self.wake()
            self.sync()
        if self._wanted and self._wanted_of != self._file:
            self._wanted = self._wanted if self._of_every else None
            self._draw()

    def action_enlarge(self) -> None:
        super().action_enlarge()
        if self.has_class("-narrow") and not self.has_class("-enlarged"):  # There is no room for it now.
            self.on_screen_suspend()

    def action_open(self) -> None:
        self.action_enlarge()

    def action_preview(self, every: bool = False) -> None:
        if self._file:
            self._wanted = PREVIEWS[(PREVIEWS.index(self._wanted) + 1) % len(PREVIEWS)]
            self._of_every = every
            self._draw()

    def _draw(self) -> None:
        self._preview.show(None)
        self._wanted_of = self._file
        if self._wanted and self._file:
            self.desk.attempt(self._fetch(self._file, self._wanted))

    async def _fetch(self, file: str, wanted: str) -> None:
        study = self.view.study
        try:
            image = await off_thread(lambda: small_copy(study.photo(file), face=wanted == "face"))
        except AuditError:
            self._wanted = self._wanted if self._of_every else None
            raise
        if (file, wanted) == (self._file, self._wanted):
            self._preview.show(image)
            if self.has_class("-narrow") and not self.has_class("-enlarged"):
                self.action_enlarge()

    def action_exclude(self) -> None:
        if file := self._file:
            study = self.view.study

            def exclude(values: dict[str, str]) -> str:
                if not values["reason"]:
                    raise AuditError("An exclusion needs a reason.")
                return study.exclude(file, reason=values["reason"])

            note = (
                f"{printable(file)} and its copies leave every analysis and upload. The file is not touched. "
                "The report prints the reason, unless it may name a file or a subject."
            )
            form = Form(
                "Exclude the photo", {"reason": Field("Reason", example="for the record")}, exclude, note
            )
            self.app.push_screen(form, lambda name: self.desk.attempt(self._excluded(name)) if name else None)

    async def _excluded(self, file: str) -> None:
        self.desk.last_excluded = file
        await self._follow_edit(f"{printable(file)} is excluded. Press u to undo that.")

    def action_undo(self) -> None:
        here = self.spot and self.spot[0].get("outcome") == "excluded"
        self.desk.attempt(self._undo(self._file if here else self.desk.last_excluded))

    async def _undo(self, file: str | None) -> None:
        if file is None:
            raise AuditError("There is nothing to undo.", "Excluded photos are under Photos: Left out.")
        self.desk.last_excluded = None
        await off_thread(self.view.study.undo_exclusion, file)
        await self._follow_edit(f"{printable(file)} counts again.")

    async def _follow_edit(self, news: str) -> None:
        self.app.clear_notifications()  # The last edit's notice would contradict this one.
        self.desk.tell(news)
        self.wake()
        await self.desk.poll()
