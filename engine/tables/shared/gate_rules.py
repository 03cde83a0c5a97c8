"""The rules that an age gate must meet. `check` applies them, and `gate` recommends by them."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.minors import is_minor, is_oldest_minor, oldest_minors, passed
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, mean_interval, rate_interval, subjects_for_rate
from ageaudit.engine.tables.shared.sentences import short_percent
from ageaudit.engine.tables.shared.verdicts import Verdict
from ageaudit.engine.text import counted

FEWEST_ADULTS_PASSED = 0.1
"""The share of adults as old as the threshold that a gate must be shown to let through."""
LEAST_SLOPE = 0.2
"""Where adults are too few for that, estimates must be shown to rise this much with each year of age."""


def unanswered_verdicts(
    cases: pd.DataFrame, limit: float, legal_age: int, *, as_gate: bool
) -> Iterator[Verdict]:
    """A provider must not pass by declining just the few photos that matter."""
    yield _unanswered("unanswered", cases, limit)
    minors = cases[is_minor(cases, legal_age)]
    if 0 < len(minors) < len(cases):
        yield _unanswered("unanswered_minors", minors, limit, " of minors")
    if not as_gate:
        return
    oldest = oldest_minors(minors, legal_age)
    if 0 < len(oldest) < len(minors):
        yield _unanswered("unanswered_oldest", oldest, limit, f" at age {legal_age - 1}")
    for age, band in _younger(cases, legal_age).groupby("group", observed=True):
        declined = band["estimate"].isna()
        # Among many small bands some are over the limit by chance, so this takes the lower bound.
        if declined.mean() > limit and rate_interval(declined, band["subject"]).low > limit:
            yield _unanswered("unanswered_younger", band, limit, f" at age {age}")
            break


def _unanswered(name: str, cases: pd.DataFrame, limit: float, which: str = "") -> Verdict:
    if cases.empty:
        return Verdict(name, math.nan, limit, False, "there are no photos to judge")
    count = int(cases["estimate"].isna().sum())
    share = count / len(cases)
    reason = f"no estimate for {count:,} of {counted(len(cases), 'photo')}{which}"
    return Verdict(name, share, limit, share <= limit and count < len(cases), reason)


def _younger(cases: pd.DataFrame, legal_age: int) -> pd.DataFrame:
    """Everyone who may be a minor, but for the oldest. A range that straddles the legal age may hold any."""
    return cases[(cases["age_low"] < legal_age) & ~is_oldest_minor(cases, legal_age)]


class GateRules:
    """One provider's cases, ready to be judged at any threshold against `limit`, a share of minors.

    `all_cases` are its cases before any filter, which may hold the adults that a filter left out.
    """

    def __init__(self, cases: pd.DataFrame, all_cases: pd.DataFrame, legal_age: int, limit: float) -> None:
        self.legal_age, self.limit = legal_age, limit
        self._cases, self._all_cases = answered(cases), all_cases
        self.oldest = oldest_minors(self._cases, legal_age)
        self._younger = _younger(self._cases, legal_age)
        self._band, self._bands = pd.factorize(self._younger["group"], sort=True)
        person, _ = pd.factorize(self._younger["subject"].to_numpy() * len(self._bands) + self._band)
        self._share_of_person = 1 / np.bincount(person)[person]

    def verdicts(self, threshold: float) -> list[Verdict]:
        return [self.adults_passed(threshold), self.younger_passed(threshold), self.minors_passed(threshold)]

    def minors_passed(self, threshold: float) -> Verdict:
        """The upper bound for minors in their last year is within the limit."""
        rate, age, limit = passed(self.oldest, threshold), self.legal_age - 1, self.limit
        if not rate.n:
            return Verdict("minors_passed", math.nan, limit, False, f"no photo at age {age} has an estimate")
        reason = (
            f"the upper bound at age {age}, where a threshold of {threshold:g} passes "
            f"{short_percent(rate.value)} of {counted(rate.n, 'photo')}"
        )
        if self.oldest["has_subject"].any():
            reason += f" from {counted_subjects(rate.subjects, self.oldest['has_subject'])}"
        if 0 < limit < 1 and rate.subjects < subjects_for_rate(limit):
            reason += f"; showing this limit takes at least {subjects_for_rate(limit):,}"
        return Verdict("minors_passed", rate.high, limit, rate.high <= limit, reason)

    def younger_passed(self, threshold: float) -> Verdict:
        """No younger year or range label is passed more often than the limit.

        Each is judged alone, so no pooling can hide one. Its rate is the higher of that among its photos
        and that among its people, so one person's many photos cannot hide the others.
        """
        if self._younger.empty:
            reason = f"nobody under {self.legal_age - 1} is here, so this says nothing about younger minors"
            return Verdict("younger_passed", math.nan, self.limit, True, reason)
        through = (self._younger["estimate"] >= threshold).to_numpy()
        hits, photos = np.bincount(self._band, through), np.bincount(self._band)
        people = np.bincount(self._band, self._share_of_person)
        by_person = np.bincount(self._band, through * self._share_of_person) / people
        # Rounded, so that a sum of fractions cannot tip a rate that is exactly at the limit.
        rates = np.maximum(hits / photos, by_person.round(12))
        worst = int(rates.argmax())
        reason = (
            f"a threshold of {threshold:g} passes {hits[worst]:,.0f} of "
            f"{counted(photos[worst], 'photo')} at age {self._bands[worst]}"
        )
        if not hits.any():
            reason = f"none of {counted(len(through), 'photo')} of younger minors is passed"
        elif by_person[worst].round(9) > (hits / photos)[worst].round(9):
            reason += f", or {short_percent(rates[worst])} with each person counted once"
        return Verdict("younger_passed", rates[worst], self.limit, bool(rates[worst] <= self.limit), reason)

    def adults_passed(self, threshold: float) -> Verdict:
        """The gate lets adults through. Refusing everybody stops every minor, and proves nothing."""
        age = max(threshold, self.legal_age)
        cases = self._cases if (self._cases["age_low"] >= age).any() else answered(self._all_cases)
        rate = passed(cases[cases["age_low"] >= age], threshold)
        if rate.subjects < FEW_SUBJECTS:
            return self._could_pass_adults(cases, threshold)
        reason = (
            f"a threshold of {threshold:g} lets through {short_percent(rate.value)} of "
            f"{counted(rate.n, 'photo')} at age {age:g} or over; "
            f"the lower bound must be at least {short_percent(FEWEST_ADULTS_PASSED)}"
        )
        enough = rate.low >= FEWEST_ADULTS_PASSED
        return Verdict("adults_passed", rate.low, FEWEST_ADULTS_PASSED, enough, reason)

    def _could_pass_adults(self, cases: pd.DataFrame, threshold: float) -> Verdict:
        """With too few adults to measure, some estimate must reach the threshold, and all must follow age."""
        adults = cases[cases["age_low"] >= self.legal_age]
        advice = f"add photos of adults aged {max(threshold, self.legal_age):g} or over"
        witnesses, whose = (adults, "adult's estimate") if len(adults) else (cases, "estimate")
        if not (witnesses["estimate"] >= threshold).any():
            shown = False
            reason = f"no {whose} reaches {threshold:g}, so the gate may let no adult through; {advice}"
        elif shown := _follows_age(cases):
            reason = f"too few adults to measure, but estimates rise with age and some reach {threshold:g}"
        else:
            reason = f"estimates are not shown to rise with age, so few adults may get through; {advice}"
        return Verdict("adults_passed", math.nan, FEWEST_ADULTS_PASSED, shown, reason)


def _follows_age(cases: pd.DataFrame) -> bool:
    if cases["age_low"].nunique() < 2:
        return False
    age = cases["age_low"] - cases["age_low"].mean()
    estimate = cases["estimate"] - cases["estimate"].mean()
    # The mean of these terms is the least-squares slope.
    return mean_interval(age * estimate / (age**2).mean(), cases["subject"]).low >= LEAST_SLOPE
