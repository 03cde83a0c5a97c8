"""Comparing two rates that were measured on the same photos."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ageaudit.engine.stats.intervals import Interval, rate_interval


def rate_difference(
    first: ArrayLike, second: ArrayLike, subjects: ArrayLike, *, per_person: bool = False
) -> Interval:
    """The share of photos with the first event, less the share with the second.

    Only photos on which the two disagree matter, so this is the difference between two rates of disagreement.
    Their intervals are combined by the method of variance estimates recovery (Zou and Donner, 2008). Unlike
    Student's interval, it does not shrink to a point when the two happen never to disagree.
    """
    first, second = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    more = rate_interval(first & ~second, subjects, per_person=per_person)
    fewer = rate_interval(second & ~first, subjects, per_person=per_person)
    if not more.n:
        return more
    # No photo is in both rates, so they are negatively correlated, as the cells of a multinomial are.
    spread = (1 - more.value) * (1 - fewer.value)
    correlation = -math.sqrt(more.value * fewer.value / spread) if spread else 0.0

    def arm(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    value = more.value - fewer.value
    return replace(
        more,
        value=value,
        low=max(value - arm(more.value - more.low, fewer.high - fewer.value), -1.0),
        high=min(value + arm(more.high - more.value, fewer.value - fewer.low), 1.0),
        error=arm(more.error, fewer.error),
    )


def sign_test(changes: ArrayLike, subjects: ArrayLike) -> float:
    """The two-sided p-value that subjects change one way more often than the other.

    Each subject counts once, by the sign of their total. With one photo each, this is McNemar's exact test.
    """
    totals = np.bincount(pd.factorize(np.asarray(subjects))[0], np.asarray(changes, dtype=float))
    up, down = int((totals > 0).sum()), int((totals < 0).sum())
    return min(1.0, 2 * float(scipy.special.bdtr(min(up, down), up + down, 0.5)))
