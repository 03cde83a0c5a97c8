"""The tail of a weighted sum of skewed errors, by the saddlepoint approximation.

A normal tail is too thin for a rare flag, whose effect is the mean of a few skewed errors. This takes the
errors' distribution from the audit itself, and gives the tail by Barndorff-Nielsen's r* formula (1986), as
Bi and others (2020) do for genetic associations.
"""

import math

import numpy as np

from ageaudit.engine.stats.arrays import Floats

_GRID = np.sinh(np.linspace(-4, 4, 161)) / 2
"""Where the cumulant generating function is tabulated: closely near zero, and out to 13.6."""
_BINS = 512
_HALVINGS = 24
_NORMAL_UP_TO = 1.5
"""Up to this many standard errors the normal tail will do, and the formula loses its precision."""


def normal_p(z: float) -> float:
    """The two-sided p-value of a standard normal statistic."""
    return math.erfc(abs(z) / math.sqrt(2))


class ErrorDistribution:
    """The empirical distribution of some errors, scaled to a mean of 0 and a variance of 1."""

    def __init__(self, errors: Floats) -> None:
        values, counts = _binned((errors - errors.mean()) / (errors.std() or 1.0))
        exponents = np.outer(_GRID, values)
        largest = exponents.max(axis=1)
        tilted = counts * np.exp(exponents - largest[:, None])
        totals = tilted.sum(axis=1)
        # The cumulant generating function, and its first two derivatives.
        self._cumulant = largest + np.log(totals / counts.sum())
        self._mean = tilted @ values / totals
        self._variance = np.maximum(tilted @ values**2 / totals - self._mean**2, 1e-12)

    def p_value(self, z: float, weights: Floats) -> float:
        """Twice the chance that a weighted sum of such errors lies `z` standard errors out, or further."""
        if abs(z) <= _NORMAL_UP_TO:
            return normal_p(z)
        weights, counts = _binned(weights * (math.copysign(1, z) / math.sqrt(weights @ weights)))
        z = abs(z)
        low, high = 0.0, _GRID[-1] / np.abs(weights).max()
        for _ in range(_HALVINGS):
            saddle = (low + high) / 2
            if (counts * weights) @ np.interp(weights * saddle, _GRID, self._mean) < z:
                low = saddle
            else:
                high = saddle
        signed_root = math.sqrt(max(2 * (saddle * z - counts @ self._cumulant_at(weights * saddle)), 1e-6))
        curvature = (counts * weights**2) @ np.interp(weights * saddle, _GRID, self._variance)
        wald = saddle * math.sqrt(curvature)
        return normal_p(max(signed_root + math.log(wald / signed_root) / signed_root, 0))

    def _cumulant_at(self, points: Floats) -> Floats:
        """From the nearest tabulated point towards zero, adding the area under the first derivative."""
        start = np.where(
            points < 0, np.searchsorted(_GRID, points), np.searchsorted(_GRID, points, "right") - 1
        )
        mean = (self._mean[start] + np.interp(points, _GRID, self._mean)) / 2
        cumulant: Floats = self._cumulant[start] + mean * (points - _GRID[start])
        return cumulant


def _binned(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the count of the values in each of some narrow bins, which bounds the cost."""
    low, width = values.min(), np.ptp(values) or 1.0
    bins = ((values - low) * (_BINS / width) + 0.5).astype(np.intp)
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0], counts[counts > 0].astype(float)
