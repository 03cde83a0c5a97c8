"""Estimate against true age: how many photos of each age were given each estimate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cells import number, text
from ageaudit.engine.tables.shared.caveats import memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, CasesTable


@dataclass(frozen=True, kw_only=True)
class EstimatesTable(CasesTable):
    """Estimate against true age: how many photos of each age got each estimate, rounded down to a year."""

    keys = ("provider", "group", "estimate", "n")
    columns = (text("group", "True age"), number("estimate"), PHOTOS)

    def needs(self) -> Sequence[str | None]:
        return []

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        known = answered(cases)
        pairs = pd.DataFrame({"group": known["group"], "estimate": np.floor(known["estimate"]).astype(int)})
        counts = pairs.groupby(["group", "estimate"], observed=True).size()
        return counts.reset_index(name="n").astype({"group": object})

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
