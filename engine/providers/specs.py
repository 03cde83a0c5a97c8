"""Naming a provider: `[NAME=]aws`, `azure`, `local`, `py:FILE.py:FUNCTION` or `py:MODULE:FUNCTION`."""

import re
from dataclasses import dataclass

from ageaudit.engine.attributes import Attribute
from ageaudit.engine.errors import AuditError
from ageaudit.engine.providers import local, python
from ageaudit.engine.providers.cloud.services import SERVICES, Service
from ageaudit.engine.providers.protocol import Provider
from ageaudit.engine.text import printable

_RESERVED = ("face", "image", "skin", "label", "ingest", "measure")


@dataclass(frozen=True)
class Spec:
    name: str
    text: str

    @property
    def service(self) -> Service | None:
        return SERVICES.get(self.text)

    @property
    def is_users_code(self) -> bool:
        return self.text.startswith("py:")

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        if self.service:
            return self.service.attributes
        return () if self.is_users_code else local.ATTRIBUTES

    def fingerprint(self) -> dict[str, str]:
        """What is known to change its answers. This imports a user's code, so only workers call it then."""
        if self.service:
            return {"service": self.text, **self.service.settings}
        return python.Function(self.text).fingerprint if self.is_users_code else local.fingerprint()

    def load(self) -> Provider:
        """The provider, for one that runs in a worker."""
        return python.Function(self.text) if self.is_users_code else local.AgeAndGender()


def parse(given: str) -> Spec:
    name, text = split_name(given)
    if text.startswith("py:"):
        text, default = python.resolve(text)
    elif text.lower() in (*SERVICES, "local"):
        default = text = text.lower()
    else:
        raise AuditError(
            f"There is no provider `{printable(text)}`.",
            f"Did you mean py:{printable(text)}?"
            if ":" in text
            else f"Use {', '.join(SERVICES)}, local, py:FILE.py:FUNCTION or py:MODULE:FUNCTION.",
        )
    return Spec(valid_name(name or default), text)


def split_name(given: str) -> tuple[str | None, str]:
    """Take apart `NAME=REST`, where the name is optional."""
    named = re.fullmatch(r"([^=:]+)=(.+)", given.strip(), re.DOTALL)
    return (named[1].strip(), named[2].strip()) if named else (None, given.strip())


def valid_name(name: str) -> str:
    """A provider's name starts its attributes' names, so it must not pass for another source or version."""
    if name.partition(".")[0] in _RESERVED or re.search(r"@\d+$", name):
        raise AuditError(
            f"A provider cannot be called `{printable(name)}`.", "Put another name in front, as in NAME=..."
        )
    return printable(name)
