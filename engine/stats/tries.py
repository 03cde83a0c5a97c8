"""The share of people who get through a gate at least once in several tries, each with another photo."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.intervals import Intervals, chance_intervals


class Tries:
    """Sets of photos, each of one person at one age. Only a set with a photo for every try counts.

    With `short_sets`, the others count too, and have as many tries as they have photos.
    """

    def __init__(self, people: Clusters, ages: ArrayLike, tries: int, *, short_sets: bool = False) -> None:
        self._tries = tries
        self._sets = people.split_by(ages)
        self._enough = self._sets.sizes >= (1 if short_sets else tries)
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
        tries = np.minimum(photos, self._tries)
        all_fail = np.ones(len(photos))
        for used in range(int(tries.max(initial=0))):
            trying = used < tries
            all_fail[trying] *= np.maximum(failing[trying] - used, 0) / (photos[trying] - used)
        # Six photos are two separate runs of three tries, and say at least as much as those would.
        rates = chance_intervals(1 - all_fail, photos / tries, self._people)
        return replace(rates, n=self._people.group_totals(self._people.totals(photos)).astype(np.intp))
