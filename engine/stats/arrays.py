"""The kinds of array that the statistics take."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

ROUNDING = 1e-9
"""Slack at a boundary: 12.3 - 7.3 is five years, though in floating point it is a little more."""
