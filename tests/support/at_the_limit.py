"""Seeded audits of a model whose true figure is exactly a criteria file's limit."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.criteria import Limit
from ageaudit.engine.criteria.measuring import measure_change, measure_gap, measure_level, outcome_of

DESIGNS = {
    "10 x 1": np.full(10, 1),
    "30 x 1": np.full(30, 1),
    "100 x 1": np.full(100, 1),
    "1,000 x 1": np.full(1000, 1),
    "30 x 30": np.full(30, 30),
    "82 x 12": np.full(82, 12),
    "uneven": np.maximum(400 / np.arange(1, 301) ** 1.2, 1).astype(int),
}
"""Photos for each subject. In `uneven`, 3 of 300 subjects have 43% of the photos, and most have one."""

ERRORS = {
    "normal": lambda rng, size: rng.normal(0.5, 2, size),
    "skewed": lambda rng, size: rng.gamma(1.3, 2, size) - 1.5,
    "long tail": lambda rng, size: rng.lognormal(0, 1, size) - 0.5,
    "blunders": lambda rng, size: rng.normal(0.5, 2, size) + 15 * (rng.random(size) < 0.02),
}
"""How errors are drawn, in years. Half of a subject's photos share one draw, and the rest have their own."""


def _for_each_photo(rng, draw, subject):
    shared = draw(rng, subject[-1] + 1)[subject]
    return np.where(rng.random(len(subject)) < 0.5, shared, draw(rng, len(subject)))


def audit(rng, photos, errors):
    """Every other subject is in the worse group. The earlier version differs on one photo in twenty."""
    subject = np.repeat(np.arange(len(photos)), photos)
    age = rng.integers(15, 18, len(photos))[subject].astype(float)
    worse = subject % 2 == 0
    earlier = _for_each_photo(rng, ERRORS[errors], subject) * np.where(worse, 1.4, 1)
    changed = _for_each_photo(rng, lambda rng, size: rng.random(size) < 0.05, subject)
    columns = {"subject": subject, "age_low": age, "age_high": age, "worse": worse}
    error = earlier + changed * rng.gamma(2, 3, len(subject))
    return with_errors(pd.DataFrame(columns | {"estimate": age + error, "earlier": age + earlier}))


def measure(limit, cases):
    threshold = 21 if limit.figure == "minors_passed" else 16
    earlier = cases.assign(estimate=cases["earlier"])
    if limit.figure == "unanswered":
        cases, earlier = (
            one.assign(estimate=one["estimate"].mask(one["estimate"] > 22)) for one in (cases, earlier)
        )
    if limit.kind == "gap":
        return measure_gap(limit, cases[cases["worse"]], cases[~cases["worse"]], threshold)
    if limit.kind == "change":
        return measure_change(limit, cases, earlier, threshold)
    return measure_level(limit, cases, threshold)


@cache
def _everyone(errors, photos_each):
    return audit(np.random.default_rng(0), np.full(400_000 // photos_each, photos_each), errors)


@cache
class UpperLimit(Limit):
    """A limit with no lower end, even on a bias or a gap, so that it is the easiest to pass by chance."""

    lowest = -np.inf


def limit_at_the_truth(metric, errors, *, per_person=False, tries=1):
    """A subject's errors do not depend on their number of photos, so every design has the same truth."""
    limit = UpperLimit(metric=metric, max=0, per_person=per_person, tries=tries)
    truth = measure(limit, _everyone(errors, tries)).value
    # With a lower end too, a wide interval could never pass, and the upper end would go untested.
    return replace(limit, max=truth)


def shares_passed(limits, design, errors, runs):
    """For each limit, the share of audits that pass it on the interval alone. Doubts can only lower that."""
    rng = np.random.default_rng(1)
    passes = np.zeros(len(limits))
    for _ in range(runs):
        cases = audit(rng, DESIGNS[design], errors)
        passes += [outcome_of(limit, measure(limit, cases)) == "pass" for limit in limits]
    return passes / runs
