"""An outcome made ready for regression: clustered by subject, weighted, and adjusted for age."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.stats.arrays import Floats, Integers, Mask

_BAND_SUBJECTS = 40
_PRIOR_PHOTOS = 10


class AgeAdjuster:
    """Removes what age explains: a level for each group and, where its ages differ, a slope.

    Without the slope, an attribute that follows age would borrow the fall in error from a child's
    birthday to the next one.
    """

    def __init__(self, group: Integers, age: Floats | None, weight: Floats) -> None:
        self.group, self.weight = group, weight
        self._share = _inverse(np.bincount(group, weight))
        self._age = None
        if age is not None:
            self._age = self(age)
            self._slope_share = _inverse(np.bincount(group, weight * self._age**2))

    def __call__(self, values: Floats) -> Floats:
        rest: Floats = values - (np.bincount(self.group, self.weight * values) * self._share)[self.group]
        if self._age is not None:
            slopes = np.bincount(self.group, self.weight * self._age * rest) * self._slope_share
            rest -= slopes[self.group] * self._age
        return rest


def _inverse(totals: NDArray[np.number]) -> Floats:
    return 1 / np.where(totals > 1e-12, totals, np.inf)


@dataclass(frozen=True)
class Sample:
    """An outcome for each photo, with the photo's subject, age group, age and weight."""

    values: Floats
    is_rate: bool
    """Whether each value is 0 or 100, so that a mean is a percentage."""
    subject: Integers
    group: Integers
    age: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def photos(self) -> Integers:
        """How many photos each subject has."""
        return np.bincount(self.subject)

    @property
    def independent(self) -> bool:
        return len(self.photos) == len(self)

    def by_subject(self, values: Floats) -> Floats:
        """Each subject's sum, in no promised order."""
        return values if self.independent else np.bincount(self.subject, values).astype(float, copy=False)

    def subjects_in(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen if self.independent else np.bincount(self.subject[chosen])))

    def adjuster(self, weight: Floats) -> AgeAdjuster:
        return AgeAdjuster(self.group, self.age if self._fractional else None, weight)

    @cached_property
    def _fractional(self) -> bool:
        return bool((self.age % 1).any())

    @cached_property
    def adjust(self) -> AgeAdjuster:
        return self.adjuster(self.weight)

    @cached_property
    def adjusted(self) -> Floats:
        """The outcome, less what is usual at the photo's age."""
        return self.adjust(self.values)

    @cached_property
    def noise(self) -> tuple[Floats, float]:
        """Each photo's standard deviation, and the intraclass correlation among one subject's photos."""
        band = self._bands()
        rest = AgeAdjuster(band, self.age, self.weight)(self.values)
        squares, totals = np.bincount(band, self.weight * rest**2), np.bincount(band, self.weight)
        overall = squares.sum() / totals.sum()
        # Drawn towards the overall spread, so that a band with no failures is not taken as free of noise.
        variance = (squares + _PRIOR_PHOTOS * overall) / (totals + _PRIOR_PHOTOS - 2)
        spread = np.maximum(np.sqrt(variance), 1e-6)[band]
        if self.independent:
            return spread, 0.0
        scaled = self.weight * rest / spread
        products = np.sum(self.by_subject(scaled) ** 2) - scaled @ scaled
        pairs = np.sum(self.by_subject(self.weight) ** 2) - self.weight @ self.weight
        return spread, float(np.clip(products / pairs, 0, 1))

    def _bands(self) -> Integers:
        """Neighbouring age groups, pooled until there are enough subjects to judge a spread."""
        groups = int(self.group.max()) + 1
        subjects = np.bincount(pd.unique(self.subject * groups + self.group) % groups)
        bands, band, held, left = [], 0, 0, int(subjects.sum())
        for count in subjects:
            if min(held, left) >= _BAND_SUBJECTS:
                band, held = band + 1, 0
            bands.append(band)
            held, left = held + count, left - count
        return np.array(bands)[self.group]
