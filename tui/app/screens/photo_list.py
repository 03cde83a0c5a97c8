"""The base of every list of photos: fetching it in parts, the detail, the preview, and editing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from textual.binding import Binding
from textual.content import Content

from ageaudit.engine.cells import Row
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.text import printable
from ageaudit.tui.app.background import error_message, run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, line
from ageaudit.tui.app.screens import correction_forms
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.dialogs import Field, Form, FormValues
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photo_detail import photo_text
from ageaudit.tui.app.state import Face
from ageaudit.tui.app.table_model import TableModel, matches, records_of, sorted_positions
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.panel import Panel
from ageaudit.tui.app.widgets.preview import Preview, thumbnail

FIRST_PHOTOS = 200
ALL_PHOTOS = 10**9
SEARCH_CHUNK = 2000
PREVIEWS = (None, "face", "whole")


class PhotoList(Page):
    """A subclass implements `fetch` and `model_of` in place of `load`.

    A list may hold a million photos, so only its first rows are put in the table, and more as the cursor
    reaches the end. Sorting, searching and exporting still cover the whole list.
    """

    DEFAULT_CLASSES = "beside"
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Detail"),
        Binding("v", "preview", "View", tooltip="Show this face, then the whole photo, then hide it"),
        Binding("V", "preview(True)", show=False, tooltip="The same, for every photo in this list"),
        Binding("x", "exclude", "Exclude", tooltip="Exclude this photo, with a reason"),
        Binding("u", "undo", show=False, tooltip="Count this photo again, or the last one excluded"),
        Binding("c", "correct", "Correct", tooltip="Correct this photo's age or an attribute, with a reason"),
        Binding(
            "U", "undo_correction", show=False, tooltip="Undo this photo's corrections, or the last photo's"
        ),
        Binding("i", "enlarge", show=False),
        Binding("E", "export", show=False),
    )

    def __init__(self, context: PageContext, view: View | None = None) -> None:
        """Given a view, the list keeps it, so that it goes on matching the number that it was opened from."""
        super().__init__(context)
        self._own_view = view
        self.first_attribute: str | None = None
        """The attribute that each photo's detail starts with."""
        self._attribute_names: list[str] = []
        """The study's attributes, once a photo's detail has read them."""
        self._limit = FIRST_PHOTOS
        self._rearrangements = 0
        """Counts changes to the search and the sort order, so that a load that one cut short is redone."""
        self._whole_list: tuple[object, pd.DataFrame] | None = None
        """Kept between the keys of a search, with the view and version that it was fetched for."""
        self._preview = Preview()
        self.panel = Panel(self._preview)
        self._preview_kind: str | None = None
        self._previewed: Face | None = None
        self._preview_every_photo = False

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        """At least the first `limit` photos, in the list's own order. Runs on a thread."""
        raise NotImplementedError

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        """The table that shows these photos. Runs on a thread."""
        raise NotImplementedError

    @property
    def view(self) -> View:
        return self._own_view or self.state.view

    def set_view(self, view: View) -> None:
        if self._own_view:
            self._own_view = view
            self.sync()
        else:
            super().set_view(view)

    def request(self) -> object:
        return super().request(), self._limit, self._rearrangements

    def load(self, view: View) -> TableModel:
        limit = self._limit
        photos = self._listed(view, limit)
        model = replace(self.model_of(view, photos), has_more=len(photos) == limit)
        # When a search finds nothing, the table stays on screen and the panel says so.
        return replace(model, empty="") if self.table.search_text else model

    def _listed(self, view: View, limit: int) -> pd.DataFrame:
        """The first photos of the whole list, after the table's sorting and search."""
        search, order = self.table.search_text, self.table.sorting
        if not search and not order:
            return self.fetch(view, limit).head(limit)
        photos = self._fetch_all(view)
        if order and order.key in photos:
            values = [record[order.key] for record in records(photos[[order.key]])]
            photos = photos.iloc[sorted_positions(values, descending=order.descending)]
        return self._search(view, photos, search, limit) if search else photos.head(limit)

    def _fetch_all(self, view: View) -> pd.DataFrame:
        key = view, self.version()
        if self._whole_list is None or self._whole_list[0] != key:
            self._whole_list = key, self.fetch(view, ALL_PHOTOS)
        return self._whole_list[1]

    def _search(self, view: View, photos: pd.DataFrame, search: str, limit: int) -> pd.DataFrame:
        """Formatting rows is slow, so this stops when it has found enough or the user has typed on."""
        found: list[int] = []
        for start in range(0, len(photos), SEARCH_CHUNK):
            rows = self.model_of(view, photos.iloc[start : start + SEARCH_CHUNK]).rows
            found += [at for at, row in enumerate(rows, start) if matches(search, row)]
            if len(found) >= limit or search != self.table.search_text:
                break
        return photos.iloc[found[:limit]]

    def rows_to_export(self) -> tuple[str, Callable[[], pd.DataFrame]]:
        if self.table.model.has_more or self.loading_table:
            return "The whole list", partial(self._listed, self.shown_view, ALL_PHOTOS)
        return super().rows_to_export()

    def no_match_text(self) -> str:
        return "Searching the whole list…" if self.loading_table else super().no_match_text()

    def headline(self, title: str, view: View, *notes: str) -> Content:
        about = [view.provider, view.ages and f"ages {view.ages}", *view.where, *notes]
        return line(
            (marked(title), "bold"),
            (marked(printable("".join(f" · {part}" for part in about if part))), MUTED),
        )

    def explain(self, view: View, row: Row, column: str) -> Detail:
        photo = view.study.photo(row["file"], box=row.get("box"))
        # While a job runs, the percentiles would have to be computed again for every photo.
        attributes = [] if self.state.running else records_of(view.study.attributes())
        catalogue = {attribute["attribute"]: attribute for attribute in attributes}
        truecolor = self.app.console.color_system == "truecolor" and not self.app.no_color
        self._attribute_names = list(catalogue)
        corrected = correction_forms.corrections_of(view.study, (photo.file, row.get("box")))
        text = photo_text(photo, catalogue, corrected, first=self.first_attribute, swatches=truecolor)
        try:
            if photo.path and photo.sha256:
                photo.read()  # Raises if the file has moved or changed.
        except AuditError as error:
            text = join_parts([line((error_message(error), "bold $error")), text])
        return Detail(printable(photo.file), text)

    @property
    def _selected_file(self) -> str | None:
        return self.selected.row["file"] if self.selected else None

    @property
    def _selected_face(self) -> Face | None:
        return (self.selected.row["file"], self.selected.row.get("box")) if self.selected else None

    def on_table_rearranged(self) -> None:
        self._limit = FIRST_PHOTOS
        self._rearrangements += 1
        self.sync()

    def on_table_moved(self) -> None:
        at_end = self.table.model.has_more and self.table.row >= len(self.table.rows) - 1
        if at_end and not self.loading_table:
            self._limit *= 4
            self.sync()
        if self._preview_kind and self._previewed != self._selected_face:
            if not self._preview_every_photo:
                self._preview_kind = None
            self._update_preview()

    def on_screen_suspend(self) -> None:
        self._hide_preview()

    def action_enlarge(self) -> None:
        super().action_enlarge()
        if not self._has_room_for_preview:
            self._hide_preview()

    def action_open(self) -> None:
        self.action_enlarge()

    def action_preview(self, every_photo: bool = False) -> None:
        if self._selected_file:
            self._preview_kind = PREVIEWS[(PREVIEWS.index(self._preview_kind) + 1) % len(PREVIEWS)]
            self._preview_every_photo = every_photo
            self._update_preview()

    @property
    def _has_room_for_preview(self) -> bool:
        return self.has_class("-enlarged") or not self.has_class("-narrow")

    def _hide_preview(self) -> None:
        self._preview_kind = None
        self._update_preview()

    def _update_preview(self) -> None:
        self._preview.show(None)
        self._previewed = self._selected_face
        if self._preview_kind and self._previewed:
            run_in_background(self.app, self._load_preview(self._previewed, self._preview_kind))

    async def _load_preview(self, face: Face, kind: str) -> None:
        study, (file, box) = self.view.study, face
        try:
            image = await run_in_thread(lambda: thumbnail(study.photo(file, box=box), face=kind == "face"))
        except AuditError:
            if not self._preview_every_photo:
                self._preview_kind = None
            raise
        if (face, kind) == (self._selected_face, self._preview_kind):
            self._preview.show(image)
            if not self._has_room_for_preview:
                self.action_enlarge()

    def action_exclude(self) -> None:
        study, file = self.view.study, self._selected_file
        if file is None:
            return

        def exclude(values: FormValues) -> str:
            if not values["reason"]:
                raise AuditError("An exclusion needs a reason.")
            return study.exclude(file, reason=values["reason"])

        note = (
            f"{printable(file)} and its copies leave every analysis and upload. The file is not touched. "
            "The report leaves the reason out, unless you ask it for file names."
        )
        fields = {"reason": Field("Reason", example="for the record")}
        self.app.push_screen(Form("Exclude the photo", fields, exclude, note), self._after_excluding)

    def _after_excluding(self, file: str | None) -> None:
        if file:
            self.state.last_excluded = file
            notice = f"{printable(file)} is excluded. Press u to undo that."
            run_in_background(self.app, self.show_edit(notice))

    def action_undo(self) -> None:
        on_excluded_photo = self.selected and self.selected.row.get("outcome") == "excluded"
        file = self._selected_file if on_excluded_photo else self.state.last_excluded
        run_in_background(self.app, self._undo_exclusion(file))

    async def _undo_exclusion(self, file: str | None) -> None:
        if file is None:
            raise AuditError("There is nothing to undo.", "Excluded photos are under Photos: Left out.")
        self.state.last_excluded = None
        await run_in_thread(self.view.study.undo_exclusion, file)
        await self.show_edit(f"{printable(file)} counts again.")

    def action_correct(self) -> None:
        if face := self._selected_face:
            run_in_background(self.app, self._correct(face))

    async def _correct(self, face: Face) -> None:
        if name := await correction_forms.correct(self.app, self.view.study, face, self._attribute_names):
            self.state.last_corrected = face
            await self.show_edit(printable(f"In {face[0]}, {name} is corrected. Press U to undo that."))

    def action_undo_correction(self) -> None:
        run_in_background(self.app, self._undo_correction())

    async def _undo_correction(self) -> None:
        faces = (self._selected_face, self.state.last_corrected)
        if file := await correction_forms.undo(self.app, self.view.study, faces):
            await self.show_edit(f"The corrections of {printable(file)} are undone.")
