"""Pearson's r for many cells at once, and for one cell with each subject dropped in turn."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ageaudit.engine.stats.arrays import ROUNDING, Floats, Integers

REASONS = (None, "fewer than 3 photos", "the attribute is constant", "the error is constant")
DIGITS = 12
"""r is rounded, so that the order of the photos cannot tip an exact 0.5 from strong to mild."""


class Cells:
    """Absolute errors laid end to end, a cell after a cell, ready to be set against any attribute."""

    def __init__(self, errors: Floats, sizes: Integers, *, ranked: bool = False) -> None:
        self.sizes = sizes
        self.ranked = ranked
        self.starts = sizes.cumsum() - sizes
        self.errors = errors
        self._filled = sizes > 0

    def span(self, cell: int) -> slice:
        return slice(self.starts[cell], self.starts[cell] + self.sizes[cell])

    def each(self, reduction: np.ufunc, values: NDArray[np.generic]) -> Floats:
        """One value for each cell, which is 0 for an empty one."""
        result = np.zeros(len(self.sizes))
        result[self._filled] = reduction.reduceat(values, self.starts[self._filled], dtype=float)
        return result

    def correlate(self, values: Floats) -> tuple[Floats, Integers]:
        """Each cell's r, and where it is NaN the place of its reason in `REASONS`."""
        y, y_squares, y_range = self._errors
        x = self._centred(values)
        products = self.each(np.add, x * y)
        scale = np.sqrt(self.each(np.add, np.square(x, out=x))) * np.sqrt(y_squares)
        reasons = np.zeros(len(self.sizes), dtype=np.intp)
        reasons[scale == 0] = 2
        reasons[y_range <= ROUNDING] = 3
        reasons[self._range(values) == 0] = 2
        reasons[self.sizes < 3] = 1
        r = np.divide(products, scale, out=np.full(len(scale), np.nan), where=reasons == 0)
        return r.clip(-1, 1).round(DIGITS) + 0.0, reasons  # adding zero turns -0.0 into 0.0

    @cached_property
    def _errors(self) -> tuple[Floats, Floats, Floats]:
        centred = self._centred(self.errors)
        return centred, self.each(np.add, np.square(centred)), self._range(self.errors)

    def _range(self, values: Floats) -> Floats:
        return self.each(np.maximum, values) - self.each(np.minimum, values)

    def _centred(self, values: Floats) -> Floats:
        # Centring before any product keeps the digits of a column with a large offset, such as an area.
        if self.ranked:
            values = np.concatenate([ranks(values[self.span(cell)]) for cell in range(len(self.sizes))])
        means = np.repeat(self.each(np.add, values) / np.maximum(self.sizes, 1), self.sizes)
        return np.subtract(values, means, out=means)


def ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties sharing their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    shared: Floats = counts.cumsum() - (counts - 1) / 2
    return shared[places]


def r_without_each(x: Floats, y: Floats, units: Integers) -> Floats:
    """r with each unit dropped in turn, or NaN where that leaves none. Units are numbered from 0."""
    x, y = x - x.mean(), y - y.mean()

    def rest(values: Floats) -> Floats:
        remaining: Floats = values.sum() - np.bincount(units, values)
        return remaining

    n = len(x) - np.bincount(units)
    x_sum, y_sum, count = rest(x), rest(y), np.maximum(n, 1)
    xx, yy = rest(x * x) - x_sum**2 / count, rest(y * y) - y_sum**2 / count
    # When one unit held all the variation, what the subtraction leaves is rounding noise.
    defined = (n >= 3) & (xx > 1e-10 * np.square(x).sum()) & (yy > 1e-10 * np.square(y).sum())
    scale = np.sqrt(np.where(defined, xx * yy, np.nan))
    r: Floats = (rest(x * y) - x_sum * y_sum / count) / scale
    return r.clip(-1, 1).round(DIGITS)
