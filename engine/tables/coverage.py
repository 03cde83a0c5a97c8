"""Who is in the data, which groups are too thin, and how many more subjects each one needs."""

import math

import pandas as pd
import scipy

from ageaudit.engine.cases.groups import parts
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, TAIL, mae_interval

COLUMNS = ("group", "n", "share", "subjects", "no_estimate", "margin", "thin", "more_subjects", "reason")


def coverage(cases: pd.DataFrame, *, by: str = "age", precision: float = 0.5) -> pd.DataFrame:
    """A row for each group, and by age also for each absent year between the youngest and the oldest.

    `n` and `subjects` count every photo, with an estimate or not. `margin` is half the width of the MAE's
    interval, and `more_subjects` roughly how many more would bring it down to `precision` years.
    """
    if not 0.001 <= precision < math.inf:
        raise AuditError(f"The precision cannot be {precision:g}.", "Give a margin in years, such as 0.5.")
    groups = dict(parts(cases, by))
    if by == "age" and groups and all(isinstance(name, int) for name in groups):
        ages = range(int(cases["age_low"].min()), int(cases["age_low"].max()) + 1)
        groups = {age: groups.get(age, cases[:0]) for age in ages}
    overall = float(cases["absolute"].std())
    rows = [[name, *_row(part, len(cases), overall, precision)] for name, part in groups.items()]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(more_subjects=pd.Series([row[-2] for row in rows], dtype=object))


def _row(cases: pd.DataFrame, total: int, overall: float, precision: float) -> list[object]:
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
    counts = [len(cases), len(cases) / total, subjects, len(cases) - mae.n]
    return [*counts, margin, subjects < FEW_SUBJECTS, more, reason]
