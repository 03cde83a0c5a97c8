"""Age gates. A minor is passed at an estimate of the threshold or more; an adult is challenged under it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.analysis.cases import answered
from ageaudit.engine.analysis.groups import parts
from ageaudit.engine.analysis.intervals import Interval, rate_interval, subjects_for_rate
from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import counted

BUFFER = 12
"""By default, thresholds run from the legal age to this many years over it."""

COLUMNS = (
    "group", "threshold",
    "minors", "minor_subjects", "minors_passed", "passed_rate", "passed_low", "passed_high",
    "oldest", "oldest_subjects", "oldest_passed", "oldest_rate", "oldest_low", "oldest_high",
    "adults", "adult_subjects", "adults_challenged", "challenged_rate", "challenged_low", "challenged_high",
    "no_estimate", "minors_no_estimate", "straddling", "reason",
)  # fmt: skip
SAFE_COLUMNS = (
    "threshold", "target", "age", "subjects", "subjects_needed", "oldest_rate", "oldest_high",
    "challenged_rate", "sentence",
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
    return Sides(minors, minors[minors["age_low"] >= legal_age - 1], known[known["age_low"] >= legal_age])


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


def safe_threshold(cases: pd.DataFrame, *, legal_age: int = 18, target: float = 0.05) -> pd.DataFrame:
    """One row: the lowest whole threshold, from the legal age up, that is shown to meet the target.

    It is judged on the upper bound for the oldest minors, there and at every higher threshold, so that
    trying many thresholds does not add to the risk.
    """
    if not 0 < target < 1:
        raise AuditError(
            f"The target rate cannot be {target:g}.", "Give a share between 0 and 1, such as 0.05."
        )
    side = sides(cases, legal_age)
    subjects, needed = side.oldest["subject"].nunique(), subjects_for_rate(target)
    people = f"{counted(subjects, 'subject')} aged {legal_age - 1}"
    row = {"target": target, "age": legal_age - 1, "subjects": subjects, "subjects_needed": needed}
    threshold = _lowest_safe(side.oldest, legal_age, target)
    if threshold is None:
        even = ", each with about as many photos" if subjects >= needed else ""
        sentence = (
            f"No threshold can be recommended from {people}: showing that at most {percent(target)} "
            f"are passed takes at least {needed:,}{even}."
        )
        return pd.DataFrame([{**row, "sentence": sentence}], columns=SAFE_COLUMNS)
    oldest, adults = passed(side.oldest, threshold), challenged(side.adults, threshold)
    cost = (
        f"It challenges {percent(adults.value)} of adults." if adults.n else "No adults show what it costs."
    )
    sentence = (
        f"A threshold of {threshold} passes {percent(oldest.value)} of photos at age {legal_age - 1}, "
        f"at most {percent(oldest.high)}, from {counted(subjects, 'subject')}. {cost}"
    )
    rates = {"oldest_rate": oldest.value, "oldest_high": oldest.high, "challenged_rate": adults.value}
    return pd.DataFrame(
        [{**row, **rates, "threshold": threshold, "sentence": sentence}], columns=SAFE_COLUMNS
    )


def _lowest_safe(oldest: pd.DataFrame, legal_age: int, target: float) -> int | None:
    if oldest.empty:
        return None
    lowest = None
    for threshold in range(max(math.floor(oldest["estimate"].max()) + 1, legal_age), legal_age - 1, -1):
        if passed(oldest, threshold).high > target:
            break
        lowest = threshold
    return lowest


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"
