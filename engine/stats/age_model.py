"""Taking out what age explains, by generalised least squares with a random intercept for each subject."""

from itertools import combinations

import numpy as np

from ageaudit.engine.stats.arrays import Floats, Integers
from ageaudit.engine.stats.design import Design

_LEAST_EIGENVALUE = 1e-10
_MOST_PAIRED = 10
"""Up to this many entries in a sparse vector, going through their pairs is quicker than filling it in."""
_ALWAYS_FILLED = 50_000
"""A matrix with no more cells than this is quick to fill in any case."""


class AgeModel:
    """The regression of any column on age, where one subject's photos are equally correlated.

    Age is a level for each age group and, if ages are fractional, a slope within it. Without the slope, an
    attribute that follows age would borrow the fall in error from a child's birthday to the next one.

    The fit is generalised least squares for a linear mixed model with a random intercept. For a subject with
    m photos, the inverse of the covariance is proportional to

        D (I - share * J) D,  where share = correlation / (1 - correlation + m * correlation),

    J is a matrix of ones, and D has `scale` on its diagonal (Fuller and Battese, 1973). So the work is linear
    in the photos.

    Args:
        design: The photos' subjects and ages.
        scale: One over each photo's standard deviation, up to a constant. A photo with 0 is left out.
        correlation: The intraclass correlation. With 0, this is weighted least squares.
    """

    def __init__(self, design: Design, scale: Floats, correlation: float) -> None:
        self.design, self.scale, self.correlation = design, scale, correlation
        self._is_unweighted = bool((scale == 1).all())
        self.weight = scale if self._is_unweighted else scale**2
        self.total_weight = float(self.weight.sum())
        gram = self._gram_of_photos()
        size = np.sqrt(np.diag(gram))
        if correlation:
            self._photos = np.maximum(design.by_subject((scale > 0).astype(float)), 1)
            self._share = correlation / (1 - correlation + self._photos * correlation)
            gram -= self._gram_of_subjects()
        # The terms are brought to a like size, so that a thin age group is not taken for an empty one.
        size[size == 0] = 1.0
        sizes = np.outer(size, size)
        self._inverse = np.linalg.pinv(gram / sizes, _LEAST_EIGENVALUE, hermitian=True) / sizes

    def _by_age_term(self, values: Floats) -> Floats:
        """The values' products with the age terms: each group's level, and then each group's slope."""
        group, offset = self.design.group, self.design.age_offset
        levels = np.bincount(group, values).astype(float, copy=False)
        return levels if offset is None else np.append(levels, np.bincount(group, values * offset))

    def _gram_of_photos(self) -> Floats:
        """The age terms' weighted products with each other, were all photos independent."""
        offset = self.design.age_offset
        if offset is None:
            return np.diag(self._by_age_term(self.weight))
        rows = (np.split(self._by_age_term(weight), 2) for weight in (self.weight, self.weight * offset))
        return np.block([[np.diag(part) for part in row] for row in rows])

    def _gram_of_subjects(self) -> Floats:
        """How much of those products the correlation among one subject's photos takes away."""
        design = self.design
        terms = design.groups if design.age_offset is None else 2 * design.groups
        gram, root_share = np.zeros((terms, terms)), np.sqrt(self._share)
        for block in design.blocks:
            places, values = block.matrix(design.group), block.matrix(self.scale) * root_share[block.subjects]
            if design.age_offset is not None:
                places = np.vstack([places, places + design.groups])
                values = np.vstack([values, values * block.matrix(design.age_offset)])
            gram += _sum_of_outer_products(places, values, terms)
        return gram

    def sum_of_squares(self, values: Floats) -> float:
        """Weighted, but as if all photos were independent."""
        return float(
            values @ values if self._is_unweighted else np.einsum("i,i,i", self.weight, values, values)
        )

    def _contrast(self, values: Floats, out: Floats) -> Floats:
        """The values times the inverse of the covariance. At a million photos, reusing `out` saves time."""
        if not self.correlation:
            return values if self._is_unweighted else np.multiply(values, self.weight, out=out)
        scaled = values if self._is_unweighted else np.multiply(values, self.scale, out=out)
        self.design.less(scaled, self._share * self.design.by_subject(scaled), out=out)
        return out if self._is_unweighted else np.multiply(out, self.scale, out=out)

    def adjust(self, values: Floats) -> tuple[Floats, Floats]:
        """The residuals after age, and their contrast: the residuals times the inverse of the covariance.

        The slope of any outcome on `values` is then `contrast @ outcome / contrast @ residuals`.
        """
        design, contrast = self.design, np.empty(len(values))
        coefficients = self._inverse @ self._by_age_term(self._contrast(values, contrast))
        fitted = coefficients[design.group]
        if design.age_offset is not None:
            fitted += coefficients[design.groups :][design.group] * design.age_offset
        residuals = np.subtract(values, fitted, out=fitted)
        return residuals, self._contrast(residuals, contrast)

    def whiten(self, residuals: Floats) -> Floats:
        """The residuals made uncorrelated, so that ordinary sums of their products are the model's own."""
        scaled = self.scale * residuals
        if not self.correlation:
            return scaled
        shrinkage = 1 - np.sqrt(1 - self._photos * self._share)
        self.design.less(scaled, shrinkage * self.design.by_subject(scaled) / self._photos, out=scaled)
        return scaled if self._is_unweighted else scaled * (self.scale > 0)


def _sum_of_outer_products(places: Integers, values: Floats, size: int) -> Floats:
    """The sum of v v' over some sparse vectors v, each given as a column of `places` and of `values`."""
    entries, vectors = places.shape
    if entries > _MOST_PAIRED or vectors * size <= _ALWAYS_FILLED:
        cells = places * vectors + np.arange(vectors)
        dense = np.bincount(cells.ravel(), values.ravel(), size * vectors).reshape(size, vectors)
        return np.asarray(dense @ dense.T, dtype=float)
    half = np.zeros(size * size)
    for first, second in combinations(range(entries), 2):
        half += np.bincount(
            places[first] * size + places[second], values[first] * values[second], size * size
        )
    above = half.reshape(size, size)
    return above + above.T + np.diag(np.bincount(places.ravel(), values.ravel() ** 2, size))
