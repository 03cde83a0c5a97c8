"""The share of people who get through a gate at least once in several tries, each with another photo."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.intervals import Intervals, rate_intervals


class Tries:
    """Sets of photos, each of one person at one age. Only a set with a photo for every try counts."""

    def __init__(self, people: Clusters, ages: ArrayLike, tries: int) -> None:
        self._tries = tries
        self._sets = people.split_by(ages)
        self._enough = self._sets.sizes >= tries
        # Here each set takes the place of a photo.
        self._people = Clusters(self._sets.group, people.group, people.groups).among(self._enough)
        self.counted = self._enough[self._sets.of_photo]
        """Which photos are in a set that counts."""
        self.too_few_photos = (people.subjects - self._people.subjects).astype(np.intp)
        """For each group, the people who are left out because none of their sets counts."""

    def passed(self, passes: ArrayLike) -> Intervals:
        """Each person counts once, with the mean of their chances at each age. `n` is the photos used.

        With n photos of which c pass, the chance is the share of all subsets of k photos that hold one that
        passes: 1 - C(n - c, k) / C(n, k).
        """
        photos = self._sets.sizes[self._enough]
        failing = photos - self._sets.totals(passes)[self._enough]
        all_fail = np.ones(len(photos))
        for used in range(self._tries if len(photos) else 0):
            all_fail *= np.maximum(failing - used, 0) / (photos - used)
        rates = rate_intervals(1 - all_fail, self._people, per_person=True)
        return replace(rates, n=self._people.group_totals(self._people.totals(photos)).astype(np.intp))
