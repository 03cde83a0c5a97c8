"""Testing attributes against an outcome, and giving each test a verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.echoes import is_own
from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.outcomes import Outcome, OutcomeSample
from ageaudit.engine.stats.effects import FEWEST_SUBJECTS, Effect, Terms, estimate_effect, terms_of
from ageaudit.engine.stats.extremes import extremes
from ageaudit.engine.stats.multiple_testing import LEVEL
from ageaudit.engine.tables.shared.finding import OBSTACLES, Finding, at_extreme
from ageaudit.engine.threads import each_column

EXTREME_MARGINS = 2
"""To rule a number out, the effect at each of its extremes must be surely within this many margins."""
EXTREMES_UNKNOWN = "It matters little over most of its range, but the data cannot clear its extremes."


def tests_of(
    cases: pd.DataFrame, sample: OutcomeSample, names: Sequence[str], provider: str, margin: float
) -> list[Finding]:
    """Each attribute's test in each shape, with no verdict yet."""
    test = partial(_tests_of_one, cases, sample, provider=provider, margin=margin)
    return list(chain.from_iterable(each_column(test, names, len(sample))))


def _tests_of_one(
    cases: pd.DataFrame, sample: OutcomeSample, name: str, *, provider: str, margin: float
) -> list[Finding]:
    values = sample.take(column(cases, name))
    terms = terms_of(sample, values)
    effects = {shape: estimate_effect(sample, term) for shape, term in terms.shapes.items()}
    n = int(np.count_nonzero(terms.known))
    may_be_decided = any(effect.excludes_zero or effect.is_within(margin) for effect in effects.values())
    has_extremes = may_be_decided and not terms.scale.is_flag
    untested = Finding(
        attribute=name,
        shape="linear",
        scale=terms.scale,
        effect=Effect(),
        n=n,
        subjects=len(sample.photos) if n == len(sample) else sample.subjects_in(terms.known),
        subjects_with=sample.subjects_in(values == 1) if terms.scale.is_flag else None,
        own=is_own(name, provider),
        obstacle=_obstacle(sample, terms),
        extremes=tuple(extremes(sample, values, terms.known)) if has_extremes else (),
    )
    tests = []
    for shape, effect in effects.items():
        obstacle = _too_few(sample) if math.isnan(effect.p) else untested.obstacle
        tests.append(replace(untested, shape=shape, effect=effect, obstacle=obstacle))
    return tests or [untested]


def _obstacle(sample: OutcomeSample, terms: Terms) -> str:
    if terms.obstacle or sample.outcome.name != "no_estimate":
        return OBSTACLES[terms.obstacle]
    if np.count_nonzero(sample.values[terms.known]) < np.count_nonzero(sample.values) / 2:
        return "It is missing from most photos that have no estimate."
    return ""


def _too_few(sample: OutcomeSample) -> str:
    fewest = counted_subjects(FEWEST_SUBJECTS, sample.has_subject)
    return f"Fewer than {fewest} would decide the result, which is too few for a test."


def judged(test: Finding, outcome: Outcome, q: float, margin: float) -> Finding:
    """The test with its verdict, given its corrected p-value."""
    test = replace(test, q=q)
    if q < LEVEL:
        return replace(test, verdict="found", small=abs(test.effect.effect) < margin)
    if test.obstacle or not test.effect.is_within(margin):
        return test
    if doubt := _doubt_at_extremes(test, outcome, margin):
        return replace(test, withheld=doubt)
    return replace(test, verdict="ruled_out")


def _doubt_at_extremes(test: Finding, outcome: Outcome, margin: float) -> str:
    """A slope hardly notices great harm in a few photos, so it cannot rule a number out by itself."""
    outer, outermost = test.extremes[:2], test.extremes[2:]
    harmful = [end for end in outer if end.effect.excludes_zero and abs(end.effect.effect) >= margin]
    harmful += [end for end in outermost if end.effect.low > margin or end.effect.high < -margin]
    if harmful:
        clause = at_extreme(outcome, test.attribute, harmful[0])
        return f"It matters little over most of its range, but {clause}."
    if all(end.effect.is_within(EXTREME_MARGINS * margin) for end in outer):
        return ""
    return EXTREMES_UNKNOWN
