"""95% intervals with the subject as the unit, since photos of one person are not independent.

All are closed forms on each subject's total: they take linear time, need no seed, and do not depend on
the order of the photos or on how the subjects are numbered. NaNs are left out. Each kind comes for one
sample, as `mean_interval`, and for many groups at once, as `mean_intervals`.

With `per_person`, the figure is the mean of each subject's own mean, so that everyone counts once however
many photos they have. That is another quantity than the mean over photos.

A mean that is not `in_years`, such as that of a score, may be on any scale, so no bound is too wide for it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.stats.arrays import Floats, Integers, Mask
from ageaudit.engine.stats.clusters import NO_SPREAD, Clusters, Spread, spread_of

TAIL = 0.025
FEW_SUBJECTS = 10
"""Under this many subjects, a cell is too thin to lean on."""
FEWEST_SUBJECTS = 5
"""Under this many, a mean gets no interval: they say next to nothing of how much people differ."""
WIDEST_YEARS = 20
"""A wider interval that also reaches zero fits a perfect provider and a useless one alike."""
LEAST_INTRACLASS_CORRELATION = 0.3
"""The correlation between one subject's photos that a rate assumes even when the data shows less."""

NO_PHOTOS = "no photos"
TOO_FEW = "too few people for an interval"
ALL_ALIKE = "too few values, all alike, for an interval"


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
class Intervals:
    """The fields of `Interval`, each with a value for every group."""

    value: Floats
    low: Floats
    high: Floats
    error: Floats
    n: Integers
    subjects: Integers
    reason: NDArray[np.object_]

    def __getitem__(self, group: int) -> Interval:
        return Interval(**{name: values.item(group) for name, values in vars(self).items()})

    def withheld(self, where: Mask, reason: str) -> "Intervals":
        """Without bounds for these groups. No comparison with NaN is true, so nothing passes on them."""
        return replace(
            self,
            low=np.where(where, np.nan, self.low),
            high=np.where(where, np.nan, self.high),
            reason=np.where(where, np.array(reason, dtype=object), self.reason),
        )


def mean_interval(
    values: ArrayLike, subjects: ArrayLike, *, per_person: bool = False, in_years: bool = True
) -> Interval:
    return mean_intervals(values, Clusters.of(subjects), per_person=per_person, in_years=in_years)[0]


def mae_interval(
    absolute: ArrayLike, subjects: ArrayLike, *, per_person: bool = False, in_years: bool = True
) -> Interval:
    return mae_intervals(absolute, Clusters.of(subjects), per_person=per_person, in_years=in_years)[0]


def rate_interval(events: ArrayLike, subjects: ArrayLike, *, per_person: bool = False) -> Interval:
    return rate_intervals(events, Clusters.of(subjects), per_person=per_person)[0]


def mean_intervals(
    values: ArrayLike, clusters: Clusters, *, per_person: bool = False, in_years: bool = True
) -> Intervals:
    """For a bias, or for paired differences.

    This is Student's interval on a delete-one-subject jackknife, widened for skew (Johnson, 1978).
    """
    numbers, clusters = clusters.known(values)
    spread = _spread(numbers, clusters, per_person)
    return _informative(_intervals(spread, clusters, *mean_bounds(spread, clusters)), in_years)


@np.errstate(divide="ignore", invalid="ignore")
def mae_intervals(
    absolute: ArrayLike, clusters: Clusters, *, per_person: bool = False, in_years: bool = True
) -> Intervals:
    """For absolute errors: the interval of a mean, joined with the same margin on the log scale."""
    numbers, clusters = clusters.known(absolute)
    spread = _spread(numbers, clusters, per_person)
    mae = spread.mean
    low, high = mean_bounds(spread, clusters)
    on_log_scale = mae * np.exp(np.minimum(_margin(spread, clusters) / mae, 100))
    high = np.fmax(high, on_log_scale)
    if in_years:
        high = np.minimum(high, np.maximum(OLDEST, mae))
    return _informative(_intervals(spread, clusters, np.maximum(low, 0), high), in_years)


def rate_intervals(events: ArrayLike, clusters: Clusters, *, per_person: bool = False) -> Intervals:
    """For a share: Clopper-Pearson on an effective sample size (Korn and Graubard, 1998).

    With one photo to each subject, that is the exact interval. It holds however few the subjects are, so it
    is never withheld: three failures in three do show something.
    """
    numbers, clusters = clusters.known(events)
    if per_person:
        return chance_intervals(numbers, np.ones(len(numbers)), clusters)
    spread = spread_of(numbers, clusters)
    return _intervals(spread, clusters, *rate_bounds(spread, clusters))


def chance_intervals(chances: Floats, trials: Floats, clusters: Clusters) -> Intervals:
    """For the mean of each subject's own rate. Each chance is a share of so many yes-or-no `trials`."""
    spread = _spread(chances, clusters, per_person=True)
    size = _size_per_person(chances, trials, spread, clusters)
    return _intervals(spread, clusters, *_clopper_pearson(spread, size))


def mean_bounds(spread: Spread, clusters: Clusters) -> tuple[Floats, Floats]:
    # The Cornish-Fisher term, which a bootstrap-t would estimate. It only ever widens the skewed side.
    skew_term = spread.jackknife * spread.skew * (2 * _t(spread.effective_subjects) ** 2 + 1) / 6
    margin = _margin(spread, clusters)
    return spread.mean - margin + np.minimum(skew_term, 0), spread.mean + margin + np.maximum(skew_term, 0)


@np.errstate(divide="ignore", invalid="ignore")
def rate_bounds(spread: Spread, clusters: Clusters) -> tuple[Floats, Floats]:
    rate, photos = spread.mean, spread.effective_photos
    assumed = photos / (1 + LEAST_INTRACLASS_CORRELATION * (photos / spread.effective_subjects - 1))
    observed = rate * (1 - rate) / spread.jackknife**2 / (1 - 1 / clusters.subjects)
    size = np.where(spread.jackknife > NO_SPREAD, np.minimum(assumed, observed), assumed)
    return _clopper_pearson(spread, np.where(clusters.subjects == 1, 1.0, size))


def subjects_for_rate(target: float) -> int:
    """How many subjects, with no event among them, bring a rate's upper bound down to `target`."""
    return math.ceil(math.log(TAIL) / math.log1p(-target))


def says_nothing(low: ArrayLike, high: ArrayLike, widest: float = WIDEST_YEARS) -> Mask:
    """Whether each interval reaches zero, and is also too wide to show that the value is small."""
    low, high = np.asarray(low), np.asarray(high)
    return np.asarray((low <= 0) & (high >= 0) & (high - low > widest))


def _spread(numbers: Floats, clusters: Clusters, per_person: bool) -> Spread:
    if per_person:
        return spread_of(clusters.totals(numbers) / clusters.sizes, clusters.singly())
    return spread_of(numbers, clusters)


def _intervals(spread: Spread, clusters: Clusters, low: Floats, high: Floats) -> Intervals:
    found = Intervals(
        value=spread.mean,
        low=low,
        high=high,
        error=np.maximum(spread.jackknife, spread.modelled),
        n=clusters.photos.astype(np.intp),
        subjects=clusters.subjects.astype(np.intp),
        reason=np.full(clusters.groups, None),
    )
    return found.withheld(found.n == 0, NO_PHOTOS)


def _informative(found: Intervals, in_years: bool) -> Intervals:
    """Withhold the intervals of a mean that cannot be trusted, or that say nothing."""
    found = found.withheld((found.error <= NO_SPREAD) & (found.subjects < FEW_SUBJECTS), ALL_ALIKE)
    too_few = (found.n > 0) & (found.subjects < FEWEST_SUBJECTS)
    return found.withheld(too_few | (in_years & says_nothing(found.low, found.high)), TOO_FEW)


def _t(subjects: Floats) -> Floats:
    # A quantile is slow, and many groups have the same number of subjects.
    freedom, places = np.unique(np.fmax(subjects - 1, 1), return_inverse=True)
    return np.asarray(scipy.special.stdtrit(freedom, 1 - TAIL), dtype=float)[places]


def _margin(spread: Spread, clusters: Clusters) -> Floats:
    # The jackknife is too hopeful whenever the few subjects with most photos happen to look ordinary.
    # The spread between all subjects shows how far off those could have been.
    return np.maximum(
        _t(spread.effective_subjects) * spread.jackknife, _t(clusters.subjects) * spread.modelled
    )


@np.errstate(divide="ignore", invalid="ignore")
def _size_per_person(chances: Floats, trials: Floats, spread: Spread, clusters: Clusters) -> Floats:
    """The number of independent yes-or-no trials that the subjects' own rates are worth.

    Those rates vary less than single trials would, by a ratio that the data give. With few subjects on the
    rarer side, that ratio is unsure, so it is pulled towards 1 as if two more subjects had shown 1.

    It is never less than `LEAST_INTRACLASS_CORRELATION` would give. A few children pass with every photo, and
    a test that happens to hold none of them makes a subject's photos look independent.
    """
    total, rate, subjects = clusters.group_totals, spread.mean, clusters.subjects
    hits = clusters.totals(chances)
    rarer_side = np.minimum(total(hits > 0), total(hits < clusters.sizes))
    observed = np.nan_to_num(subjects * spread.jackknife**2 / (rate * (1 - rate)), nan=1, posinf=1)
    ratio = (rarer_side * observed + 2) / (rarer_side + 2)
    if_independent = total(clusters.totals(1 / trials) / clusters.sizes**2) / subjects
    least = LEAST_INTRACLASS_CORRELATION + (1 - LEAST_INTRACLASS_CORRELATION) * if_independent
    size: Floats = subjects / np.clip(ratio, least, 1)
    return size


def _clopper_pearson(spread: Spread, size: Floats) -> tuple[Floats, Floats]:
    hits, misses = size * spread.mean, size * (1 - spread.mean)
    low = np.where(hits > 0, scipy.special.betaincinv(hits, misses + 1, TAIL), 0.0)
    high = np.where(misses > 0, scipy.special.betaincinv(hits + 1, misses, 1 - TAIL), 1.0)
    low = np.minimum(low, 1 - _high_with_one_more_subject(1 - spread.mean, spread))
    return low, np.maximum(high, _high_with_one_more_subject(spread.mean, spread))


@np.errstate(divide="ignore", invalid="ignore")
def _high_with_one_more_subject(rate: Floats, spread: Spread) -> Floats:
    """The upper bound if the test had held one more subject, with the event in every photo.

    A test can miss such people, or hold too few of them. This is the quantile of a beta distribution with
    the mean and variance that the rate would then have. With one photo each, it is Clopper-Pearson's bound.
    """
    subjects = spread.effective_subjects
    squares = subjects * np.fmin((subjects - 1) * spread.jackknife**2, rate * (1 - rate))
    squares += subjects / (subjects + 1) * (1 - rate) ** 2
    mean = (subjects * rate + 1) / (subjects + 1)
    variance = squares / ((subjects + 1) * (subjects + 2))
    trials = mean * (1 - mean) / variance - 1
    return np.where(mean < 1, scipy.special.betaincinv(trials * mean, trials * (1 - mean), 1 - TAIL), 1.0)
