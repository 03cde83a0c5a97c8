"""How much of an effect could be age alone, where ages are known only as ranges.

A regression can compare only photos of the same range, inside which the true age is an unmeasured
confounder. By the omitted-variable formula, it moves a term's slope by

    (the term's slope on age) * (the outcome's slope on age) * (the variance of age) / (the term's variance).

The first slope is read from the steps between neighbouring ranges. The second is taken to be as steep as it
can be, so the result errs on the large side.
"""

import numpy as np

from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.effects import Term
from ageaudit.engine.stats.samples import Sample

_STANDARD_ERRORS = 2.0
"""Only the part of a step between two ranges that exceeds its noise by this much counts as following age."""


def most_from_age(sample: Sample, widths: Floats, values: Floats, term: Term) -> float:
    """The largest slope that age inside the ranges could give `term`, in the outcome's unit.

    `widths` are the years that each photo's range spans, or 0 for an exact age. `values` are the term's
    values before age was taken out of them.
    """
    # The photos that lack the attribute have no weight, and so take no part.
    groups, group = np.unique(sample.group[term.weight > 0], return_inverse=True)
    weight = term.weight[term.weight > 0]
    totals = np.bincount(group, weight, len(groups))

    def mean_by_group(of: Floats) -> Floats:
        return np.bincount(group, weight * of[term.weight > 0]) / totals

    age_variance = mean_by_group(widths**2 / 12)  # That of a uniform distribution.
    term_variance = mean_by_group(term.values**2)
    age_spread = np.sqrt(np.where(age_variance > 0, age_variance, np.inf))

    # Neither slope can be steeper than a perfect correlation with age would make it.
    term_slope = np.sqrt(term_variance) / age_spread
    outcome_slope = np.sqrt(mean_by_group(term.outcome**2)) / age_spread
    if not sample.is_rate:
        outcome_slope = np.minimum(outcome_slope, 1.0)  # A year of age moves the error by a year at most.
    if len(groups) > 1:
        noise = np.average(term_variance, weights=totals) / totals
        between = _slopes_between(mean_by_group(sample.age + widths / 2), mean_by_group(values), noise)
        term_slope = np.minimum(term_slope, between)
    return float(totals @ (term_slope * outcome_slope * age_variance) / (totals @ term_variance))


def _slopes_between(ages: Floats, means: Floats, variances: Floats) -> Floats:
    """For each group, the steeper of the slopes to the groups on either side of it."""
    noise = _STANDARD_ERRORS * np.sqrt(variances[1:] + variances[:-1])
    slopes = np.maximum(np.abs(np.diff(means)) - noise, 0) / np.maximum(np.abs(np.diff(ages)), 1)
    steeper: Floats = np.maximum(np.append(slopes, 0), np.append(0, slopes))
    return steeper
