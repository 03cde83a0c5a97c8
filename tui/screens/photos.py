"""Lists of photos, and the base of every page whose numbers lead to one."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from ageaudit.engine.cells import Row
from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors import FACTORS
from ageaudit.tui.background import off_thread
from ageaudit.tui.drawing import bars, line
from ageaudit.tui.options import ERRORS, SCOPE, cycle
from ageaudit.tui.screens.page import Page
from ageaudit.tui.screens.photo_list import FIRST_PHOTOS, PhotoList
from ageaudit.tui.sheet import Behind, Sheet, sheet_of
from ageaudit.tui.view import View

if TYPE_CHECKING:
    from ageaudit.tui.desk import Desk

READ_AHEAD_SECONDS = 0.1
ORDER = cycle(
    "o", "By error, or by influence on r", "by_influence", {False: "by error", True: "by influence"}
)


def photos_behind(view: View, behind: Behind, limit: int = FIRST_PHOTOS) -> pd.DataFrame:
    def fetch(options: Mapping[str, Any], *more: str) -> pd.DataFrame:
        listing = view.study.unanswered if behind.unanswered else view.study.outliers
        where = (*view.where, *behind.where, *more)
        return listing(
            provider=behind.provider or view.provider, ages=view.ages, where=where, limit=limit, **options
        )

    if behind.any_of:
        parts = [fetch(behind.options, rule) for rule in behind.any_of]
        return pd.concat(parts).drop_duplicates("file").nlargest(limit, "absolute")
    table = fetch(behind.options)
    if "attribute" not in behind.options or view.by_influence:
        return table
    if len(table) < limit:  # The whole cell is here, so it keeps the attribute's columns.
        return table.sort_values("absolute", ascending=False, kind="stable")
    return fetch({**behind.options, "attribute": None})


class Analysis(Page):
    """A page that says, in `behind`, which photos make each of its numbers."""

    def behind(self, view: View, row: Row, column: str) -> Behind:
        """Runs on a thread."""
        raise NotImplementedError

    def opened(self, view: View, row: Row, column: str) -> Page:
        return Worst(self.desk, view, partial(self.behind, view, row, column))

    def on_table_moved(self) -> None:
        if not self.desk.running:
            self.run_worker(self._read_ahead, group="ahead", exclusive=True)  # type: ignore[arg-type]

    async def _read_ahead(self) -> None:
        """Where the cursor rests, the engine caches the photos, so Enter is as quick on any size of study."""
        await asyncio.sleep(READ_AHEAD_SECONDS)
        if spot := self.spot:
            view = self.shown_view
            with suppress(Exception):  # If Enter is pressed, it will say what is wrong.
                await off_thread(lambda: photos_behind(view, self.behind(view, *spot)))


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
        table = photos_behind(view, behind, self.limit)
        order = (
            "pull on r first" if view.by_influence else "no estimate" if behind.unanswered else "worst first"
        )
        subset = ERRORS.label(view) if behind.options.get("errors", "all") != "all" else ""
        sheet = sheet_of(
            "unanswered" if behind.unanswered else "outliers",
            table,
            headline=self.heading(
                behind.title, replace(view, provider=behind.provider or view.provider), subset, order
            ),
            hide=["absolute"] * bool(not behind.unanswered and table["error"].notna().all()),
            spare=("bars", "subject", "value"),
        )
        sheet = sheet.with_column(
            "error", "bars", "", bars([row.get("absolute") for row in sheet.records], 16), "bar"
        )
        return replace(sheet, more=len(table) == self.limit)


class Stressed(PhotoList):
    """The photos whose estimate a dose moved most.

    The preview shows the untouched photo.
    """

    NAME = "Most moved"
    OPTIONS = ()

    def __init__(self, desk: Desk, view: View, factor: str, dose: float | None) -> None:
        super().__init__(desk, view)
        self._factor, self._dose = factor, FACTORS[factor].doses[-1] if dose is None else dose

    def load(self, view: View) -> Sheet:
        table = view.study.stressed(self._factor, dose=self._dose, limit=self.limit, **view.scope)
        title = f"{self._factor}, {FACTORS[self._factor].amount(self._dose)}"
        sheet = sheet_of(
            "stressed", table, headline=self.heading(title, view, "most moved first"), spare=["subject"]
        )
        return replace(sheet, more=len(table) == self.limit)


class Outcomes(PhotoList):
    """The photos with one outcome at one stage, and the reasons."""

    NAME = "Photos"
    OPTIONS = ()
    NEEDS_ESTIMATES = False

    def __init__(self, desk: Desk, stage: str | None = None, outcome: str | None = None) -> None:
        super().__init__(desk, desk.view)
        self._stage, self._outcome = stage, outcome

    def load(self, view: View) -> Sheet:
        table = view.study.outcomes(self._stage, self._outcome, limit=self.limit)
        title = printable(f"{self._stage}: {self._outcome}") if self._stage else "Left out, at any stage"
        sheet = sheet_of(
            "outcomes",
            table,
            headline=line((title, "bold")),
            empty="There is no such photo." if self._stage else "No photo was left out.",
            hide=["stage"] * bool(self._stage),
        )
        return replace(sheet, more=bool((table["stage"].value_counts() == self.limit).any()))


class Named(PhotoList):
    """One photo, found by its name."""

    NAME = "Photo"
    OPTIONS = ()
    NEEDS_ESTIMATES = False

    def __init__(self, desk: Desk, file: str) -> None:
        super().__init__(desk, desk.view)
        self._named = file

    def load(self, view: View) -> Sheet:
        photo = view.study.photo(self._named)
        return sheet_of(
            "outcomes", pd.DataFrame([{"file": photo.file, "outcome": photo.outcome, "reason": photo.reason}])
        )


class Counted(Outcomes):
    """Every photo that counts, with or without an estimate."""

    NAME = "Counted"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "ingest", "ok")


class LeftOut(Outcomes):
    """The photos that any stage left out, with the reasons. Those that you excluded are here too."""

    NAME = "Left out"
