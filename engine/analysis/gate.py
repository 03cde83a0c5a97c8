"""Age gates. A minor is passed at an estimate of the threshold or more; an adult is challenged under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.analysis.cases import answered
from ageaudit.engine.analysis.groups import parts
from ageaudit.engine.analysis.intervals import Interval, rate_interval
from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError

BUFFER = 12
"""By default, thresholds run from the legal age to this many years over it."""

COLUMNS = (
    "group", "threshold",
    "minors", "minor_subjects", "minors_passed", "passed_rate", "passed_low", "passed_high",
    "oldest", "oldest_subjects", "oldest_passed", "oldest_rate", "oldest_low", "oldest_high",
    "adults", "adult_subjects", "adults_challenged", "challenged_rate", "challenged_low", "challenged_high",
    "no_estimate", "minors_no_estimate", "straddling", "reason",
)  # fmt: skip


@dataclass(frozen=True)
class Sides:
    """Cases with an estimate on each side of the legal age. `oldest` are minors in their last year."""

    minors: pd.DataFrame
    oldest: pd.DataFrame
    adults: pd.DataFrame


def is_minor(cases: pd.DataFrame, legal_age: int) -> pd.Series:
    """Whether each case is surely under the legal age. A range that straddles it is not."""
    if not 1 <= legal_age <= OLDEST:
        raise AuditError(f"The legal age cannot be {legal_age}.", f"Give whole years from 1 to {OLDEST}.")
    return cases["age_high"] < legal_age


def sides(cases: pd.DataFrame, legal_age: int) -> Sides:
    known = answered(cases[["subject", "age_low", "age_high", "estimate"]])
    minors = known[is_minor(known, legal_age)]
    return Sides(minors, oldest_minors(minors, legal_age), known[known["age_low"] >= legal_age])


def passed(minors: pd.DataFrame, threshold: float) -> Interval:
    return rate_interval(minors["estimate"] >= threshold, minors["subject"])


def challenged(adults: pd.DataFrame, threshold: float) -> Interval:
    return rate_interval(adults["estimate"] < threshold, adults["subject"])


def valid_threshold(threshold: float) -> float:
    if not 0 <= threshold <= OLDEST:
        raise AuditError(f"A threshold cannot be {threshold:g}.", f"Give an age from 0 to {OLDEST}.")
    return int(threshold) if threshold == int(threshold) else threshold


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


def is_oldest_minor(cases: pd.DataFrame, legal_age: int) -> pd.Series:
    """Whether each case is surely in the last year under the legal age."""
    return is_minor(cases, legal_age) & (cases["age_low"] >= legal_age - 1)


def oldest_minors(cases: pd.DataFrame, legal_age: int) -> pd.DataFrame:
    return cases[is_oldest_minor(cases, legal_age)]


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"
