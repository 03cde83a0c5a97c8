"""How much of an effect could come from photos whose age is labelled wrongly.

Take an attribute that follows age, such as a beard. A photo labelled ten years too young has both more beard
and a higher estimate than others with its label, so the beard seems to raise the estimate. This is residual
confounding by a confounder that is measured with error (Greenland, 1980). Nothing in a study says which
labels are wrong, so this is a sensitivity analysis: it gives the bias if certain photos were mislabelled by
as many years as their error suggests.
"""

import math

import numpy as np

from ageaudit.engine.stats.arrays import ROUNDING, Floats, Mask
from ageaudit.engine.stats.effects import Term, known_values
from ageaudit.engine.stats.samples import Sample

SHARE_WRONG = 0.1
"""A finding must stand even if this share of the ages is wrong."""
SHARE_WRONG_OF_REST = 0.15
"""What is assumed once the largest errors are left out. It is higher because the wrong ages that remain
still give larger errors than the average photo has."""

_STANDARD_ERRORS = 2.0
"""An attribute follows age if its slope on age is this far from zero."""


def trend_with_age(sample: Sample, values: Floats) -> tuple[float, float]:
    """The intercept and slope of the values on age. The slope is 0 unless it is clear of chance."""
    known = np.isfinite(values)
    age, values = known_values(sample.age, known), known_values(values, known)
    mean_age, mean = float(age.mean()), float(values.mean())
    age, values = age - mean_age, values - mean
    age_squares = float(age @ age)
    if age_squares < ROUNDING:
        return mean, 0.0
    slope = float(age @ values) / age_squares
    noise = _STANDARD_ERRORS * math.sqrt(values @ values / len(values) / age_squares)
    # Wrong ages would have flattened the slope by up to their share (regression dilution).
    slope = slope / (1 - SHARE_WRONG) if abs(slope) > noise else 0.0
    return mean - slope * mean_age, slope


def largest_errors(offsets: Floats) -> Mask:
    """The photos most likely to have a wrong age. `offsets` are errors, less the usual one at that age."""
    sizes = np.round(np.abs(offsets), 6)  # Rounded, so that the order of the photos cannot break a tie.
    return sizes > np.quantile(sizes, 1 - SHARE_WRONG)


def bias_from_wrong_ages(sample: Sample, term: Term, values: Floats, offsets: Floats, wrong: Floats) -> float:
    """What mislabelled photos would add to the slope of `term`, by the omitted-variable formula.

    Args:
        sample: The outcome.
        term: A line, or a square beside its line.
        values: The attribute on the term's scale, before age was taken out of it.
        offsets: How many years older than its label each photo would be, if the label is wrong.
        wrong: Each photo's chance that it is.
    """
    intercept, slope = trend_with_age(sample, values)
    shift = slope * offsets
    if line := term.beside:
        # Beside its line, a square is the squared distance from some centre.
        centre = line.slope_of(np.nan_to_num(values, posinf=0, neginf=0) ** 2) / 2
        usual = intercept + slope * sample.age - centre
        shift = (usual + shift) ** 2 - usual**2
    return float((wrong * shift) @ term.fit.contrast / term.information)
