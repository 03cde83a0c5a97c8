"""Lists of photos, and the base of every page whose numbers lead to one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from ageaudit.engine.cells import Row
from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.drawing import bars, line
from ageaudit.tui.options import ERRORS, SCOPE, cycle
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photo_list import PhotoList
from ageaudit.tui.sheet import Behind, Sheet, sheet_of
from ageaudit.tui.view import View

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

ORDER = cycle(
    "o", "By influence on r, or by error", "by_influence", {True: "by influence", False: "by error"}
)


class Analysis(Page):
    """A page that says, in `behind`, which photos make each of its numbers."""

    def behind(self, view: View, row: Row, column: str) -> Behind:
        """Runs on a thread."""
        raise NotImplementedError

    def opened(self, view: View, row: Row, column: str) -> Page:
        return Worst(self.desk, view, partial(self.behind, view, row, column))


class Worst(PhotoList):
    """Photos by the size of their error, or by their pull on a correlation.

    Change in r is what dropping the photo would do to r. No photo is drawn until you press v.
    """

    NAME = "Largest errors"

    def __init__(
        self, desk: Desk, view: View | None = None, behind: Callable[[], Behind] | None = None
    ) -> None:
        super().__init__(desk, view)
        self._behind = behind or partial(Behind, "All photos")
        self.OPTIONS = () if behind else SCOPE

    def load(self, view: View) -> Sheet:
        behind = self._behind()
        self.first = behind.attribute
        if "attribute" in behind.options:
            self.OPTIONS = (ORDER,)
        view = replace(view, provider=behind.provider or view.provider, where=(*view.where, *behind.where))
        options = {k: v for k, v in behind.options.items() if k != "attribute" or view.by_influence}
        fetch = view.study.unanswered if behind.unanswered else view.study.outliers
        parts = [
            fetch(limit=view.limit, **options, **replace(view, where=(*view.where, *more)).scope)
            for more in [[rule] for rule in behind.any_of] or [[]]
        ]
        table = parts[0]
        if len(parts) > 1:
            table = pd.concat(parts).drop_duplicates("file").nlargest(view.limit, "absolute")
        what = (
            "no estimate"
            if behind.unanswered
            else "pull on r first"
            if "attribute" in options
            else "worst first"
        )
        if options.get("errors", "all") != "all":
            what = f"{ERRORS.label(view)} · {what}"
        sheet = sheet_of(
            "unanswered" if behind.unanswered else "outliers",
            table,
            headline=self.heading(behind.title, view, what),
            hide=["absolute"] * bool(not behind.unanswered and table["error"].notna().all()),
            spare=("bars", "subject", "value"),
        )
        sheet = sheet.with_column(
            "error", "bars", "", bars([row.get("absolute") for row in sheet.records], 16), "bar"
        )
        return replace(sheet, more=len(table) == view.limit)


class Stressed(PhotoList):
    """The photos whose estimate a dose moved most.

    Control is the estimate for the untouched photo, which is also what the preview shows.
    """

    NAME = "Most moved"
    OPTIONS = ()

    def __init__(self, desk: Desk, view: View, factor: str, dose: float | None) -> None:
        super().__init__(desk, view)
        self._factor, self._dose = factor, FACTORS[factor].doses[-1] if dose is None else dose

    def load(self, view: View) -> Sheet:
        table = view.study.stressed(self._factor, dose=self._dose, limit=view.limit, **view.scope)
        title = f"{self._factor}, {FACTORS[self._factor].amount(self._dose)}"
        sheet = sheet_of(
            "stressed", table, headline=self.heading(title, view, "most moved first"), spare=["subject"]
        )
        return replace(sheet, more=len(table) == view.limit)


class Outcomes(PhotoList):
    """The photos with one outcome at one stage, and the reasons."""

    NAME = "Photos"
    OPTIONS = ()
    NEEDS_ESTIMATES = False

    def __init__(self, desk: Desk, stage: str | None = None, outcome: str | None = None) -> None:
        super().__init__(desk, desk.view)
        self._stage, self._outcome = stage, outcome

    def load(self, view: View) -> Sheet:
        table = view.study.outcomes(self._stage, self._outcome, limit=view.limit)
        title = printable(f"{self._stage}: {self._outcome}") if self._stage else "Left out, at any stage"
        sheet = sheet_of(
            "outcomes",
            table,
            headline=line((title, "bold")),
            empty="There is no such photo." if self._stage else "No photo was left out.",
            hide=["stage"] * bool(self._stage),
        )
        return replace(sheet, more=bool((table["stage"].value_counts() == view.limit).any()))


class Counted(Outcomes):
    """Every photo that counts, with or without an estimate."""

    NAME = "Counted"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "ingest", "ok")


class LeftOut(Outcomes):
    """The photos that any stage left out, with the reasons. Those that you excluded are here too."""

    NAME = "Left out"
