"""What an attribute is: a fact about a photo, named by its source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["number", "flag", "category"]
Value = float | bool | str
Fault = Literal["high", "low", "either"]

OLDEST = 120
"""The highest age that a label or an estimate may give, and the upper end of an open range such as "70+"."""
LARGE_ERROR = 5.0
"""Years: the paper's split between low and high errors."""
PLAIN_ENDS = ("lowest", "highest")


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    unit: str
    meaning: str
    title: str = ""
    """What a sentence calls it, as in "the error goes with head tilt". By default, its name in words."""
    caveat: str = ""
    """A sentence that follows every finding about it."""
    fault: Fault | None = None
    """If taking the photo again could mend it: which end of its range is the fault."""
    levels: tuple[str, ...] = ()
    """A category's levels, where they are known in advance."""
    rough: bool = False
    """Whether it is wrong too often, or was checked on too few photos, to be taken at its word."""
    rough_levels: tuple[str, ...] = ()
    ends: tuple[str, str] = PLAIN_ENDS
    """What a sentence calls a number's low and high ends, as in "the sharpest quarter"."""
    level_titles: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What a sentence calls those of a category's levels whose own names would mean nothing to a reader."""


def number(
    name: str,
    unit: str,
    meaning: str,
    *,
    title: str = "",
    caveat: str = "",
    fault: Fault | None = None,
    ends: tuple[str, str] = PLAIN_ENDS,
) -> Attribute:
    return Attribute(name, "number", unit, meaning, title, caveat, fault, ends=ends)


def is_estimate(value: float) -> bool:
    """A regression can undershoot zero on a baby, and dropping those answers would flatter it.

    A negative whole number, though, is a code for "no answer".
    """
    return 0 <= value <= OLDEST or (-10 < value < 0 and not value.is_integer())
