"""How the error is distributed, as in the paper's Figures 1 and 6."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cells import interval, number, percent
from ageaudit.engine.stats.arrays import ROUNDING
from ageaudit.engine.tables.shared.caveats import memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, CasesTable


@dataclass(frozen=True, kw_only=True)
class HistogramTable(CasesTable):
    """The distribution of the error, in years from `low` up to but not including `high`.

    Args:
        signed: Tell estimates that are too young from those that are too old.
    """

    signed: bool = False

    keys = ("provider", "low", "high", "n", "share")
    columns = (interval("low", "high", str, "Error, years"), PHOTOS, number("share", form=percent))

    def needs(self) -> Sequence[str | None]:
        return []

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        errors = cases["error" if self.signed else "absolute"].dropna().to_numpy()
        whole_years = np.floor(errors + ROUNDING).astype(int)
        first = whole_years.min() if self.signed and len(whole_years) else 0
        counts = np.bincount(whole_years - first)
        low = np.arange(len(counts)) + first
        return pd.DataFrame(
            {"low": low, "high": low + 1, "n": counts, "share": counts / max(len(whole_years), 1)}
        )

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
