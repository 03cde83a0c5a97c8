"""The errors that callers of the API are expected to handle."""

from collections.abc import Iterable
from difflib import get_close_matches

from ageaudit.db.errors import AuditError
from ageaudit.engine.text import first_few, printable

__all__ = ["AuditError", "ConsentNeeded", "JobStopped", "choose_from", "unknown"]


class JobStopped(AuditError):
    """A job ended early. What it finished is stored, and running it again resumes."""

    exit_code = 3


class ConsentNeeded(AuditError):
    """Photos would leave the machine, and the user has not agreed to that."""


def unknown(noun: str, name: str, choices: Iterable[str]) -> AuditError:
    """The error for a name that is not among the choices, pointing to the nearest ones."""
    choices = list(choices)
    holding = [choice for choice in choices if name and name.casefold() in choice.casefold()]
    near = holding[:3] or get_close_matches(name, choices)
    hint = f"Did you mean {' or '.join(map(printable, near))}?" if near else choose_from(choices)
    return AuditError(f"There is no {noun} '{printable(name)}'.", hint)


def choose_from(choices: list[str], most: int = 12) -> str:
    if not choices:
        return "There are none to choose from."
    return f"Choose from {first_few(choices, most)}."
