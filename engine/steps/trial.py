"""The outcome of trying a provider on one photo."""

from dataclasses import dataclass

from ageaudit.engine.attributes import Value


@dataclass(frozen=True)
class Trial:
    """What a provider made of one photo. What it did not give is None."""

    provider: str
    outcome: str
    """`ok`, `no_face`, `many_faces` or `failed`."""
    reason: str | None
    estimate: float | None
    low: float | None
    high: float | None
    score: float | None
    decision: bool | None
    over: float | None
    seconds: float | None
    attributes: dict[str, Value]
    request: dict[str, Value] | None
    """Where a remote provider was asked, and how the photo was encoded."""
    reply: str | None
    """A remote provider's response body, with any key hidden."""
    advice: str | None
    """What to do about a failure that would stop a job."""
