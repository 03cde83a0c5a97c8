"""Age gates. A minor is passed at an estimate of the threshold or more; an adult is challenged under it."""

from collections.abc import Sequence

import pandas as pd

from ageaudit.engine.cases.groups import parts
from ageaudit.engine.cases.minors import Sides, challenged, is_minor, passed, sides, valid_threshold
from ageaudit.engine.stats.intervals import Interval

BUFFER = 12
"""By default, thresholds run from the legal age to this many years over it."""

COLUMNS = (
    "group", "threshold",
    "minors", "minor_subjects", "minors_passed", "passed_rate", "passed_low", "passed_high",
    "oldest", "oldest_subjects", "oldest_passed", "oldest_rate", "oldest_low", "oldest_high",
    "adults", "adult_subjects", "adults_challenged", "challenged_rate", "challenged_low", "challenged_high",
    "no_estimate", "minors_no_estimate", "straddling", "reason",
)  # fmt: skip


def gate(
    cases: pd.DataFrame,
    *,
    legal_age: int = 18,
    thresholds: Sequence[float] | None = None,
    by: str | None = None,
) -> pd.DataFrame:
    """A row for each group and threshold. By age, the oldest minors lead, then the younger, then adults.

    Counts are of photos, and each is in just one of `minors`, `adults`, `straddling` and `no_estimate`.
    """
    groups = [(name, part, sides(part, legal_age)) for name, part in parts(cases, by)]
    if by == "age":
        young = [is_minor(part, legal_age).all() for _, part, _ in groups]
        groups = [groups[i] for i in sorted(range(len(groups)), key=lambda i: -i - 1 if young[i] else i)]
    chosen = sorted(set(map(valid_threshold, thresholds or ())))
    rows = []
    for name, part, side in groups:
        unanswered = part["estimate"].isna()
        apart = [
            unanswered.sum(),
            (unanswered & is_minor(part, legal_age)).sum(),
            (~unanswered).sum() - len(side.minors) - len(side.adults),
        ]
        for threshold in chosen or range(legal_age, legal_age + BUFFER + 1):
            rates = (
                *_cells(passed(side.minors, threshold)),
                *_cells(passed(side.oldest, threshold)),
                *_cells(challenged(side.adults, threshold)),
            )
            rows.append([name, threshold, *rates, *apart, _absent(side, legal_age)])
    return pd.DataFrame(rows, columns=COLUMNS)


def _cells(rate: Interval) -> tuple[float, ...]:
    return rate.n, rate.subjects, round(rate.value * rate.n) if rate.n else 0, rate.value, rate.low, rate.high


def _absent(side: Sides, legal_age: int) -> str | None:
    absent = []
    if side.oldest.empty:
        absent.append("no minors" if side.minors.empty else f"nobody aged {legal_age - 1}")
    if side.adults.empty:
        absent.append("no adults")
    return "; ".join(absent) or None
