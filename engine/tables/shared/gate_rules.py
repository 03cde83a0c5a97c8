"""The rules that an age gate must meet. `check` applies them, and `gate` recommends by them.

They hold for a provider that gives an age, a score or a decision.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import ANSWER_COLUMNS, has_answer, passes, scale_of
from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.minors import is_minor, is_oldest_minor, oldest_minors, passed
from ageaudit.engine.cells import exact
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
    yield from often_declined_age("unanswered_younger", younger_minors(cases, legal_age), limit)


def often_declined_age(name: str, cases: pd.DataFrame, limit: float) -> Iterator[Verdict]:
    """A broken rule for the first age, if any, at which too many photos are shown to get no answer."""
    declined = ~has_answer(cases)
    shares = declined.groupby(cases["group"], observed=True).mean()
    for age in shares.index[shares > limit]:
        band = cases[cases["group"] == age]
        # Among many small bands some are over the limit by chance, so this takes the lower bound.
        if rate_interval(~has_answer(band), band["subject"]).low > limit:
            yield _unanswered(name, band, limit, f" at age {age}")
            return


def _unanswered(name: str, cases: pd.DataFrame, limit: float, which: str = "") -> Verdict:
    if cases.empty:
        return Verdict(name, math.nan, limit, False, "there are no photos to judge")
    count = int((~has_answer(cases)).sum())
    share = count / len(cases)
    answer = ANSWER_COLUMNS[scale_of(cases).gives]
    reason = f"no {answer} for {count:,} of {counted(len(cases), 'photo')}{which}"
    return Verdict(name, share, limit, share <= limit and count < len(cases), reason)


def younger_minors(cases: pd.DataFrame, legal_age: int) -> pd.DataFrame:
    """Everyone who may be a minor, but for the oldest. A range that straddles the legal age may hold any."""
    return cases[(cases["age_low"] < legal_age) & ~is_oldest_minor(cases, legal_age)]


class GateRules:
    """One provider's cases, ready to be judged at any threshold against `limit`, a share of minors.

    `all_cases` are its cases before any filter, which may hold the adults that a filter left out. For a
    provider that gives a decision, the threshold is what `Scale.threshold` returns.
    """

    def __init__(self, cases: pd.DataFrame, all_cases: pd.DataFrame, legal_age: int, limit: float) -> None:
        self.legal_age, self.limit = legal_age, limit
        self._cases, self._all_cases = answered(cases), all_cases
        self._scale = scale_of(all_cases)

    @cached_property
    def oldest(self) -> pd.DataFrame:
        return oldest_minors(self._cases, self.legal_age)

    @cached_property
    def _younger(self) -> "_AgeBands":
        return _AgeBands(younger_minors(self._cases, self.legal_age))

    def verdicts(self, threshold: float) -> list[Verdict]:
        return [self.adults_passed(threshold), self.younger_passed(threshold), self.minors_passed(threshold)]

    def minors_passed(self, threshold: float) -> Verdict:
        """The upper bound for minors in their last year is within the limit."""
        rate, age, limit = passed(self.oldest, threshold), self.legal_age - 1, self.limit
        if not rate.n:
            answer = "an estimate" if self._scale.is_age else f"a {self._scale.gives}"
            return Verdict("minors_passed", math.nan, limit, False, f"no photo at age {age} has {answer}")
        reason = (
            f"the upper bound at age {age}, where {self._gate(threshold)} passes "
            f"{short_percent(rate.value)} of {counted(rate.n, 'photo')}"
        )
        if self.oldest["has_subject"].any():
            reason += f" from {counted_subjects(rate.subjects, self.oldest['has_subject'])}"
        if 0 < limit < 1 and rate.subjects < subjects_for_rate(limit):
            reason += f"; showing this limit takes at least {subjects_for_rate(limit):,}"
        return Verdict("minors_passed", rate.high, limit, rate.high <= limit, reason)

    def younger_rates(self, threshold: float) -> pd.Series:
        """The share passed in each younger year or range label, as `younger_passed` judges it."""
        return self._younger.rates(threshold)["judged"]

    def younger_passed(self, threshold: float) -> Verdict:
        """No younger year or range label is passed more often than the limit.

        Each is judged alone, so no pooling can hide one. Its rate is the higher of that among its photos
        and that among its people, so one person's many photos cannot hide the others.
        """
        bands = self._younger.rates(threshold)
        if bands.empty:
            reason = f"nobody under {self.legal_age - 1} is here, so this says nothing about younger minors"
            return Verdict("younger_passed", math.nan, self.limit, True, reason)
        worst = bands.iloc[int(bands["judged"].argmax())]
        rate = float(worst["judged"])
        reason = (
            f"{self._gate(threshold)} passes {worst['passed']:,.0f} of "
            f"{counted(int(worst['photos']), 'photo')} at age {worst.name}"
        )
        if not bands["passed"].any():
            reason = f"none of {counted(bands['photos'].sum(), 'photo')} of younger minors is passed"
        elif round(rate, 9) > round(worst["passed"] / worst["photos"], 9):
            reason += f", or {short_percent(rate)} with each person counted once"
        return Verdict("younger_passed", rate, self.limit, rate <= self.limit, reason)

    def adults_passed(self, threshold: float) -> Verdict:
        """The gate lets adults through. Refusing everybody stops every minor, and proves nothing."""
        # A score's threshold is not in years, so the age that the score is about stands in for it.
        meant_for = threshold if self._scale.is_age else self._scale.over
        age = max(meant_for or 0, self.legal_age)
        cases = self._cases if (self._cases["age_low"] >= age).any() else answered(self._all_cases)
        rate = passed(cases[cases["age_low"] >= age], threshold)
        if rate.subjects < FEW_SUBJECTS:
            shown, reason = self._could_pass_adults(cases, threshold, age)
            return Verdict("adults_passed", math.nan, FEWEST_ADULTS_PASSED, shown, reason)
        reason = (
            f"{self._gate(threshold)} lets through {short_percent(rate.value)} of "
            f"{counted(rate.n, 'photo')} at age {age:g} or over; "
            f"the lower bound must be at least {short_percent(FEWEST_ADULTS_PASSED)}"
        )
        enough = rate.low >= FEWEST_ADULTS_PASSED
        return Verdict("adults_passed", rate.low, FEWEST_ADULTS_PASSED, enough, reason)

    def _could_pass_adults(self, cases: pd.DataFrame, threshold: float, age: float) -> tuple[bool, str]:
        """With too few adults to measure, some estimate must reach the threshold, and all must follow age."""
        advice = f"add photos of adults aged {age:g} or over"
        if not self._scale.is_age:
            return False, f"too few adults show that the gate lets any through; {advice}"
        adults = cases[cases["age_low"] >= self.legal_age]
        witnesses, whose = (adults, "adult's estimate") if len(adults) else (cases, "estimate")
        if not passes(witnesses, threshold).any():
            return False, f"no {whose} reaches {threshold:g}, so the gate may let no adult through; {advice}"
        if not _follows_age(cases):
            return False, f"estimates are not shown to rise with age, so few adults may get through; {advice}"
        return True, f"too few adults to measure, but estimates rise with age and some reach {threshold:g}"

    def _gate(self, threshold: float) -> str:
        return "the provider" if self._scale.gives == "decision" else f"a threshold of {exact(threshold)}"


class _AgeBands:
    """Cases by year of age or range label, ready to be counted at many thresholds."""

    def __init__(self, cases: pd.DataFrame) -> None:
        self._cases = cases
        self._band, self._names = pd.factorize(cases["group"], sort=True)
        person, _ = pd.factorize(cases["subject"].to_numpy() * len(self._names) + self._band)
        self._share_of_person = 1 / np.bincount(person)[person]

    def rates(self, threshold: float) -> pd.DataFrame:
        """Each band's `photos`, how many `passed`, and as `judged` the higher rate: by photo or by person."""
        through = passes(self._cases, threshold).to_numpy()
        hits, photos = np.bincount(self._band, through), np.bincount(self._band)
        people = np.bincount(self._band, self._share_of_person)
        by_person = np.bincount(self._band, through * self._share_of_person) / people
        # Rounded, so that a sum of fractions cannot tip a rate that is exactly at the limit.
        judged = np.maximum(hits / photos, by_person.round(12))
        return pd.DataFrame({"photos": photos, "passed": hits, "judged": judged}, self._names.tolist())


def _follows_age(cases: pd.DataFrame) -> bool:
    if cases["age_low"].nunique() < 2:
        return False
    age = cases["age_low"] - cases["age_low"].mean()
    estimate = cases["estimate"] - cases["estimate"].mean()
    # The mean of these terms is the least-squares slope.
    return mean_interval(age * estimate / (age**2).mean(), cases["subject"]).low >= LEAST_SLOPE
