"""What one step found about one face. Workers make these, so this file opens no study."""

from dataclasses import dataclass, field
from typing import Literal

Value = float | bool | str
Box = tuple[int, int, int, int]
Outcome = Literal["ok", "no_face", "many_faces", "failed"]

DETECT = "detect"
"""The measuring step that finds the face, and whose outcome stands for measuring as a whole."""


@dataclass(frozen=True)
class Result:
    """A measure's values, or a provider's answer. An `ok` answer may hold attributes and nothing else."""

    outcome: Outcome
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    attributes: dict[str, Value] = field(default_factory=dict)
    """A provider names them without its prefix: `smile`, which analyses show as `aws.smile`."""
    missing: dict[str, str] = field(default_factory=dict)
    """The reason for each declared attribute that could not be measured."""
    reason: str | None = None
    retry: bool = False
    """The failure may not happen again, so the next job tries again."""
    box: Box | None = None
    """The face's box, as the step found it or was given it."""
    faces: tuple[tuple[Box, float], ...] | None = None
    """From the detector: the box and score of every face in the image, largest first."""
    data: bytes | None = None
    """Whatever else the steps that need this one are to be given."""
    raw: str | None = None
    """A service's response body."""
    request: dict[str, Value] | None = None
    """How the service was asked: region or endpoint, options, and any new encoding. Never a key."""
    score: float | None = None
    """In place of an estimate: higher means older."""
    decision: bool | None = None
    """In place of an estimate: whether the person is old enough."""
    over: float | None = None
    """The age that the score or the decision is about."""
    seconds: float | None = field(default=None, compare=False)
    """How long a live provider took to answer."""


def box_text(box: Box | None) -> str | None:
    """A box as it is stored: `left,top,right,bottom`."""
    return None if box is None else ",".join(map(str, box))


def parse_box(text: str | None) -> Box | None:
    if not text:
        return None
    left, top, right, bottom = map(int, text.split(","))
    return left, top, right, bottom
