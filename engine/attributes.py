"""What an attribute is: a fact about a photo, named by its source."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "flag", "category"]
Value = float | bool | str


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    unit: str
    meaning: str
