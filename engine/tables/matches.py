"""The photos by which to judge a described flag, and to choose its cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.db import descriptions, reading, steps
from ageaudit.engine.cells import number, text
from ageaudit.engine.errors import unknown
from ageaudit.engine.reading import listings
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import counted


@dataclass(frozen=True, kw_only=True)
class MatchesTable(Table):
    """The photos that fit a described flag best, and those on either side of its cut. No error is shown.

    `n` and `n_flagged` count all the photos that have a score, and those of them above the cut.

    Args:
        name: The flag, with or without `appearance.`.
        cut: Show how it would be with this cut, without storing it.
        limit: How many best matches to give, and how many on each side of the cut.
    """

    name: str
    cut: float | None = None
    limit: int = 10

    keys = ("match", "file", "subject", "score", "flagged", "cut", "n", "n_flagged")
    columns = (
        text("match"),
        text("file"),
        text("box"),
        number("score", form="{:+.3f}".format),
        text("flagged"),
    )

    @property
    def attribute(self) -> str:
        return f"appearance.{self.name.removeprefix('appearance.')}"

    def frame(self, request: Request) -> pd.DataFrame:
        return request.reader.read(self._rows)

    def _rows(self, view: View) -> pd.DataFrame:
        with view.connect() as db:
            described = descriptions.current(db)
            if self.attribute not in described:
                raise unknown("described flag", self.attribute, described)
            chunks = reading.results(db, steps.measures(db)[self.attribute])
            scores = pd.Series({case: score for rows in chunks for case, _, score, *_ in rows}, dtype=float)
        cut = described[self.attribute].cut if self.cut is None else self.cut
        scores = (
            scores.reindex(view.cases(None, {}, []).index)
            .dropna()
            .sort_values(ascending=False, kind="stable")
        )
        flagged = int((scores > cut).sum())
        parts = {
            "best": scores.iloc[: min(self.limit, flagged)],
            "just above the cut": scores.iloc[max(flagged - self.limit, self.limit) : flagged],
            "just below the cut": scores.iloc[flagged : flagged + self.limit],
        }
        table = pd.concat(parts, names=["match", "photo"]).reset_index(name="score")
        table = table.assign(flagged=table["score"] > cut, cut=cut, n=len(scores), n_flagged=flagged)
        return listings.with_files(view, table)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in rows.head(1).to_dict("records"):
            share = f"{row['n_flagged']:,} of {counted(row['n'], 'photo')}"
            yield f"At a cut of {row['cut']:g}, {self.attribute} flags {share}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield "Look at these photos before you trust the flag. Each stored text and cut counts as a test."
