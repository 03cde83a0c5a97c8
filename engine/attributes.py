"""What an attribute is: a fact about a photo, named by its source."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "flag", "category"]
Value = float | bool | str

OLDEST = 120
"""The highest age that a label or an estimate may give, and the upper end of an open range such as "70+"."""


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    unit: str
    meaning: str
