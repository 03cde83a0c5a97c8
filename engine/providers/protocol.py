"""What a provider is: something that is shown a picture and gives an answer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from ageaudit.engine.attributes import Value

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright, full-size picture."""

Outcome = Literal["ok", "no_face", "many_faces", "failed"]


@dataclass(frozen=True)
class Answer:
    """One provider's reply about one picture. An `ok` answer may hold attributes and no age."""

    outcome: Outcome
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    attributes: dict[str, Value] = field(default_factory=dict)
    """Named without the provider's prefix: `smile`, which analyses show as `aws.smile`."""
    reason: str | None = None
    passing: bool = False
    """The failure may not happen again, so the next job asks again."""
    raw: str | None = None
    """The service's response body."""
    request: dict[str, Value] | None = None
    """How the service was asked: region or endpoint, options, and any new encoding. Never a key."""


class Provider(Protocol):
    def ask(self, picture: Picture, box: Box | None) -> Answer:
        """Estimate the age. Raise `JobStopped` for a fault that every other photo would meet too."""
        ...


def has_rival(widths: Iterable[float]) -> bool:
    """Whether a second face is at least half as wide as the largest, which makes the label ambiguous."""
    ranked = sorted(widths, reverse=True)
    return len(ranked) > 1 and ranked[1] >= ranked[0] / 2
