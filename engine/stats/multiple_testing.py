"""Correcting for many tests, by the false discovery rate."""

import numpy as np

from ageaudit.engine.stats.arrays import Floats

LEVEL = 0.05
"""The significance level, which is also the false discovery rate that findings are held to."""


def benjamini_hochberg(p: Floats, *, tests: int | None = None, discarded: int = 0) -> Floats:
    """The q-value of each p-value, by the step-up procedure of Benjamini and Hochberg (1995).

    A NaN is not a test, and stays NaN. If `p` holds only some of a family of tests, `tests` is the
    size of the whole family. `discarded` tests, whose p-values were not kept, are added to it.
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    ranked = p[order] * ((tests or len(order)) + discarded) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum(np.minimum.accumulate(ranked[::-1])[::-1], 1.0)
    return q
