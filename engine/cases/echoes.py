"""Attributes that cannot explain a provider's error: its own, and those worked out from its estimate."""

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import answer_of
from ageaudit.engine.stats.arrays import Floats

_MOST_COMPARED = 20_000


def is_own(attribute: str, provider: str) -> bool:
    """Whether the provider under test reported it. Older versions, `NAME@1`, are the same provider."""
    return attribute.startswith((f"{provider}.", f"{provider.partition('@')[0]}."))


class EchoDetector:
    """Tells whether an attribute is worked out from the answer or the error, and so explains nothing."""

    def __init__(self, cases: pd.DataFrame) -> None:
        self._keys = []
        for column in (cases["absolute"], cases["error"], answer_of(cases)):
            key = column.to_numpy(dtype=float)
            order = np.argsort(key)[: np.count_nonzero(~np.isnan(key))]
            order = order[:: len(order) // _MOST_COMPARED + 1]
            self._keys.append((order, key[order]))

    def __call__(self, values: pd.Series) -> bool:
        return any(_is_function_of(values.to_numpy()[order], key) for order, key in self._keys)


def _is_function_of(values: Floats, key: Floats) -> bool:
    """Whether the values, in the key's order, draw a line, a step or a single arch."""
    known = np.isfinite(values)
    values, key = values[known], key[known]
    if len(values) < 20 or np.ptp(values) == 0 or np.ptp(key) == 0:
        return False
    steps = np.diff(values)
    moves = np.flatnonzero(np.abs(steps) > 1e-9 * np.maximum(np.abs(values[1:]), 1e-3))
    if len(moves) > 2:
        turns = np.count_nonzero(np.diff(np.sign(steps[moves])))
        return bool(turns <= 1 or abs(np.corrcoef(values, key)[0, 1]) > 0.999)
    # A threshold cuts between neighbours. A flag with a wide gap at its edge just has a great effect,
    # and one on a handful of photos can fall in a row by chance.
    gaps = np.diff(key)[moves]
    fewest = min(np.count_nonzero(values == values.min()), np.count_nonzero(values == values.max()))
    return bool(len(gaps) and fewest >= 5 and gaps.min() > 0 and gaps.max() <= 1.001)
