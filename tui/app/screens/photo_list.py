"""The base of every list of photos: fetching it in parts, the detail, the preview, and editing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from PIL import Image
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.tables.shared.titles import attribute_title
from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import Picture
from ageaudit.tui.app.background import error_message, run_in_background, run_in_thread
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, line
from ageaudit.tui.app.options import Option
from ageaudit.tui.app.screens import correction_forms
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photo_detail import photo_text
from ageaudit.tui.app.state import Face
from ageaudit.tui.app.table_model import TableModel, matches, records_of, sorted_positions
from ageaudit.tui.app.view import View
from ageaudit.tui.app.widgets.gallery import Gallery
from ageaudit.tui.app.widgets.panel import Panel
from ageaudit.tui.app.widgets.preview import Captioned, Preview, has_truecolor, thumbnail

FIRST_PHOTOS = 200
ALL_PHOTOS = 10**9
SEARCH_CHUNK = 2000
PREVIEWS = (None, "face", "whole")
VIEW = Binding("v", "view", "View", tooltip="Show this face, then the whole photo, then hide it")
GALLERY = Binding("g", "gallery", "Gallery", tooltip="Show the faces in this list side by side, or hide them")


class PhotoList(Page):
    """A subclass implements `fetch` and `model_of` in place of `load`.

    A list may hold a million photos, so only its first rows are put in the table, and more as the cursor
    reaches the end. Sorting, searching and exporting still cover the whole list.
    """

    DEFAULT_CLASSES = "beside"
    OPTIONS: tuple[Option, ...] = ()
    NEEDS_ESTIMATES = False
    CAN_EDIT = True
    """Whether the photos can be excluded and corrected, and have people whose other photos can be listed."""
    BINDINGS = (  # type: ignore[assignment]
        Binding("enter", "open", "Detail"),
        VIEW,
        GALLERY,
        Binding("y", "person", "Person", tooltip="List this person's photos, youngest first"),
        Binding("x", "exclude", "Exclude", tooltip="Exclude this photo, with a reason"),
        Binding("c", "correct", "Correct", tooltip="Correct this photo's age or an attribute, with a reason"),
        Binding(
            "u", "undo", show=False, tooltip="Undo this photo's exclusion or corrections, or the last photo's"
        ),
        Binding("i", "enlarge", show=False),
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
        self._gallery: Gallery | None = None
        self.opens_as_gallery = False
        """Whether the faces have been asked for before the list has come."""

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        """At least the first `limit` photos, in the list's own order. Runs on a thread."""
        raise NotImplementedError

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        """The table that shows these photos. Runs on a thread."""
        raise NotImplementedError

    def picture_of(self, row: Row, *, face: bool) -> Image.Image:
        """A row's face, or its whole photo. Runs on a thread."""
        photo = self.view.study.photo(row["file"], box=row.get("box"))
        return thumbnail(Picture(photo.read()), photo.box if face else None)

    def preview_of(self, row: Row, *, face: bool) -> list[Captioned]:
        """What `v` shows of a row. Runs on a thread."""
        return [Captioned(self.picture_of(row, face=face))]

    def caption_of(self, row: Row) -> str:
        """The few words under a face in the gallery."""
        if row.get("age") is None:
            return printable(row["file"].rpartition("/")[2])
        answers = (row.get(key) for key in ("estimate", "score"))
        answer = next((f" → {answer:.3g}" for answer in answers if answer is not None), "")
        if row.get("decision") is not None:
            answer = " passed" if row["decision"] else " refused"
        return f"age {plain(row['age'])}{answer}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "person":
            return self.CAN_EDIT and bool(self.selected and self.selected.row.get("subject"))
        return self.CAN_EDIT or action not in ("exclude", "correct")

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
        about = [view.provider, *notes]
        return line((title, "bold"), (printable("".join(f" · {part}" for part in about if part)), MUTED))

    def explain(self, view: View, row: Row, column: str) -> Detail:
        photo = view.study.photo(row["file"], box=row.get("box"))
        # While a job runs, the percentiles would have to be computed again for every photo.
        attributes = [] if self.state.running else records_of(view.study.attributes())
        catalogue = {attribute["attribute"]: attribute for attribute in attributes}
        self._attribute_names = list(catalogue)
        corrected = correction_forms.corrections_of(view.study, (photo.file, row.get("box")))
        text = photo_text(
            photo, catalogue, corrected, first=self.first_attribute, swatches=has_truecolor(self.app)
        )
        try:
            if photo.path and photo.sha256:
                photo.read()  # Raises if the file has moved or changed.
        except AuditError as error:
            text = join_parts([line((error_message(error), "bold $error")), text])
        return Detail(printable(photo.file), text)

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
            self._hide_preview()
        if self._gallery is not None:
            self._gallery.follow_table()
        elif self.opens_as_gallery:
            self.opens_as_gallery = False
            self.call_later(self.action_gallery)
        self.update_footer()

    def on_screen_suspend(self) -> None:
        self._hide_preview()
        if not isinstance(self.app.screen, ModalScreen):
            self._close_gallery()

    @property
    def can_go_back(self) -> bool:
        return super().can_go_back or self._gallery is not None or self._preview_kind is not None

    async def action_back(self, or_quit: bool) -> None:
        if self._preview_kind:
            self._hide_preview()
        elif self._gallery is not None:
            self._close_gallery()
        else:
            await super().action_back(or_quit)

    def action_open(self) -> None:
        self.action_enlarge()

    def action_enlarge(self) -> None:
        self._close_gallery()
        super().action_enlarge()

    async def action_gallery(self) -> None:
        if self._gallery is not None:
            self._close_gallery()
        elif self.selected:
            self._hide_preview()
            self.remove_class("-enlarged").add_class("-gallery")
            self._gallery = Gallery(self.table, partial(self.picture_of, face=True), self.caption_of)
            await self.query_one("#body").mount(self._gallery)
            self._gallery.focus()
            self.update_footer()

    def _close_gallery(self) -> None:
        if (gallery := self._gallery) is not None:
            self._gallery = None
            self.remove_class("-gallery")
            gallery.remove()
            self.table.focus()
            self.update_footer()

    def action_view(self) -> None:
        self._close_gallery()
        kind = PREVIEWS[(PREVIEWS.index(self._preview_kind) + 1) % len(PREVIEWS)]
        if kind is None or self.selected is None:
            self._hide_preview()
        else:
            self._preview_kind, self._previewed = kind, self._selected_face
            run_in_background(self.app, self._load_preview(self.selected.row, kind))

    def _hide_preview(self) -> None:
        self._preview_kind = None
        self._preview.show(())
        self.remove_class("-preview")
        self.update_footer()

    async def _load_preview(self, row: Row, kind: str) -> None:
        face = self._previewed
        try:
            pictures = await run_in_thread(self.preview_of, row, face=kind == "face")
        except AuditError:
            self._hide_preview()
            raise
        if (face, kind) == (self._selected_face, self._preview_kind):
            self._preview.show(pictures)
            self.add_class("-preview")
            self.update_footer()

    def action_person(self) -> None:
        if self.selected:
            self.context.open_person(self.shown_view, self.selected.row["subject"])

    def action_exclude(self) -> None:
        if face := self._selected_face:
            run_in_background(self.app, self._exclude(face))

    async def _exclude(self, face: Face) -> None:
        if file := await self.app.push_screen_wait(correction_forms.exclusion_form(self.view.study, face[0])):
            self.state.last_edited = face
            await self.show_edit(f"{printable(file)} is excluded. Press u to undo that.")

    def action_correct(self) -> None:
        if face := self._selected_face:
            run_in_background(self.app, self._correct(face))

    async def _correct(self, face: Face) -> None:
        if name := await correction_forms.correct(self.app, self.view.study, face, self._attribute_names):
            self.state.last_edited = face
            await self.show_edit(
                printable(f"In {face[0]}, “{attribute_title(name)}” is corrected. Press u to undo that.")
            )

    def action_undo(self) -> None:
        run_in_background(self.app, self._undo())

    async def _undo(self) -> None:
        """A photo that was just excluded has left the list, so it comes before the one under the cursor."""
        last, listed = self.state.last_edited, {row["file"] for row in self.table.model.records}
        faces = [last, self._selected_face] if last and last[0] not in listed else [self._selected_face, last]
        if notice := await correction_forms.undo(self.app, self.view.study, faces):
            self.state.last_edited = None
            await self.show_edit(notice)
