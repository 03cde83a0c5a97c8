"""Who is in the data, which groups are too thin, and how many more subjects each one needs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
import scipy

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import By, groupings, parts
from ageaudit.engine.cells import number, percent, text, years
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, TAIL, mae_interval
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
        by: The groups: `age`, `skin_tone` or an attribute.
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
        groups = dict(parts(cases, self.by))
        if groupings(self.by) == ("age",) and groups and all(isinstance(name, int) for name in groups):
            ages = range(int(cases["age_low"].min()), int(cases["age_low"].max()) + 1)
            groups = {age: groups.get(age, cases[:0]) for age in ages}
        overall = float(cases["absolute"].std())
        rows = [
            {"group": name, **_row(part, len(cases), overall, self.precision)}
            for name, part in groups.items()
        ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table.assign(more_subjects=pd.Series([row["more_subjects"] for row in rows], dtype=object))

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            few = counted_subjects(FEW_SUBJECTS, request.has_subject())
            yield f"Thin, with under {few}: {rows['thin'].sum():,} of {counted(len(rows), 'group')}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from independence(request)


def _row(cases: pd.DataFrame, total: int, overall: float, precision: float) -> dict[str, object]:
    mae = mae_interval(cases["absolute"], cases["subject"])
    subjects = cases["subject"].nunique()
    margin = (mae.high - mae.low) / 2
    reason = "no photo has an estimate" if len(cases) and not mae.n else mae.reason
    few = mae.subjects < FEW_SUBJECTS
    # A few subjects say little about their own spread, so the whole study's stands in, at a photo each.
    spread = overall if few else mae.error * math.sqrt(mae.subjects)
    if math.isnan(spread):
        more = None
    elif not few and margin <= precision:
        more = 0
    else:
        # The 2 makes up for using the normal quantile where the interval uses Student's.
        needed = math.ceil((scipy.special.ndtri(TAIL) * spread / precision) ** 2) + 2
        more = max(needed - mae.subjects, FEW_SUBJECTS - mae.subjects, 1)
    return {
        "n": len(cases),
        "share": len(cases) / total,
        "subjects": subjects,
        "no_estimate": len(cases) - mae.n,
        "margin": margin,
        "thin": subjects < FEW_SUBJECTS,
        "more_subjects": more,
        "reason": reason,
    }
