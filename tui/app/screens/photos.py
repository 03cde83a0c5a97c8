"""The lists of photos."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from textual.binding import Binding

from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.app.drawing import bars, line
from ageaudit.tui.app.options import ERRORS, SCOPE, cycle_option
from ageaudit.tui.app.photo_query import PhotoQuery, fetch_photos
from ageaudit.tui.app.screens.context import PageContext
from ageaudit.tui.app.screens.photo_list import PhotoList
from ageaudit.tui.app.table_model import TableModel, table_model
from ageaudit.tui.app.view import View

ORDER = cycle_option(
    "o", "By error, or by influence on r", "by_influence", {False: "by error", True: "by influence"}
)


class LargestErrors(PhotoList):
    """Photos by the size of their error, or by their pull on a correlation.

    Change in r is what dropping the photo would do to r. No photo is drawn until you press v.
    """

    NAME = "Largest errors"

    def __init__(
        self,
        context: PageContext,
        view: View | None = None,
        build_query: Callable[[], PhotoQuery] | None = None,
    ) -> None:
        """`build_query` may read the study, so it runs on a thread. Without it, all photos are listed."""
        super().__init__(context, view)
        self._build_query = build_query
        self._query = PhotoQuery("All photos")
        self.OPTIONS = () if build_query else SCOPE

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        if self._build_query:
            self._query = self._build_query()
        self.first_attribute = self._query.attribute
        if "attribute" in self._query.options:
            self.OPTIONS = (ORDER,)
        return fetch_photos(view, self._query, limit)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        query = self._query
        if view.by_influence:
            order = "pull on r first"
        else:
            order = "no estimate" if query.unanswered else "worst first"
        subset = ERRORS.label(view) if query.options.get("errors", "all") != "all" else ""
        provider_view = replace(view, provider=query.provider or view.provider)
        # The absolute error adds nothing where every photo has a signed one.
        all_signed = not query.unanswered and photos["error"].notna().all()
        model = table_model(
            "unanswered" if query.unanswered else "outliers",
            photos,
            headline=self.headline(query.title, provider_view, subset, order),
            hide=["absolute"] if all_signed else [],
            optional=("bars", "subject", "value"),
        )
        drawn = bars([row.get("absolute") for row in model.records], 16)
        return model.with_column("error", "bars", "", drawn, "bar")


class MostMoved(PhotoList):
    """The photos whose estimate a dose moved most.

    The preview shows the untouched photo.
    """

    NAME = "Most moved"
    OPTIONS = ()

    def __init__(self, context: PageContext, view: View, factor: str, dose: float | None) -> None:
        super().__init__(context, view)
        self._factor = factor
        self._dose = FACTORS[factor].doses[-1] if dose is None else dose

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.stressed(self._factor, dose=self._dose, limit=limit, **view.scope)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        title = f"{self._factor}, {FACTORS[self._factor].amount(self._dose)}"
        headline = self.headline(title, view, "most moved first")
        return table_model("stressed", photos, headline=headline, optional=["subject"])


class Outcomes(PhotoList):
    """The photos with one outcome at one stage, and the reasons."""

    NAME = "Photos"
    OPTIONS = ()
    NEEDS_ESTIMATES = False

    def __init__(self, context: PageContext, stage: str | None = None, outcome: str | None = None) -> None:
        super().__init__(context, context.state.view)
        self._stage, self._outcome = stage, outcome

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        return view.study.outcomes(self._stage, self._outcome, limit=limit)

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        title = printable(f"{self._stage}: {self._outcome}") if self._stage else "Left out, at any stage"
        return table_model(
            "outcomes",
            photos,
            headline=line((title, "bold")),
            empty="There is no such photo." if self._stage else "No photo was left out.",
            hide=["stage"] if self._stage else [],
        )


class SinglePhoto(PhotoList):
    """One photo, found by its name."""

    NAME = "Photo"
    OPTIONS = ()
    NEEDS_ESTIMATES = False

    def __init__(self, context: PageContext, file: str) -> None:
        super().__init__(context, context.state.view)
        self._file = file

    def fetch(self, view: View, limit: int) -> pd.DataFrame:
        photo = view.study.photo(self._file)
        return pd.DataFrame([{"file": photo.file, "outcome": photo.outcome, "reason": photo.reason}])

    def model_of(self, view: View, photos: pd.DataFrame) -> TableModel:
        return table_model("outcomes", photos)


class Counted(Outcomes):
    """Every photo that counts, with or without an estimate."""

    NAME = "Counted"

    def __init__(self, context: PageContext) -> None:
        super().__init__(context, "ingest", "ok")


class LeftOut(Outcomes):
    """The photos that any stage left out, with the reasons. Those that you excluded are here too."""

    NAME = "Left out"
    BINDINGS = (  # type: ignore[assignment]
        Binding("x", "exclude", show=False, tooltip="Exclude this photo, with a reason"),
        Binding("u", "undo", "Undo", tooltip="Count this photo again, or the last one excluded"),
    )
