"""The base of the tables that set two providers against each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.answers import answer_columns
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.caveats import has_memorised, memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table


@dataclass(frozen=True, kw_only=True)
class PairTable(Table):
    a: str
    b: str
    legal_age: int = LEGAL_AGE

    scope = ("ages", "where")

    def needs(self) -> Sequence[str | None]:
        return []

    def rows(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def frame(self, request: Request) -> pd.DataFrame:
        def compute(view: View) -> pd.DataFrame:
            view.providers([self.a, self.b])  # Refuses a name that the study lacks.
            rows = self.rows(
                *(view.cases(name, request.selection, self.needs()) for name in (self.a, self.b))
            )
            return rows.assign(a=self.a, b=self.b)[["a", "b", *rows.columns]]

        return request.cached(self, compute)

    def why_not_comparable(self, request: Request) -> str | None:
        """A sentence to stand in place of the headline, if either provider has memorised the photos."""
        seen = [name for name in dict.fromkeys((self.a, self.b)) if has_memorised(request.about(name))]
        if not seen:
            return None
        who = " and ".join(seen)
        return f"{self.a} and {self.b} cannot be compared here: {who} may have seen these photos."

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for name in dict.fromkeys((self.a, self.b)):
            yield from (f"{name}: {warning}" for warning in memorised(request.about(name)))


def aligned(a: pd.DataFrame, b: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases that both were asked about, in the same order."""
    shared = a.index.isin(b.index)
    a = a if shared.all() else a[shared]
    return a, b[[*answer_columns(b), "error", "absolute"]].reindex(a.index)
