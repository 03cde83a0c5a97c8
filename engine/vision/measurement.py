"""What measuring one picture gives."""

from dataclasses import dataclass
from typing import Literal

from ageaudit.engine.attributes import Value
from ageaudit.engine.vision.boxes import Box

Outcome = Literal["ok", "no_face", "many_faces"]


@dataclass(frozen=True)
class Measurement:
    """Every attribute in the catalogue is in either `values` or `missing`, which gives the reason."""

    outcome: Outcome
    reason: str | None
    box: Box | None
    """The largest face, also when there are many."""
    values: dict[str, Value]
    missing: dict[str, str]
