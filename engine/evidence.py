"""A photo folder is evidence, so nothing is ever written there."""

from collections.abc import Iterable
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable


def refuse_inside(path: Path, folders: Iterable[Path]) -> None:
    for folder in folders:
        if path.resolve().is_relative_to(folder.resolve()):
            raise AuditError(
                f"{printable(path)} is inside the photo folder {printable(folder)}, which is only ever read.",
                "Name a place outside it.",
            )
