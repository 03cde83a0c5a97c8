"""Paths that users give."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable


def absolute(path: str | Path) -> Path:
    """With `~` and the folders' links resolved. The last part stays, since its name and suffix matter."""
    given = Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib raises on an unknown user)
    return given.parent.resolve() / given.name


def refuse_inside(path: Path, folders: Iterable[Path]) -> None:
    """A photo folder is evidence, so nothing is ever written there."""
    for folder in folders:
        if path.resolve().is_relative_to(folder.resolve()):
            raise AuditError(
                f"{printable(path)} is inside the photo folder {printable(folder)}, which is only ever read.",
                "Name a place outside it.",
            )


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_readable_file(path: str | Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113  (pathlib raises on a long name)
