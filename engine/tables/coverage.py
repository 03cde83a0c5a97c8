"""Who is in the data, which groups are too thin, and how many more subjects each one needs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import By, clusters_of, groupings
from ageaudit.engine.cells import number, percent, text, years
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, TAIL, Intervals, mae_intervals
from ageaudit.engine.tables.shared.caveats import independence
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, SUBJECTS, CasesTable
from ageaudit.engine.text import counted

COLUMNS = ("group", "n", "share", "subjects", "no_estimate", "margin", "thin", "more_subjects", "reason")


@dataclass(frozen=True, kw_only=True)
class CoverageTable(CasesTable):
    """The photos and subjects in each group, and how many more subjects it needs.

    By age there is also a row for each absent year between the youngest and the oldest. `n` and `subjects`
    count every photo, with an estimate or not. `margin` is half the width of the MAE's interval, and
    `more_subjects` roughly how many more would bring it down to `precision`.

    Args:
        by: The groups, as `accuracy` takes them. Several are crossed.
        precision: The wanted margin of the MAE, in years.
    """

    by: By = "age"
    precision: float = 0.5

    keys = ("provider", *COLUMNS)
    columns = (
        text("group"), PHOTOS, number("share", form=percent), SUBJECTS, number("no_estimate"),
        number("margin", "MAE ±", years), text("thin"), number("more_subjects", "More needed"),
    )  # fmt: skip

    def needs(self) -> Sequence[str | None]:
        return groupings(self.by)

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        if not 0.001 <= self.precision < math.inf:
            raise AuditError(
                f"The precision cannot be {self.precision:g}.", "Give a margin in years, such as 0.5."
            )
        names, clusters = clusters_of(cases, self.by)
        if self.by == "age" and names and all(isinstance(name, int) for name in names):
            # The years with nobody in them get a group too.
            ages = np.array(names)
            names = list(range(ages[0], ages[-1] + 1))
            clusters = Clusters(clusters.of_photo, ages[clusters.group] - ages[0], len(names))
        mae = mae_intervals(cases["absolute"], clusters)
        margin = (mae.high - mae.low) / 2
        more = _more_subjects(mae, margin, float(cases["absolute"].std()), self.precision)
        unanswered = (clusters.photos > 0) & (mae.n == 0)
        figures = {
            "group": names,
            "n": clusters.photos.astype(int),
            "share": clusters.photos / max(len(cases), 1),
            "subjects": clusters.subjects.astype(int),
            "no_estimate": clusters.photos.astype(int) - mae.n,
            "margin": margin,
            "thin": clusters.subjects < FEW_SUBJECTS,
            "more_subjects": pd.Series([None if math.isnan(one) else int(one) for one in more], dtype=object),
            "reason": np.where(unanswered, "no photo has an estimate", mae.reason).tolist(),
        }
        return pd.DataFrame(figures)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            few = counted_subjects(FEW_SUBJECTS, request.has_subject())
            yield f"Thin, with under {few}: {rows['thin'].sum():,} of {counted(len(rows), 'group')}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from independence(request)


def _more_subjects(mae: Intervals, margin: Floats, overall_spread: float, precision: float) -> Floats:
    few = mae.subjects < FEW_SUBJECTS
    # A few subjects say little about their own spread, so the whole study's stands in, at a photo each.
    spread = np.where(few, overall_spread, mae.error * np.sqrt(mae.subjects))
    # The 2 makes up for using the normal quantile where the interval uses Student's.
    needed = np.ceil((scipy.special.ndtri(TAIL) * spread / precision) ** 2) + 2
    more = np.maximum(np.maximum(needed, FEW_SUBJECTS) - mae.subjects, 1)
    return np.where(~few & (margin <= precision), 0, more)
