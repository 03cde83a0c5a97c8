"""95% intervals with the subject as the unit, since photos of one person are not independent.

All are closed forms on each subject's total: they take linear time, need no seed, and do not depend on
the order of the photos or on how the subjects are numbered.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from ageaudit.engine.analysis.cases import OLDEST

TAIL = 0.025
FEW_SUBJECTS = 10
"""Under this many subjects, a cell is too thin to lean on."""
LEAST_LIKENESS = 0.3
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
    sizes: NDArray[np.float64]
    pulls: NDArray[np.float64]
    """How far the mean falls when each subject is dropped, centred."""

    @property
    def effective(self) -> float:
        """Kish's number of subjects: how many of equal size would carry as much."""
        return float(self.sizes.sum() ** 2 / np.square(self.sizes).sum())

    @property
    def t(self) -> float:
        return float(special.stdtrit(max(self.effective - 1, 1), 1 - TAIL))


def _sample(values: ArrayLike, subjects: ArrayLike) -> _Sample:
    numbers = np.asarray(values, dtype=float)
    known = ~np.isnan(numbers)
    numbers = numbers[known]
    codes, _ = pd.factorize(np.asarray(subjects)[known])
    sizes = np.bincount(codes).astype(float)
    if not len(numbers):
        return _Sample(Interval(reason="no photos"), sizes, sizes)
    mean = Interval(float(numbers.mean()), n=len(numbers), subjects=len(sizes))
    if mean.subjects == 1:
        return _Sample(replace(mean, reason="one subject gives no interval"), sizes, sizes * 0)
    centred = numbers - mean.value
    totals = np.bincount(codes, centred)
    pulls = totals / (mean.n - sizes)
    pulls -= pulls.mean()
    jackknife = np.square(pulls).sum() * (1 - 1 / mean.subjects)
    # The jackknife is too hopeful whenever the few subjects with most photos happen to look ordinary.
    # The spread between all subjects shows how far off they could have been.
    within = (np.square(centred).sum() - (totals**2 / sizes).sum()) / max(mean.n - mean.subjects, 1)
    between = np.var(totals / sizes, ddof=1) - within * np.mean(1 / sizes)
    modelled = (between * np.square(sizes).sum() + within * mean.n) / mean.n**2
    return _Sample(replace(mean, error=math.sqrt(max(jackknife, modelled))), sizes, pulls)


def _bounded(sample: _Sample) -> Interval:
    mean = sample.mean
    if mean.reason:
        return mean
    if mean.error < 1e-12:
        if mean.subjects < FEW_SUBJECTS:
            return replace(mean, reason="too few subjects, all alike, for an interval")
        return replace(mean, low=mean.value, high=mean.value)
    skew = float((np.square(sample.pulls) * sample.pulls).sum() / mean.error**3)
    # The Cornish-Fisher term, which a bootstrap-t would estimate. It only ever widens the skewed side.
    lean = skew * (2 * sample.t**2 + 1) / 6
    return replace(
        mean,
        low=mean.value - (sample.t + max(-lean, 0)) * mean.error,
        high=mean.value + (sample.t + max(lean, 0)) * mean.error,
    )


def mean_interval(values: ArrayLike, subjects: ArrayLike) -> Interval:
    """For a bias, or for paired differences: a subject jackknife, widened for skew. NaNs are left out."""
    return _bounded(_sample(values, subjects))


def mae_interval(absolute: ArrayLike, subjects: ArrayLike) -> Interval:
    """For absolute errors: `mean_interval` joined with the same jackknife on the log scale."""
    sample = _sample(absolute, subjects)
    mae = _bounded(sample)
    if mae.reason or mae.value == 0:
        return mae
    high = max(mae.high, mae.value * math.exp(sample.t * mae.error / mae.value))
    return replace(mae, low=max(mae.low, 0.0), high=min(high, max(float(OLDEST), mae.value)))


def rate_interval(events: ArrayLike, subjects: ArrayLike) -> Interval:
    """For a share of photos: Clopper-Pearson on an effective n, which is exact for one photo a subject."""
    sample = _sample(events, subjects)
    rate = sample.mean
    if not rate.n:
        return rate
    size = rate.n / (1 + LEAST_LIKENESS * (rate.n / sample.effective - 1))
    if rate.subjects == 1:
        size = 1.0
    elif rate.error > 0:
        size = min(size, rate.value * (1 - rate.value) / rate.error**2 / (1 - 1 / rate.subjects))
    hits, misses = size * rate.value, size * (1 - rate.value)
    low = special.betaincinv(hits, misses + 1, TAIL) if hits else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - TAIL) if misses else 1.0
    # With no events nothing shows how alike a subject's photos are, so each subject counts once. Seeing
    # a few events must not give a tighter bound than seeing none.
    unseen = TAIL ** (1 / sample.effective)
    return replace(rate, low=float(min(low, unseen)), high=float(max(high, 1 - unseen)), reason=None)


def subjects_for_rate(target: float) -> int:
    """How many subjects, with no event among them, bring a rate's upper bound down to `target`."""
    return math.ceil(math.log(TAIL) / math.log1p(-target))
