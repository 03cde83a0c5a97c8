"""The trade-off between minors passed and adults challenged, as the threshold rises: an ROC curve."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ageaudit.engine.stats.arrays import Floats, Integers


class Answers:
    """The answers of one side of a gate, such as the minors, ready to be counted at any thresholds."""

    def __init__(self, values: ArrayLike, weights: Floats | None = None) -> None:
        numbers = np.asarray(values, dtype=float)
        if weights is None:
            self.values, running = np.sort(numbers), np.arange(len(numbers) + 1.0)
        else:
            order = np.argsort(numbers)
            self.values, running = numbers[order], np.append(0, weights[order].cumsum())
        self._share_below = running / running[-1] if len(numbers) else np.array([np.nan])

    def count_below(self, thresholds: Floats) -> Integers:
        return self.values.searchsorted(thresholds)

    def share_below(self, thresholds: Floats) -> Floats:
        return self._share_below[self.count_below(thresholds)]


def area_under_curve(minors: Answers, adults: Answers) -> float:
    """The chance that an adult gets a higher answer than a minor does. A tie counts as half."""
    thresholds = np.append(np.union1d(minors.values, adults.values), np.inf)
    if not (len(minors.values) and len(adults.values)):
        return math.nan
    stopped, let_through = minors.share_below(thresholds), 1 - adults.share_below(thresholds)
    return float(np.diff(stopped) @ (let_through[1:] + let_through[:-1]) / 2)


def curve_thresholds(minors: Answers, adults: Answers, most: int) -> Floats:
    """Every distinct answer or, if there are over `most`, about that many of them.

    Those are evenly spaced along the curve on the arcsine scale, which puts more of them near its ends,
    where gates are run.
    """
    thresholds = np.union1d(minors.values, adults.values)
    if len(thresholds) <= most:
        return thresholds
    distance = np.zeros(len(thresholds))
    for side in (minors, adults):
        distance += np.arcsin(np.sqrt(np.nan_to_num(side.share_below(thresholds))))
    return thresholds[np.unique(distance.searchsorted(np.linspace(0, distance[-1], most)))]


def roundest_between(below: float, up_to: float) -> float:
    """The number with the fewest decimals that is over `below` and at most `up_to`."""
    for decimals in range(16):
        number = round(up_to, decimals)
        if number > up_to:
            number = round(number - 10.0**-decimals, decimals)
        if below < number <= up_to:
            return number + 0.0  # Never -0.
    return up_to


def threshold_over(answers: Floats, refused: float) -> float:
    """A round threshold that refuses this answer, and passes each higher one among the sorted `answers`."""
    place = answers.searchsorted(refused, side="right")
    return roundest_between(refused, float(answers[place]) if place < len(answers) else refused + 1)
