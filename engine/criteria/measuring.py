"""A limit's figure on some photos, with its 95% interval, and what that interval says about the limit."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import has_answer, passes
from ageaudit.engine.cases.minors import passed_in_tries
from ageaudit.engine.criteria.limits import Kind, Limit
from ageaudit.engine.stats.arrays import ROUNDING, Floats
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.gaps import gap_interval
from ageaudit.engine.stats.intervals import (
    FEW_SUBJECTS,
    FEWEST_SUBJECTS,
    Interval,
    mae_interval,
    mean_interval,
    rate_interval,
)
from ageaudit.engine.stats.paired import rate_difference

Outcome = Literal["pass", "fail", "not_shown"]

BLUNDER: dict[Kind, int] = {"level": 5, "gap": 5, "change": 10}
"""How far out a person whom the test missed may be, in standard deviations of people's mean errors.

Two versions often agree on nearly every photo. A change then rests on the rare ones alone, and needs more.
"""


@dataclass(frozen=True)
class Measured(Interval):
    """Where ages are ranges, the interval allows for any true age inside each of them."""

    least: float = math.nan
    """The figure if each true age were where its range makes the figure smallest."""
    most: float = math.nan
    """The same for the largest. With exact ages both are `value`, which otherwise lies midway."""
    subjects_short: int = 0
    """How many more subjects it takes to have an interval at all."""
    allowance: float = 0.0
    """How far one more person, with a blunder for an estimate, would move a figure in years."""


def outcome_of(limit: Limit, found: Measured) -> Outcome:
    """What the interval says, except that a pass must also have room for the allowance.

    Large errors are rare, so a small test often holds none. Its interval is then both too low and too
    narrow, and would pass a model at the limit far more often than one time in twenty.
    """
    widened = replace(found, low=found.low - found.allowance, high=found.high + found.allowance)
    outcome = interval_outcome(limit, found)
    return interval_outcome(limit, widened) if outcome == "pass" else outcome


def interval_outcome(limit: Limit, found: Interval) -> Outcome:
    """No comparison with NaN is true, so without an interval nothing is shown."""
    slack = 0 if limit.is_share else ROUNDING
    lowest, highest = limit.lowest - slack, limit.max + slack
    if found.low >= lowest and found.high <= highest:
        return "pass"
    return "fail" if found.low > highest or found.high < lowest else "not_shown"


def measure_level(limit: Limit, cases: pd.DataFrame, threshold: float = math.nan) -> Measured:
    """Here, and for gaps and changes, each case must have an answer unless the figure is `unanswered`."""
    subjects, per_person = cases["subject"], limit.per_person
    if limit.tries > 1:
        return _exact(passed_in_tries(cases, threshold, limit.tries))
    if limit.is_share:
        return _exact(rate_interval(_events(limit, cases, threshold), subjects, per_person=per_person))
    interval = mae_interval if limit.figure == "mae" else mean_interval
    least, most = _years(limit, cases)
    lower = interval(least, subjects, per_person=per_person)
    upper = lower if np.array_equal(least, most) else interval(most, subjects, per_person=per_person)
    return _with_allowance(limit, _spanning(lower, upper), cases, lower.subjects)


def measure_gap(limit: Limit, group: pd.DataFrame, other: pd.DataFrame, threshold: float) -> Measured:
    """The group's figure minus the other's, at the same age. The counts are of both together."""
    both = pd.concat([group, other])
    in_group = np.arange(len(both)) < len(group)
    ages, subjects = both["group"].cat.codes, both["subject"]

    def gap(values: Floats) -> tuple[Interval, int]:
        found = gap_interval(
            values, in_group, ages, subjects, is_rate=limit.is_share, per_person=limit.per_person
        )
        counts = replace(found, n=found.n + found.others_n, subjects=found.subjects + found.others_subjects)
        return counts, min(found.subjects, found.others_subjects)

    if limit.is_share:
        return _exact(gap(_events(limit, both, threshold))[0])
    least, most = _years(limit, both)
    lower, smaller_side = gap(np.where(in_group, least, most))
    upper = lower if np.array_equal(least, most) else gap(np.where(in_group, most, least))[0]
    return _with_allowance(limit, _spanning(lower, upper), both, smaller_side)


def measure_change(limit: Limit, cases: pd.DataFrame, earlier: pd.DataFrame, threshold: float) -> Measured:
    """The figure now minus the earlier one, photo by photo. Both frames hold the same photos in one order."""
    subjects, per_person = cases["subject"], limit.per_person
    if limit.is_share:
        now, before = _events(limit, cases, threshold), _events(limit, earlier, threshold)
        return _exact(rate_difference(now, before, subjects, per_person=per_person))
    now, before = _errors_at_each_end(cases), _errors_at_each_end(earlier)
    # Within a range, the difference of two absolute errors is at its extremes at the two ends.
    changes = np.abs(now) - np.abs(before) if limit.figure == "mae" else now - before
    least, most = changes.min(axis=0), changes.max(axis=0)
    lower = mean_interval(least, subjects, per_person=per_person)
    upper = lower if np.array_equal(least, most) else mean_interval(most, subjects, per_person=per_person)
    return _with_allowance(limit, _spanning(lower, upper), cases, lower.subjects)


def _events(limit: Limit, cases: pd.DataFrame, threshold: float) -> Floats:
    """1 for each photo that counts towards a share, and else 0."""
    if limit.figure == "unanswered":
        return np.asarray(~has_answer(cases), dtype=float)
    through = passes(cases, threshold)
    return np.asarray(through if limit.figure == "minors_passed" else ~through, dtype=float)


def _errors_at_each_end(cases: pd.DataFrame) -> Floats:
    """Two rows: each error if the person is as young as their label allows, and if they are as old."""
    # Someone labelled 3-9 may be a day short of 10.
    oldest = cases["age_high"] + cases["age"].isna()
    return np.array([cases["estimate"] - cases["age_low"], cases["estimate"] - oldest])


def _years(limit: Limit, cases: pd.DataFrame) -> tuple[Floats, Floats]:
    """The least and the most that each photo's error, or absolute error, can be."""
    if_young, if_old = _errors_at_each_end(cases)
    if limit.figure == "bias":
        return if_old, if_young
    return np.maximum(np.maximum(if_old, -if_young), 0), np.maximum(if_young, -if_old)


def _exact(found: Interval) -> Measured:
    return _spanning(found, found)


def _spanning(lower: Interval, upper: Interval) -> Measured:
    has_both_ends = not math.isnan(lower.low + upper.high)
    return Measured(
        value=(lower.value + upper.value) / 2,
        low=lower.low if has_both_ends else math.nan,
        high=upper.high if has_both_ends else math.nan,
        error=upper.error,
        n=upper.n,
        subjects=upper.subjects,
        reason=upper.reason or lower.reason,
        least=lower.value,
        most=upper.value,
    )


def _with_allowance(limit: Limit, found: Measured, cases: pd.DataFrame, subjects: int) -> Measured:
    """Allow for a rare large error that the test missed. A mean over very few people gets no interval."""
    if subjects < FEW_SUBJECTS:
        return replace(found, low=math.nan, high=math.nan, subjects_short=FEW_SUBJECTS - subjects)
    people = Clusters.of(cases["subject"])
    spread = float(np.std(people.totals(_years(limit, cases)[0]) / people.sizes))
    # A few people also understate that spread. Counting five fewer makes up for it, and costs many nothing.
    return replace(found, allowance=BLUNDER[limit.kind] * spread / (subjects - FEWEST_SUBJECTS))
