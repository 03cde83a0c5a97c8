"""What a stress factor is, and the decorator that declares one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ageaudit.engine.vision.factors.scene import Scene
    from ageaudit.engine.vision.raster import Array

    Change = Callable[[Scene, float], Array]

UP, DOWN, OUTWARDS = 1, -1, 0
"""Where a growing dose pushes an attribute. `OUTWARDS` is away from its middle, to either side."""


@dataclass(frozen=True)
class Factor:
    name: str
    unit: str
    meaning: str
    doses: tuple[float, ...]
    attributes: Mapping[str, int]
    """The measured attributes that it moves, the closest match first, each with its direction."""
    change: Change
    needs_landmarks: bool
    """If so, it is not tried on a face that is too small for them, or in profile."""

    def amount(self, dose: float) -> str:
        return f"{dose:g}{'' if self.unit.startswith('%') else ' '}{self.unit}".replace("1 stops", "1 stop")


def factor(
    unit: str,
    doses: Sequence[float],
    attributes: Mapping[str, int] | None = None,
    *,
    needs_landmarks: bool = False,
) -> Callable[[Change], Factor]:
    """Declare a factor, named after its function. The docstring's first line is shown as its meaning."""

    def declare(change: Change) -> Factor:
        name, meaning = change.__name__, (change.__doc__ or "").partition("\n")[0].removesuffix(".")
        return Factor(
            name, unit, meaning, tuple(map(float, doses)), attributes or {}, change, needs_landmarks
        )

    return declare
