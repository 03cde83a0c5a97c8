"""What an attribute is: a fact about a photo, named by its source."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "flag", "category"]
Value = float | bool | str

OLDEST = 120
"""The highest age that a label or an estimate may give, and the upper end of an open range such as "70+"."""
LARGE_ERROR = 5.0
"""Years: the paper's split between low and high errors."""


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    unit: str
    meaning: str


def number(name: str, unit: str, meaning: str) -> Attribute:
    return Attribute(name, "number", unit, meaning)


def is_estimate(value: float) -> bool:
    """A regression can undershoot zero on a baby, and dropping those answers would flatter it.

    A negative whole number, though, is a code for "no answer".
    """
    return 0 <= value <= OLDEST or (-10 < value < 0 and not value.is_integer())
