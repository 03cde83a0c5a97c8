"""Plain figures for each group of photos, all at once. NaNs are left out, and an empty group gives NaN."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ageaudit.engine.stats.arrays import ROUNDING, Floats
from ageaudit.engine.stats.clusters import Clusters


class Summary:
    """One value for each photo. With `per_person`, a subject's photos together weigh 1."""

    def __init__(self, values: ArrayLike, clusters: Clusters, *, per_person: bool = False) -> None:
        self._values, self._clusters = clusters.known(values)
        self._per_person = per_person
        sizes = self._clusters.sizes
        self._weights = 1 / sizes if per_person else np.ones(len(sizes))
        """The weight of a photo in each cluster."""
        self._weight = self._clusters.subjects if per_person else self._clusters.photos

    def mean(self) -> Floats:
        return self._mean_of(self._values)

    def root_mean_square(self) -> Floats:
        return np.sqrt(self._mean_of(self._values**2))

    @np.errstate(divide="ignore", invalid="ignore")
    def standard_deviation(self) -> Floats:
        """With Bessel's correction, in its form for weights."""
        clusters = self._clusters
        centred = self._values - self.mean()[clusters.group][clusters.of_photo]
        effective_photos = self._weight**2 / clusters.group_totals(clusters.sizes * self._weights**2)
        variance = self._mean_of(centred**2) * effective_photos / (effective_photos - 1)
        return np.where(clusters.photos > 1, np.sqrt(variance), np.nan)

    def median(self) -> Floats:
        clusters = self._clusters
        group = clusters.group[clusters.of_photo]
        if not self._per_person:
            by_group = pd.Categorical.from_codes(group, pd.RangeIndex(clusters.groups))
            medians = pd.Series(self._values).groupby(pd.CategoricalIndex(by_group), observed=False).median()
            return np.asarray(medians, dtype=float)
        order = np.lexsort([self._values, group])
        ordered = pd.Series(self._values[order], index=group[order])
        weights = pd.Series(self._weights[clusters.of_photo][order], index=ordered.index)
        past_half = weights.groupby(level=0).cumsum().to_numpy() - self._weight[group[order]] / 2
        # Where exactly half of the weight lies on each side of a gap, the median is the middle of the gap.
        lower = ordered[past_half >= -ROUNDING].groupby(level=0).first()
        upper = ordered[past_half > ROUNDING].groupby(level=0).first()
        return np.asarray(((lower + upper) / 2).reindex(range(clusters.groups)), dtype=float)

    @np.errstate(invalid="ignore")
    def _mean_of(self, values: Floats) -> Floats:
        return self._clusters.group_totals(self._weights * self._clusters.totals(values)) / self._weight


@np.errstate(invalid="ignore")
def balanced_mean(values: ArrayLike, ages: ArrayLike, clusters: Clusters, *, per_person: bool) -> Floats:
    """The mean of the means at each age. The values must hold no NaN."""
    at_age = Clusters.of(ages, clusters.group[clusters.of_photo], clusters.groups)
    weights = np.ones(len(clusters.of_photo))
    if per_person:
        sets = clusters.split_by(ages)
        weights /= sets.sizes[sets.of_photo]
    means = at_age.totals(weights * np.asarray(values)) / at_age.totals(weights)
    return at_age.group_totals(means) / at_age.subjects


@np.errstate(divide="ignore", invalid="ignore")
def spread_within_people(
    values: ArrayLike, ages: ArrayLike, clusters: Clusters, *, per_person: bool
) -> Floats:
    """The pooled standard deviation among one person's photos at one age. NaN where nobody has two."""
    numbers = np.asarray(values, dtype=float)
    repeated = ~np.isnan(numbers) & (clusters.sizes > 1)[clusters.of_photo]
    numbers, people = numbers[repeated], clusters.among(repeated)
    sets = people.split_by(np.asarray(ages)[repeated])
    centred = numbers - (sets.totals(numbers) / sets.sizes)[sets.of_photo]
    squares, freedom = people.totals(centred**2), sets.group_totals(sets.sizes - 1)
    if per_person:
        squares, freedom = squares / np.maximum(freedom, 1), np.minimum(freedom, 1)
    return np.sqrt(people.group_totals(squares) / people.group_totals(freedom))
