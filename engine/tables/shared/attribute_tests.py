"""Testing one attribute against an outcome, and the check that can withhold its verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.echoes import is_own
from ageaudit.engine.cases.outcomes import OutcomeSample
from ageaudit.engine.stats.age_ranges import most_from_age
from ageaudit.engine.stats.effects import Effect, estimate_effect, terms_of
from ageaudit.engine.stats.multiple_testing import LEVEL
from ageaudit.engine.tables.shared.finding import OBSTACLES, Finding

MAY_BE_AGE = "Ages are given as ranges, and age differences inside a range could give an effect this large."


def tests_of(cases: pd.DataFrame, sample: OutcomeSample, name: str, provider: str) -> list[Finding]:
    """One attribute's test in each shape, with no verdict yet."""
    values = sample.take(column(cases, name))
    terms = terms_of(sample, values)
    obstacle = OBSTACLES[terms.obstacle]
    failures = np.count_nonzero(sample.values) if sample.outcome.name == "no_estimate" else 0
    if failures and np.count_nonzero(sample.values[terms.known]) < failures / 2:
        obstacle = obstacle or "It is missing from most photos that have no estimate."
    n = int(np.count_nonzero(terms.known))
    subjects = len(sample.photos) if n == len(sample) else sample.subjects_in(terms.known)
    having = sample.subjects_in(values == 1) if terms.scale.is_flag else None
    effects = {shape: estimate_effect(sample, term) for shape, term in terms.shapes.items()} or {
        "linear": Effect()
    }
    return [
        Finding(name, shape, terms.scale, effect, n, subjects, having, is_own(name, provider), obstacle)
        for shape, effect in effects.items()
    ]


def judged(test: Finding, q: float, margin: float) -> Finding:
    if q < LEVEL:
        return replace(test, q=q, verdict="found", small=abs(test.effect.effect) < margin)
    return replace(test, q=q, verdict="ruled_out" if _is_within(test, margin) else "unclear")


def _is_within(test: Finding, margin: float) -> bool:
    return -margin < test.effect.low and test.effect.high < margin and not test.obstacle


def checked_against_age_ranges(
    cases: pd.DataFrame, sample: OutcomeSample, tests: list[Finding]
) -> list[Finding]:
    """With ranges for ages, an effect is found only if it is surely more than age alone could give."""
    # A range such as 3-9 lasts until the tenth birthday.
    widths = sample.take((cases["age_high"] + 1 - cases["age_low"]).where(cases["age"].isna(), 0))
    if not widths.any():
        return tests

    def checked(test: Finding) -> Finding:
        values = sample.take(column(cases, test.attribute))
        term = terms_of(sample, values).shapes[test.shape]
        scaled = (values - test.scale.centre) / test.scale.step
        bias = most_from_age(sample, widths, scaled**2 if test.shape == "curved" else scaled, term)
        if not bias or test.effect.low > bias or test.effect.high < -bias:
            return test
        return replace(test, verdict="unclear", small=False, withheld=MAY_BE_AGE)

    return [checked(test) if test.verdict == "found" else test for test in tests]
