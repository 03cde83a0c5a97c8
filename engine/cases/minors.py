"""Who is a minor and who is an adult, and how many of each a threshold gets wrong."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.answers import answer_columns, passes
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.frame import age_groups, answered
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.intervals import Interval, rate_interval
from ageaudit.engine.stats.tries import Tries

LEGAL_AGE = 18
MINORS = f"0-{LEGAL_AGE - 1}"
"""The ages that summaries lead with."""


@dataclass(frozen=True)
class Sides:
    """Cases with an answer on each side of the legal age. `oldest` are minors in their last year."""

    minors: pd.DataFrame
    oldest: pd.DataFrame
    adults: pd.DataFrame


def check_legal_age(legal_age: int) -> None:
    if legal_age not in range(1, OLDEST + 1):
        raise AuditError(f"The legal age cannot be {legal_age}.", f"Give whole years from 1 to {OLDEST}.")


def is_minor(cases: pd.DataFrame, legal_age: int) -> pd.Series:
    """Whether each case is surely under the legal age. A range that straddles it is not."""
    check_legal_age(legal_age)
    return cases["age_high"] < legal_age


def minor_ages(legal_age: int, among: str | None = None) -> str | None:
    """The part of these ages, by default all, that is under the legal age, as `ages` takes it."""
    spans = [(first, min(last, legal_age - 1)) for first, last in parse_ages(among or "all")]
    return ",".join(f"{first}-{last}" for first, last in spans if first <= last) or None


def minor_condition(legal_age: int) -> str:
    """`is_minor`, as `where` takes it."""
    return f"age < {legal_age}"


def is_minor_group(group: object, legal_age: int) -> bool:
    """`is_minor` for one of a table's age groups, such as 7 or `3-9`. The group `all` is not."""
    return parse_ages(str(group))[-1][1] < legal_age


def is_oldest_minor(cases: pd.DataFrame, legal_age: int) -> pd.Series:
    """Whether each case is surely in the last year under the legal age."""
    return is_minor(cases, legal_age) & (cases["age_low"] >= legal_age - 1)


def oldest_minors(cases: pd.DataFrame, legal_age: int) -> pd.DataFrame:
    return cases[is_oldest_minor(cases, legal_age)]


def is_adult(cases: pd.DataFrame, legal_age: int) -> pd.Series:
    """Whether each case is surely of the legal age or over."""
    return cases["age_low"] >= legal_age


def sides(cases: pd.DataFrame, legal_age: int) -> Sides:
    known = answered(cases[["subject", "age_low", "age_high", *answer_columns(cases)]])
    minors = known[is_minor(known, legal_age)]
    return Sides(minors, oldest_minors(minors, legal_age), known[is_adult(known, legal_age)])


def passed(minors: pd.DataFrame, threshold: float, *, per_person: bool = False) -> Interval:
    return rate_interval(passes(minors, threshold), minors["subject"], per_person=per_person)


def challenged(adults: pd.DataFrame, threshold: float, *, per_person: bool = False) -> Interval:
    return rate_interval(~passes(adults, threshold), adults["subject"], per_person=per_person)


def passed_in_tries(
    minors: pd.DataFrame, threshold: float, tries: int, *, short_sets: bool = False
) -> Interval:
    """The share of minors who pass at least once in this many photos at one age.

    Each person counts once. Those with too few photos are left out, and are not in `subjects` or `n`. With
    `short_sets`, they count by whether any of their photos passes.
    """
    sets = tries_of(minors, Clusters.of(minors["subject"]), tries, short_sets=short_sets)
    return sets.passed(passes(minors, threshold))[0]


def tries_of(minors: pd.DataFrame, people: Clusters, tries: int, *, short_sets: bool = False) -> Tries:
    if not (tries >= 1 and float(tries).is_integer()):
        raise AuditError(f"The number of tries cannot be {tries}.", "Give a whole number from 1 up.")
    ages = age_groups(minors["age_low"], minors["age_high"]).cat.codes
    return Tries(people, ages, int(tries), short_sets=short_sets)
