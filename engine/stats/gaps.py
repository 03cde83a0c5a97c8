"""The gap between two sets of photos at the same age, with a 95% interval whose unit is the subject.

Raw figures for groups mostly show their mix of ages. Here both sets are weighted to one mix: an age with
a photos on one side and b on the other weighs ab / (a + b), so an age that either side lacks drops out. That
is the Mantel-Haenszel difference, and also the slope of a regression with a fixed effect for each age.

Each side gets the interval that any mean or rate gets, and the two are joined by the method of variance
estimates recovery (Zou and Donner, 2008). Someone who is on both sides only makes that cautious.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ageaudit.engine.stats.arrays import Floats, Integers
from ageaudit.engine.stats.clusters import NO_SPREAD, Clusters, spread_of
from ageaudit.engine.stats.intervals import (
    ALL_ALIKE,
    FEW_SUBJECTS,
    FEWEST_SUBJECTS,
    TOO_FEW,
    Interval,
    mean_bounds,
    rate_bounds,
    says_nothing,
)

NO_SHARED_AGE = "the groups have no age in common"


@dataclass(frozen=True)
class Gap(Interval):
    """`value` is `own` minus `others`. All counts are of the photos at the ages that both sides have.

    `n` and `subjects` are those of the group itself.
    """

    own: float = math.nan
    """The group's figure at the common mix of ages."""
    others: float = math.nan
    """The figure of those that it is compared with, at the same mix."""
    others_n: int = 0
    others_subjects: int = 0


def gap_interval(
    values: ArrayLike,
    in_group: ArrayLike,
    ages: ArrayLike,
    subjects: ArrayLike,
    *,
    is_rate: bool = False,
    per_person: bool = False,
) -> Gap:
    """The photos that are `in_group` against all the others given. NaN values are left out.

    Args:
        values: An error in years for each photo or, with `is_rate`, whether the event happened.
        in_group: Which side each photo is on.
        ages: Codes from 0 up, equal for photos of the same age, such as `cases["group"].cat.codes`.
        subjects: Who is in each photo.
        is_rate: The values are 0 or 1.
        per_person: On each side, a person's photos together weigh as much as anyone else's.
    """
    numbers = np.asarray(values, dtype=float)
    side = np.where(np.asarray(in_group, dtype=bool), 0, 1)
    age = np.asarray(ages, dtype=np.intp)
    known = ~np.isnan(numbers)
    fewest_at_age = _by_age_and_side(age, side, known).min(axis=1)
    kept = known & (fewest_at_age > 0)[age]
    if not kept.any():
        return Gap(reason=NO_SHARED_AGE)
    numbers, side, age, subject = numbers[kept], side[kept], age[kept], np.asarray(subjects)[kept]

    clusters = Clusters.of(subject, side, 2)
    counts = 1 / clusters.sizes[clusters.of_photo] if per_person else np.ones(len(numbers))
    by_age = _by_age_and_side(age, side, counts)
    weights = counts * by_age[age, 1 - side] / by_age.sum(axis=1)[age]
    means = np.bincount(side, weights * numbers) / np.bincount(side, weights)
    difference = float(means[0] - means[1])

    if is_rate:
        spread = spread_of(numbers, clusters, weights)
        low, high = rate_bounds(spread, clusters)
    else:
        without_gap = numbers - difference * (side == 0)
        spread = spread_of(_less_age(without_gap, counts, age, clusters), clusters, weights)
        low, high = mean_bounds(spread, clusters)
    below, above = spread.mean - low, high - spread.mean
    gap = Gap(
        value=difference,
        low=difference - math.hypot(below[0], above[1]),
        high=difference + math.hypot(above[0], below[1]),
        error=math.hypot(*np.maximum(spread.jackknife, spread.modelled)),
        n=int(clusters.photos[0]),
        subjects=int(clusters.subjects[0]),
        own=float(means[0]),
        others=float(means[1]),
        others_n=int(clusters.photos[1]),
        others_subjects=int(clusters.subjects[1]),
    )
    fewest = min(gap.subjects, gap.others_subjects)
    if fewest < FEWEST_SUBJECTS or says_nothing(gap.low, gap.high):
        return replace(gap, low=math.nan, high=math.nan, reason=TOO_FEW)
    if not is_rate and gap.error <= NO_SPREAD and fewest < FEW_SUBJECTS:
        return replace(gap, low=math.nan, high=math.nan, reason=ALL_ALIKE)
    return gap


def _by_age_and_side(age: Integers, side: Integers, counts: ArrayLike) -> Floats:
    """The sum of `counts`, with a row for each age and a column for each side."""
    cells = 2 * (age.max(initial=0) + 1)
    return np.bincount(2 * age + side, np.asarray(counts, dtype=float), cells).astype(float).reshape(-1, 2)


def _less_age(numbers: Floats, counts: Floats, age: Integers, clusters: Clusters) -> Floats:
    """Each value less the mean at its age, which both sides share and which so adds nothing to the doubt.

    A subject pulls that mean towards their own values. Dividing by the root of the others' share of the age
    undoes that, as the HC2 standard error does.
    """
    at_age = np.bincount(age, counts)[age]
    residuals = numbers - np.bincount(age, counts * numbers)[age] / at_age
    subject_at_age = clusters.split_by(age)
    own_share = subject_at_age.totals(counts)[subject_at_age.of_photo] / at_age
    rescaled: Floats = residuals / np.sqrt(1 - own_share)
    return rescaled
