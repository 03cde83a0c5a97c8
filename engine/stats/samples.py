"""An outcome made ready for regression: its noise at each age, and the models that adjust it for age."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from cachetools import LRUCache

from ageaudit.engine.stats.age_model import AgeModel
from ageaudit.engine.stats.arrays import Floats, Integers, Mask
from ageaudit.engine.stats.design import Design
from ageaudit.engine.stats.saddlepoint import ErrorDistribution

LARGEST_SHARE = 0.1
"""No subject weighs more than this share of a sample, or one much photographed person would decide it."""
_PHOTOS_ALWAYS_COUNTED = 10
_BAND_SUBJECTS = 40
_PRIOR_DEGREES_OF_FREEDOM = 10
_CORRELATION_RANGE = (0.05, 0.95)
_FITS_KEPT = 3
_NO_DIFFERENCE = 1e-6


@dataclass(frozen=True)
class Noise:
    """How an outcome varies among photos of one age."""

    spread: Floats
    """Each photo's standard deviation."""
    correlation: float
    """The intraclass correlation: that between two photos of one subject."""
    standardised: Floats
    """Each photo's residual over its standard deviation."""

    @cached_property
    def distribution(self) -> ErrorDistribution:
        return ErrorDistribution(self.standardised)


@dataclass(frozen=True)
class Fit:
    """An age model, and the outcome less what that model explains."""

    model: AgeModel
    outcome: Floats
    contrast: Floats
    """Those residuals times the inverse of their covariance."""


@dataclass(frozen=True)
class Sample(Design):
    """An outcome for each photo, with the photo's subject, age group and age."""

    values: Floats
    is_rate: bool
    """Whether each value is 0 or 100, so that a mean is a percentage."""
    _fits_lock: ClassVar[threading.Lock] = threading.Lock()
    """Attributes are tested on two threads, which share the fits that are kept."""

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def varies(self) -> bool:
        """Whether the outcome ever differs between photos of one age."""
        return bool(np.abs(self.adjusted).max() > _NO_DIFFERENCE)

    def mean_of(self, chosen: Mask) -> float:
        """The plain mean outcome of these photos."""
        return float(self.values.take(np.flatnonzero(chosen)).mean())

    def subjects_in(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen if self.independent else self.by_subject(chosen.astype(float))))

    @cached_property
    def weight(self) -> Floats:
        """1 for each photo, or less for those of a subject who would exceed `LARGEST_SHARE`."""
        most = float(self.photos.max())
        while (allowed := LARGEST_SHARE * np.minimum(self.photos, most).sum()) < most - 1e-6:
            most = allowed
        return np.minimum(1.0, max(most, _PHOTOS_ALWAYS_COUNTED) / self.photos)[self.subject]

    @cached_property
    def _root_weight(self) -> Floats:
        return np.sqrt(self.weight)

    @cached_property
    def _design(self) -> Design:
        """What the models refer to. Were that the sample, a reference cycle would keep both in memory."""
        return Design(self.subject, self.group, self.age)

    @cached_property
    def _plain_model(self) -> AgeModel:
        return AgeModel(self._design, self._root_weight, 0.0)

    def adjust(self, values: Floats) -> Floats:
        """Any values, less their plain mean at each photo's age."""
        return self._plain_model.adjust(values)[0]

    @cached_property
    def adjusted(self) -> Floats:
        return self.adjust(self.values)

    @cached_property
    def noise(self) -> Noise:
        """The standard deviation in each age band and one intraclass correlation, by the method of moments.

        A band's variance is drawn towards the overall one, so that a band with no failures is not taken to
        be free of noise. The correlation is kept from 0 and 1, where an error in it would cost most.
        """
        band, weight = self._bands(), self.weight
        parameters = 1 if self.age_offset is None else 2  # A level for each group, and perhaps a slope.
        freedom = np.maximum(1 - parameters / np.bincount(self.group), 0)[self.group]
        squares, freedoms = np.bincount(band, weight * self.adjusted**2), np.bincount(band, weight * freedom)
        prior = _PRIOR_DEGREES_OF_FREEDOM * squares.sum() / max(freedoms.sum(), 1)
        spread = np.maximum(np.sqrt((squares + prior) / (freedoms + _PRIOR_DEGREES_OF_FREEDOM)), 1e-6)[band]
        standardised = self.adjusted / spread
        if self.independent:
            return Noise(spread, 0.0, standardised)
        scaled = self._root_weight * standardised
        products = self.by_subject(scaled) ** 2 - self.by_subject(scaled, scaled)
        mean_product = np.sum(products / np.maximum(self.photos - 1, 1)) / (
            self.by_subject(weight) @ (self.photos > 1)
        )
        return Noise(spread, float(np.clip(mean_product, *_CORRELATION_RANGE)), standardised)

    def fit(self, known: Mask | None = None, *, by_precision: bool = False) -> Fit:
        """The age model of the `known` photos, by default all.

        With `by_precision`, the ages at which the outcome is least noisy weigh most.
        """
        key = (None if known is None or known.all() else np.packbits(known).tobytes(), by_precision)
        fits = self._whole_fits if key[0] is None else self._partial_fits
        with self._fits_lock:
            fit = fits.get(key)
        if fit is None:
            scale = self._root_weight / self.noise.spread if by_precision else self._root_weight
            model = AgeModel(self._design, scale if known is None else scale * known, self.noise.correlation)
            fit = Fit(model, *model.adjust(self.values))
            with self._fits_lock:
                fits[key] = fit
        return fit

    @cached_property
    def _whole_fits(self) -> dict[object, Fit]:
        return {}

    @cached_property
    def _partial_fits(self) -> LRUCache[object, Fit]:
        """Neighbouring attributes tend to be missing from the same photos, so the latest fits are kept."""
        return LRUCache(_FITS_KEPT)

    def _bands(self) -> Integers:
        """Neighbouring age groups, pooled until there are enough subjects to judge a spread."""
        cells = np.sort(self.group * len(self.photos) + self.subject)
        subjects = np.bincount(cells[np.diff(cells, prepend=-1) > 0] // len(self.photos))
        bands, band, held, left = [], 0, 0, int(subjects.sum())
        for count in subjects:
            if min(held, left) >= _BAND_SUBJECTS:
                band, held = band + 1, 0
            bands.append(band)
            held, left = held + count, left - count
        return np.array(bands)[self.group]
