"""What a pooled share of minors passed can hide: young children are easy to stop, and flatter it."""

import numpy as np
import pandas as pd

from ageaudit.engine.criteria.age_cover import oldest_years, years_in
from ageaudit.engine.criteria.limits import Limit
from ageaudit.engine.criteria.measuring import Measured, measure_level
from ageaudit.engine.criteria.sample_size import effective_trials, upper_bound
from ageaudit.engine.stats.intervals import TAIL


def by_age(limit: Limit, cases: pd.DataFrame, threshold: float) -> dict[str, Measured]:
    """The limit's figure for each year of age, or range label, youngest first."""
    bands = cases.groupby("group", observed=True)
    return {str(age): measure_level(limit, band, threshold) for age, band in bands}


def flattered_by_mix(limit: Limit, cases: pd.DataFrame, threshold: float) -> bool:
    """Whether the limit is not shown for the oldest five years when each of them weighs the same.

    It is asked only of photos that lean young. The bound is one-sided, at 95%, so that photos which are
    spread nearly evenly, and which show the limit, are not held back by it.
    """
    oldest = oldest_years(cases)
    rates = by_age(limit, oldest, threshold)
    if not rates or not _leans_young(limit, cases, list(rates)):
        return False
    evenly = float(np.mean([rate.value for rate in rates.values()]))
    sizes = np.array([rate.subjects if _counts_people(limit) else rate.n for rate in rates.values()])
    # Kish's design effect: what weighing uneven years equally costs in precision.
    cost = sizes.mean() * (1 / sizes).mean()
    trials = effective_trials(measure_level(limit, oldest, threshold)) / cost
    return not upper_bound(evenly, trials, tail=2 * TAIL) <= limit.max


def _counts_people(limit: Limit) -> bool:
    return limit.per_person or limit.tries > 1


def _leans_young(limit: Limit, cases: pd.DataFrame, oldest_bands: list[str]) -> bool:
    """Whether the mean age is below that of an even mix of these bands."""
    ages = (np.floor(cases["age_low"]) + np.floor(cases["age_high"])) / 2
    if _counts_people(limit):
        ages = ages.groupby(cases["subject"]).mean()
    return bool(ages.mean() < np.mean([np.mean(list(years_in(band))) for band in oldest_bands]))
