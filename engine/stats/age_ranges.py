"""How much of an effect could be age alone, where ages are known only as ranges.

A regression can compare only photos of the same range, inside which the true age is an unmeasured
confounder. By the omitted-variable formula, it moves a term's slope by

    (the term's slope on age) * (the outcome's slope on age) * (the variance of age) / (the term's variance).

The first slope is read from the steps between neighbouring ranges. The second is taken to be as steep as it
can be, so the result errs on the large side.
"""

import numpy as np

from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.effects import Effect, Term, terms_of
from ageaudit.engine.stats.samples import Sample

_STANDARD_ERRORS = 2.0
"""Only the part of a step between two ranges that exceeds its noise by this much counts as following age."""


def may_be_age(sample: Sample, widths: Floats, values: Floats, term: Term, effect: Effect) -> bool:
    """Whether the effect's interval reaches what age inside the ranges could give.

    `widths` are the years that each photo's range spans, or 0 for an exact age. `values` are the attribute on
    the term's scale, before age was taken out of it.
    """
    if line := term.beside:
        # Beside its line, a square is the squared distance from some centre, and moves with age by twice that
        # distance times the line's own slope. Its means in two ranges can be equal while it does.
        distances = values - line.slope_of(np.nan_to_num(values, posinf=0, neginf=0) ** 2) / 2
        bias = most_from_age(sample, widths, values, term, steepness=2 * distances)
    else:
        bias = most_from_age(sample, widths, values, term)
    # That bias is for plain least squares. The model discounts whatever a subject's photos share, which
    # leaves less of the attribute's variance to dilute it.
    bias *= float(term.weight @ term.values**2) / term.information
    return bias > 0 and effect.low <= bias and effect.high >= -bias


def flag_may_be_age(sample: Sample, widths: Floats, flag: Floats, effect: Effect) -> bool:
    """The same for the effect that `flag_effect` gives."""
    term = terms_of(sample, flag).shapes.get("linear") if widths.any() else None
    return term is not None and may_be_age(sample, widths, flag, term, effect)


def most_from_age(
    sample: Sample, widths: Floats, values: Floats, term: Term, steepness: Floats | None = None
) -> float:
    """The largest slope that age inside the ranges could give `term`, in the outcome's unit.

    `steepness` is how far the term moves at each photo when `values` move by 1, if that is not 1.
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
        if steepness is not None:
            between *= np.sqrt(mean_by_group(steepness**2))
        term_slope = np.minimum(term_slope, between)
    return float(totals @ (term_slope * outcome_slope * age_variance) / (totals @ term_variance))


def _slopes_between(ages: Floats, means: Floats, variances: Floats) -> Floats:
    """For each group, the steeper of the slopes to the groups on either side of it.

    The youngest and the oldest have one neighbour. If the values are flat there, the whole step arises in
    half of the distance, so its slope is doubled.
    """
    noise = _STANDARD_ERRORS * np.sqrt(variances[1:] + variances[:-1])
    slopes = np.maximum(np.abs(np.diff(means)) - noise, 0) / np.maximum(np.abs(np.diff(ages)), 1)
    steeper: Floats = np.maximum(np.append(slopes, 0), np.append(0, slopes))
    steeper[[0, -1]] *= 2
    return steeper
