"""A limit's figure on some photos, with its 95% interval, and what that interval says about the limit."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import has_answer, passes
from ageaudit.engine.cases.minors import passed_in_tries
from ageaudit.engine.criteria.limits import Limit
from ageaudit.engine.stats.arrays import ROUNDING, Floats
from ageaudit.engine.stats.gaps import gap_interval
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, Interval, mae_interval, mean_interval, rate_interval

Outcome = Literal["pass", "fail", "not_shown"]


@dataclass(frozen=True)
class Measured(Interval):
    """Where ages are ranges, the interval allows for any true age inside each of them."""

    least: float = math.nan
    """The figure if each true age were where its range makes the figure smallest."""
    most: float = math.nan
    """The same for the largest. With exact ages both are `value`, which otherwise lies midway."""
    subjects_short: int = 0
    """How many more subjects it takes to have an interval at all."""


def outcome_of(limit: Limit, found: Interval) -> Outcome:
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
    return _from_enough_people(_spanning(lower, upper), lower.subjects)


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
    return _from_enough_people(_spanning(lower, upper), smaller_side)


def measure_change(limit: Limit, cases: pd.DataFrame, earlier: pd.DataFrame, threshold: float) -> Measured:
    """The figure now minus the earlier one, photo by photo. Both frames hold the same photos in one order."""
    subjects, per_person = cases["subject"], limit.per_person
    if limit.is_share:
        now, before = _events(limit, cases, threshold), _events(limit, earlier, threshold)
        worse = rate_interval(now > before, subjects, per_person=per_person)
        better = rate_interval(now < before, subjects, per_person=per_person)
        return _exact(_difference(worse, better))
    now, before = _errors_at_each_end(cases), _errors_at_each_end(earlier)
    # Within a range, the difference of two absolute errors is at its extremes at the two ends.
    changes = np.abs(now) - np.abs(before) if limit.figure == "mae" else now - before
    least, most = changes.min(axis=0), changes.max(axis=0)
    lower = mean_interval(least, subjects, per_person=per_person)
    upper = lower if np.array_equal(least, most) else mean_interval(most, subjects, per_person=per_person)
    return _from_enough_people(_spanning(lower, upper), lower.subjects)


def _difference(worse: Interval, better: Interval) -> Interval:
    """The share of photos that got worse, less the share that got better (Zou and Donner, 2008).

    The two shares' own intervals are joined, so that few changed photos, or none, still leave due doubt.
    """
    if not worse.n:
        return worse
    # No photo is in both shares, which makes them move against each other.
    odds = worse.value * better.value / max((1 - worse.value) * (1 - better.value), ROUNDING)
    opposition = math.sqrt(min(odds, 1))

    def joined(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 + 2 * opposition * one * other)

    value = worse.value - better.value
    return replace(
        worse,
        value=value,
        low=value - joined(worse.value - worse.low, better.high - better.value),
        high=value + joined(worse.high - worse.value, better.value - better.low),
        error=joined(worse.error, better.error),
    )


def _events(limit: Limit, cases: pd.DataFrame, threshold: float) -> Floats:
    """1 for each photo that counts towards a share, and else 0."""
    if limit.figure == "unanswered":
        return (~has_answer(cases)).to_numpy(dtype=float)
    through = passes(cases, threshold).to_numpy(dtype=float)
    return through if limit.figure == "minors_passed" else 1 - through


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


def _from_enough_people(found: Measured, subjects: int) -> Measured:
    """A mean over a few people says little about the rare large errors, so it gets no interval."""
    if subjects >= FEW_SUBJECTS:
        return found
    return replace(found, low=math.nan, high=math.nan, subjects_short=FEW_SUBJECTS - subjects)
