"""The mean of each group of photos, and how far it could be off, given that a person's photos are alike.

A cluster is one subject's photos within one group. Every group is worked out at once, from its clusters'
totals, so a hundred thousand groups take little longer than one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ageaudit.engine.stats.arrays import Floats, Integers, Mask

NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Clusters:
    of_photo: Integers
    """Each photo's cluster."""
    group: Integers
    """Each cluster's group, from 0 up to `groups`. A group may have no clusters."""
    groups: int

    @classmethod
    def of(cls, subjects: ArrayLike, group_of_photo: ArrayLike | None = None, groups: int = 1) -> "Clusters":
        codes, distinct = pd.factorize(np.asarray(subjects))
        if group_of_photo is None or groups == 1:
            return cls(codes, np.zeros(len(distinct), dtype=np.intp), groups)
        codes, keys = pd.factorize(np.asarray(group_of_photo, dtype=np.intp) * len(distinct) + codes)
        return cls(codes, keys // max(len(distinct), 1), groups)

    def among(self, kept: Mask) -> "Clusters":
        """The clusters of just these photos."""
        if kept.all():
            return self
        codes = self.of_photo[kept]
        remains = np.bincount(codes, minlength=len(self.group)) > 0
        return Clusters((remains.cumsum() - 1)[codes], self.group[remains], self.groups)

    def known(self, values: ArrayLike) -> tuple[Floats, "Clusters"]:
        """The values that are not NaN, and their clusters."""
        numbers = np.asarray(values, dtype=float)
        known = ~np.isnan(numbers)
        return (numbers, self) if known.all() else (numbers[known], self.among(known))

    def split_by(self, labels: ArrayLike) -> "Clusters":
        """Smaller clusters, such as one subject's photos at one age. Their groups are these clusters."""
        return Clusters.of(labels, self.of_photo, len(self.group))

    def singly(self) -> "Clusters":
        """The same clusters as if each had one photo, for values that are already one to a subject."""
        return Clusters(np.arange(len(self.group)), self.group, self.groups)

    @cached_property
    def sizes(self) -> Floats:
        """The photos in each cluster."""
        return np.bincount(self.of_photo).astype(float)

    @cached_property
    def photos(self) -> Floats:
        """The photos in each group."""
        return self.group_totals(self.sizes)

    @cached_property
    def subjects(self) -> Floats:
        """The subjects in each group."""
        return self.group_totals(np.ones(len(self.group)))

    def totals(self, by_photo: ArrayLike) -> Floats:
        """Each cluster's sum."""
        return np.bincount(self.of_photo, np.asarray(by_photo, dtype=float)).astype(float, copy=False)

    def group_totals(self, by_cluster: ArrayLike) -> Floats:
        """Each group's sum of values that are one to a cluster."""
        values = np.asarray(by_cluster, dtype=float)
        if self.groups == 1:
            return np.array([values.sum()])
        return np.bincount(self.group, values, self.groups).astype(float, copy=False)

    def count(self, photos: ArrayLike) -> Integers:
        """How many of these photos each group has."""
        return self.group_totals(self.totals(photos)).astype(np.intp)

    def to_clusters(self, by_group: Floats) -> Floats:
        """Each cluster's copy of its group's value. One group's value broadcasts as it is."""
        return by_group if self.groups == 1 else by_group[self.group]


@dataclass(frozen=True)
class Spread:
    """Each array has a value for each group. The standard errors are NaN under two subjects."""

    mean: Floats
    effective_subjects: Floats
    """Kish's number of subjects: how many of equal size would carry as much."""
    effective_photos: Floats
    """The same for photos. Without weights, it is their number."""
    jackknife: Floats
    """The standard error from dropping each subject in turn."""
    modelled: Floats
    """The standard error from the spread between subjects and within them."""
    skew: Floats


@np.errstate(divide="ignore", invalid="ignore")
def spread_of(values: Floats, clusters: Clusters, weights: Floats | None = None) -> Spread:
    """The values must hold no NaN. The weights, if any, are the photos'."""
    total, each = clusters.group_totals, clusters.to_clusters
    sizes, subjects = clusters.sizes, clusters.subjects
    sums = clusters.totals(values)
    if weights is None:
        weighted_sums, cluster_weights, effective_photos = sums, sizes, clusters.photos
    else:
        weighted_sums, cluster_weights = clusters.totals(weights * values), clusters.totals(weights)
        effective_photos = total(cluster_weights) ** 2 / total(clusters.totals(weights**2))
    weight = total(cluster_weights)
    mean = total(weighted_sums) / weight
    effective_subjects = weight**2 / total(cluster_weights**2)

    influence = (weighted_sums - cluster_weights * each(mean)) / (each(weight) - cluster_weights)
    influence -= each(total(influence) / subjects)
    squares = influence**2
    sum_of_squares = np.where(subjects > 1, total(squares), np.nan)
    jackknife = np.sqrt(sum_of_squares * (1 - 1 / subjects))
    skew = np.where(jackknife > NO_SPREAD, total(squares * influence) / sum_of_squares**1.5, 0.0)

    means = sums / sizes
    within = total(clusters.totals((values - means[clusters.of_photo]) ** 2))
    within /= np.maximum(clusters.photos - subjects, 1)
    between = total((means - each(total(means) / subjects)) ** 2) / (subjects - 1)
    between -= within * total(1 / sizes) / subjects
    modelled = np.sqrt(np.maximum(between / effective_subjects + within / effective_photos, 0))
    return Spread(mean, effective_subjects, effective_photos, jackknife, modelled, skew)
