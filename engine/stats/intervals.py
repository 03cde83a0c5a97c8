"""95% intervals with the subject as the unit, since photos of one person are not independent.

All are closed forms on each subject's total: they take linear time, need no seed, and do not depend on
the order of the photos or on how the subjects are numbered.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ageaudit.engine.attributes import OLDEST

TAIL = 0.025
NO_SPREAD = 1e-12
FEW_SUBJECTS = 10
"""Under this many subjects, a cell is too thin to lean on."""
LEAST_INTRACLASS_CORRELATION = 0.3
"""The correlation between one subject's photos that a rate assumes even when the data shows less."""


@dataclass(frozen=True)
class Interval:
    """A mean over `n` photos with its bounds and standard error. What is undefined is NaN, with a reason."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    error: float = math.nan
    n: int = 0
    subjects: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class _Sample:
    mean: Interval
    effective: float = 1.0
    """Kish's number of subjects: how many of equal size would carry as much."""
    jackknife: float = 0.0
    """The standard error from dropping each subject in turn."""
    skew: float = 0.0
    modelled: float = 0.0
    """The standard error from the spread between subjects and within them."""


def _sample(values: ArrayLike, subjects: ArrayLike) -> _Sample:
    numbers = np.asarray(values, dtype=float)
    known = ~np.isnan(numbers)
    numbers = numbers[known]
    if not len(numbers):
        return _Sample(Interval(reason="no photos"))
    codes, _ = pd.factorize(np.asarray(subjects)[known])
    sizes = np.bincount(codes).astype(float)
    mean = Interval(float(numbers.mean()), n=len(numbers), subjects=len(sizes))
    if mean.subjects == 1:
        return _Sample(replace(mean, reason="one photo, or one person's photos, give no interval"))
    effective = float(mean.n**2 / np.square(sizes).sum())
    centred = numbers - mean.value
    totals = np.bincount(codes, centred)
    influence = totals / (mean.n - sizes)
    influence -= influence.mean()
    squares = np.square(influence)
    jackknife = math.sqrt(squares.sum() * (1 - 1 / mean.subjects))
    skew = float((squares * influence).sum() / squares.sum() ** 1.5) if jackknife > NO_SPREAD else 0.0
    within = (np.square(centred).sum() - (totals**2 / sizes).sum()) / max(mean.n - mean.subjects, 1)
    between = np.var(totals / sizes, ddof=1) - within * np.mean(1 / sizes)
    modelled = math.sqrt(max(between / effective + within / mean.n, 0))
    return _Sample(replace(mean, error=max(jackknife, modelled)), effective, jackknife, skew, modelled)


def _t(subjects: float) -> float:
    return float(scipy.special.stdtrit(max(subjects - 1, 1), 1 - TAIL))


def _margin(sample: _Sample) -> float:
    # The jackknife is too hopeful whenever the few subjects with most photos happen to look ordinary.
    # The spread between all subjects shows how far off those could have been.
    return max(_t(sample.effective) * sample.jackknife, _t(sample.mean.subjects) * sample.modelled)


def _bounded(sample: _Sample) -> Interval:
    mean = sample.mean
    if mean.reason:
        return mean
    if mean.error <= NO_SPREAD and mean.subjects < FEW_SUBJECTS:
        return replace(mean, reason="too few values, all alike, for an interval")
    # The Cornish-Fisher term, which a bootstrap-t would estimate. It only ever widens the skewed side.
    skew_term = sample.jackknife * sample.skew * (2 * _t(sample.effective) ** 2 + 1) / 6
    margin = _margin(sample)
    return replace(
        mean, low=mean.value - margin + min(skew_term, 0), high=mean.value + margin + max(skew_term, 0)
    )


def mean_interval(values: ArrayLike, subjects: ArrayLike) -> Interval:
    """For a bias, or for paired differences. NaNs are left out.

    This is Student's interval on a delete-one-subject jackknife, widened for skew (Johnson, 1978).
    """
    return _bounded(_sample(values, subjects))


def mae_interval(absolute: ArrayLike, subjects: ArrayLike) -> Interval:
    """For absolute errors: `mean_interval` joined with the same margin on the log scale."""
    sample = _sample(absolute, subjects)
    mae = _bounded(sample)
    if mae.reason or mae.value == 0:
        return mae
    high = max(mae.high, mae.value * math.exp(min(_margin(sample) / mae.value, 100)))
    return replace(mae, low=max(mae.low, 0.0), high=min(high, max(float(OLDEST), mae.value)))


def rate_interval(events: ArrayLike, subjects: ArrayLike) -> Interval:
    """For a share of photos: Clopper-Pearson on an effective sample size (Korn and Graubard, 1998).

    With one photo to each subject, that is the exact interval.
    """
    sample = _sample(events, subjects)
    rate = sample.mean
    if not rate.n:
        return rate
    size = rate.n / (1 + LEAST_INTRACLASS_CORRELATION * (rate.n / sample.effective - 1))
    if rate.subjects == 1:
        size = 1.0
    elif sample.jackknife > NO_SPREAD:
        size = min(size, rate.value * (1 - rate.value) / sample.jackknife**2 / (1 - 1 / rate.subjects))
    hits, misses = size * rate.value, size * (1 - rate.value)
    low = scipy.special.betaincinv(hits, misses + 1, TAIL) if hits else 0.0
    high = scipy.special.betaincinv(hits + 1, misses, 1 - TAIL) if misses else 1.0
    # With no events nothing shows how alike a subject's photos are, so each subject counts once. Seeing
    # a few events must not give a tighter bound than seeing none.
    unseen = TAIL ** (1 / sample.effective)
    return replace(rate, low=float(min(low, unseen)), high=float(max(high, 1 - unseen)), reason=None)


def subjects_for_rate(target: float) -> int:
    """How many subjects, with no event among them, bring a rate's upper bound down to `target`."""
    return math.ceil(math.log(TAIL) / math.log1p(-target))
