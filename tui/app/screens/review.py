"""The photos that a person should look at, and those that were corrected."""

from dataclasses import replace

import pandas as pd
from textual.binding import Binding

from ageaudit.engine.cells import Row, plain
from ageaudit.engine.text import capitalised
from ageaudit.tui.app.detail import Detail
from ageaudit.tui.app.drawing import MUTED, join_parts, line
from ageaudit.tui.app.options import cycle_option
from ageaudit.tui.app.screens.page import Page
from ageaudit.tui.app.screens.photo_list import PhotoList
from ageaudit.tui.app.screens.photos import NamedPhotos
from ageaudit.tui.app.table_model import TableModel, headline_of, notes_of, table_model
from ageaudit.tui.app.view import View

KINDS = {
    None: "all kinds",
    "age_doubt": "doubtful ages",
    "near_copy": "near-copies",
    "other_face": "other faces",
}


class Review(PhotoList):
    """What a person should look at: doubtful ages, near-copies, and photos with another face.

    No provider's answers enter this list, and nothing is dropped unless you exclude it. Checking ages takes
    a run with Appearance. Enter opens the photo, or both photos of a near-copy. Here, x and c act on the
    first of the two.
    """

    NAME = "Review"
    OPTIONS = (cycle_option("o", "Next kind", "review_kind", KINDS),)
    BINDINGS = (Binding("enter", "open", "Photos"),)  # type: ignore[assignment]

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.review(view.review_kind)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        return table_model("review", photos, optional=("other", "kind", "box"))

    def load(self, view: View) -> TableModel:
        model, result = super().load(view), view.study.table("review", {"kind": view.review_kind})
        notes = notes_of(result)
        empty = model.empty and " ".join([result.table.empty, *notes])
        return replace(model, headline=headline_of(result), notes=notes, empty=empty)

    def explain(self, view: View, row: Row, column: str) -> Detail:
        detail = super().explain(view, row, column)
        other = (f" The other is {plain(row['other'])}.", MUTED) if row["other"] else ""
        return replace(detail, text=join_parts([line((_reason(row), "$accent"), other), detail.text]))

    def drill_down(self, view: View, row: Row, column: str) -> Page:
        faces, hint = [(row["file"], row["box"])], " v shows it."
        if row["other"]:
            faces, hint = [*faces, (row["other"], None)], " g shows them side by side."
        return NamedPhotos(self.context, faces, line((_reason(row), "bold"), (hint, MUTED)))

    def action_open(self) -> None:
        Page.action_open(self)


class Corrected(PhotoList):
    """Each age or attribute that was corrected, with the reason. u undoes a photo's corrections."""

    NAME = "Corrected"
    BINDINGS = (Binding("u", "undo", "Undo", tooltip="Undo this photo's corrections"),)  # type: ignore[assignment]

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.corrections()

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        empty = "Nothing has been corrected. In any list of photos, c corrects an age or an attribute."
        return table_model("corrections", photos, empty=empty, optional=("made",))


def _reason(row: Row) -> str:
    return f"{capitalised(plain(row['reason']))}."
