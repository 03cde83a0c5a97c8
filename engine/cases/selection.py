"""Which providers and cases a request is about."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from ageaudit.engine.errors import AuditError


class Selection(TypedDict, total=False):
    ages: str | int | None
    """Such as `1-18`, `7`, `18+` or `1-5,17`."""
    where: str | Sequence[str]
    """Conditions such as `face.blur > 0.5`, all of which must hold."""


class Scope(Selection, total=False):
    provider: str | Sequence[str] | None
    """By default, every current provider that has given an age."""


def as_list(given: str | Iterable[str] | None) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if given is not None and not all(isinstance(text, str) for text in texts):
        raise AuditError(
            f"{given!r} is not text.", "Give what the command takes, such as 'py:model.py:predict'."
        )
    return [text for text in texts if text is not None]


def ages_of(selection: Selection) -> str | None:
    ages = selection.get("ages")
    return None if ages is None else str(ages)
