"""An outcome made ready for testing: who each photo shows, its age group, its weight and its noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.analysis.accuracy import within
from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.errors import unknown

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

MOST_PHOTOS = 10
"""However many photos a subject has, together they weigh no more than this many."""

_BAND_SUBJECTS = 40
_PRIOR_PHOTOS = 10


@dataclass(frozen=True)
class Outcome:
    name: str
    noun: str
    is_rate: bool

    @property
    def unit(self) -> str:
        return "points" if self.is_rate else "years"

    @property
    def margin(self) -> float:
        """Effects nearer to zero than this matter little."""
        return 5.0 if self.is_rate else 0.5

    def values(self, cases: pd.DataFrame) -> Floats:
        """In this outcome's unit, and NaN for the photos that it does not apply to."""
        if self.name == "no_estimate":
            return np.where(cases["estimate"].isna(), 100.0, 0.0)
        values = cases["error" if self.name == "signed" else "absolute"].to_numpy(dtype=float)
        if self.name == "large":
            return np.where(np.isnan(values), np.nan, 100.0 * ~within(cases, LARGE_ERROR).to_numpy())
        return values


OUTCOMES = {
    outcome.name: outcome
    for outcome in (
        Outcome("absolute", "error", is_rate=False),
        Outcome("signed", "estimate", is_rate=False),
        Outcome("large", "share of large errors", is_rate=True),
        Outcome("no_estimate", "share with no estimate", is_rate=True),
    )
}


class AgeAdjuster:
    """Removes what age explains: a level for each group and, where its ages differ, a slope.

    Without the slope, an attribute that follows age would borrow the fall in error from a child's
    birthday to the next one.
    """

    def __init__(self, group: Codes, age: Floats | None, weight: Floats) -> None:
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
    """The cases that have the outcome. `rows` picks them from any column of the frame."""

    outcome: Outcome
    rows: Mask | slice
    values: Floats
    subject: Codes
    has_subject: Mask
    group: Codes
    age: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.values)

    def take(self, column: pd.Series) -> Floats:
        return column.to_numpy(dtype=float)[self.rows]

    @cached_property
    def photos(self) -> Codes:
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
        """Each photo's standard deviation, and the correlation between two photos of one subject."""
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

    def _bands(self) -> Codes:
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


def sample_of(cases: pd.DataFrame, outcome: str = "absolute", *, among: Mask | None = None) -> Sample:
    if outcome not in OUTCOMES:
        raise unknown("outcome", outcome, OUTCOMES)
    values = OUTCOMES[outcome].values(cases)
    kept = ~np.isnan(values) if among is None else among & ~np.isnan(values)
    rows = slice(None) if kept.all() else kept
    subject = pd.factorize(cases["subject"].to_numpy()[rows])[0]
    return Sample(
        outcome=OUTCOMES[outcome],
        rows=rows,
        values=values[rows],
        subject=subject,
        has_subject=cases["has_subject"].to_numpy()[rows],
        group=cases["group"].cat.codes.to_numpy()[rows].astype(np.intp),
        age=cases["age_low"].to_numpy(dtype=float)[rows],
        weight=np.minimum(1.0, MOST_PHOTOS / np.bincount(subject))[subject],
    )


def choosing_half(cases: pd.DataFrame, *, seed: int) -> Mask:
    """The photos of a random half of the subjects. What is chosen on them is judged on the others."""
    rank, subjects = pd.factorize(cases["subject"].to_numpy(), sort=True)
    chosen: Mask = np.random.default_rng(seed).permutation(len(subjects)) < len(subjects) // 2
    return chosen[rank]
