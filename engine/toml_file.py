"""Reading a TOML file that a user wrote."""

import hashlib
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable

LARGEST_BYTES = 2**20


class TomlFile(NamedTuple):
    values: dict[str, Any]
    sha256: str


def read_toml(path: Path, what: str) -> TomlFile:
    """`what` names the file in errors, as in `criteria file`. None quotes its text, which may hold a key."""
    name = f"The {what} {printable(str(path))}"
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise AuditError(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > LARGEST_BYTES:
        raise AuditError(f"{name} is larger than 1 MB.", "Check that this is the right file.")
    try:
        return TomlFile(tomllib.loads(data.decode("utf-8-sig")), hashlib.sha256(data).hexdigest())
    except UnicodeDecodeError:
        raise AuditError(f"{name} is not UTF-8 text.", "Save it as plain text, in UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise AuditError(
            f"{name} is not valid TOML: {printable(str(error))}.",
            'Text goes in straight quotes, as in name = "text", and numbers take a point, as in 0.05.',
        ) from None
