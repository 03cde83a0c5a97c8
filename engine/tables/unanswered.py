"""The photos for which a provider gave no estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.answers import has_answer
from ageaudit.engine.cases.frame import photo_list
from ageaudit.engine.cases.groups import Group, groupings, in_group
from ageaudit.engine.cells import number, text
from ageaudit.engine.reading.listings import with_files
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable


@dataclass(frozen=True, kw_only=True)
class UnansweredTable(CasesTable):
    """The photos for which a provider gave no estimate.

    Args:
        group: Only one group of a table that was made with `by`, such as `("face.blur", "0.4 to 0.5")`.
        limit: The most photos for each provider.
    """

    group: Group | None = None
    limit: int = 20

    keys = ("provider", "file", "subject", "box", "age")
    columns = (text("file"), text("box"), text("subject"), number("age"))
    needs_ages = False

    def needs(self) -> Sequence[str | None]:
        return [*groupings(self.group[0] if self.group else None)]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        cases = in_group(cases, self.group)
        return photo_list(cases[~has_answer(cases)].head(self.limit))

    def frame(self, request: Request) -> pd.DataFrame:
        rows = super().frame(request)
        return request.reader.read(lambda view: with_files(view, rows))
