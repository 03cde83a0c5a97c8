"""Cutting a number's range at values that are easy to type."""

import math

import numpy as np

from ageaudit.engine.cases.filters import Condition
from ageaudit.engine.stats.arrays import Floats


def tail_conditions(name: str, values: Floats, op: str, shares: tuple[float, ...]) -> list[Condition]:
    """Conditions that take about these shares of the values from one end, at cuts that are easy to type."""
    values = values[np.isfinite(values)]
    if not len(values):
        return []
    lower, upper = np.quantile(values, (0.25, 0.75))
    spread = float(upper - lower) or float(np.ptp(values)) or 1.0
    cuts = np.quantile(values, shares if op == "<=" else 1 - np.array(shares), method="nearest")
    digits = 1 - math.floor(math.log10(spread))
    return [
        Condition(name, op, cut) for cut in dict.fromkeys(round(float(cut), digits) + 0.0 for cut in cuts)
    ]
