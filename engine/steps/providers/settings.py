"""The settings that may end a spec, as in `hf:owner/model,gpu,batch=32`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.step import OwnProcess, Placement
from ageaudit.engine.text import printable

LARGEST_BATCH = 1024
_USAGE = {"own_process": "own_process", "batch": "batch=N", "gpu": "gpu", "margin": "margin=SHARE"}


@dataclass(frozen=True)
class Settings:
    own_process: bool = False
    batch: int | None = None
    gpu: bool = False
    margin: float | None = None

    @property
    def placement(self) -> Placement:
        if self.own_process or self.batch or self.gpu:
            return OwnProcess(self.batch or 1)
        return Placement()

    def __str__(self) -> str:
        """As they end a spec, each after a comma."""
        given = {
            name: value for name, value in vars(self).items() if value is not None and value is not False
        }
        return "".join(f",{name}" if value is True else f",{name}={value}" for name, value in given.items())


def split_settings(text: str, allowed: Sequence[str]) -> tuple[str, Settings]:
    """Take the allowed settings off the end. Any other comma stays, since a path may hold one."""
    found: dict[str, Any] = {}
    while "," in text:
        rest, _, last = text.rpartition(",")
        name, _, value = (part.strip() for part in last.partition("="))
        if name not in allowed:
            break
        if name in found:
            raise AuditError(f"The setting `{name}` is given twice.", "Keep one.")
        found[name] = _read(name, value)
        text = rest.rstrip()
    return text, Settings(**found)


def refuse_other_settings(text: str, allowed: Sequence[str]) -> None:
    """For a name that can hold no comma of its own, once the allowed settings are off it."""
    if "," in text:
        raise AuditError(
            f"This provider has no setting `{printable(text.rpartition(',')[2].strip())}`.",
            f"It takes {', '.join(_USAGE[name] for name in allowed)}.",
        )


def batch_size(given: object) -> int:
    if not (str(given).isdecimal() and 1 <= int(str(given)) <= LARGEST_BATCH):
        raise AuditError(
            f"A batch cannot be of `{printable(given)}` photos.",
            f"Give a whole number from 1 to {LARGEST_BATCH}, as in batch=16.",
        )
    return int(str(given))


def _read(name: str, value: str) -> float | bool:
    if name == "batch":
        return batch_size(value)
    if name == "margin":
        if not value.replace(".", "", 1).isdecimal():
            raise AuditError(
                f"The margin cannot be `{printable(value)}`.",
                "Give a share of the face's width, as in margin=0.4.",
            )
        return float(value)
    if value:
        raise AuditError(f"The setting `{name}` takes no value.", f"Write just `{name}`, or leave it out.")
    return True
