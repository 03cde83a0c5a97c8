"""Which of a study's photos a path means, whether typed by a user or listed in an import."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ageaudit.db import files, sources
from ageaudit.db.connection import Connection
from ageaudit.engine.analysis.columns import unknown
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.paths import match_paths, tidy
from ageaudit.engine.text import printable


@dataclass(frozen=True)
class Names:
    current: set[str] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each path by which a photo may be known, and its name in the study."""

    def match(self, given: Sequence[str], *, by_stem: bool = False) -> list[str | None]:
        found = match_paths(given, list(self.spellings), by_stem=by_stem)
        return [
            name if name in self.current else path and self.spellings[path]
            for name, path in zip(given, found, strict=True)
        ]


def names_in(db: Connection) -> Names:
    """Where there are several folders, a path starts with the one that it is in."""
    folders = sources.listed(db, "folder")
    top = Path(os.path.commonpath([folder.path for folder in folders] or [Path("/")]))
    starts: dict[int | None, tuple[str, int]] = {
        folder.id: (f"{printable(folder.path.relative_to(top))}/".removeprefix("./"), len(folder.prefix))
        for folder in folders
    }
    current, spellings = set(), {}
    for path, file, source_id in files.names(db):  # Former names come first, so a current one replaces them.
        start, skip = starts.get(source_id, ("", 0))
        spellings[start + path[skip:]] = file
        current.add(file)
    return Names(current, spellings)


def identify(db: Connection, given: str) -> str:
    """A path that leads to a file means that file's image, whatever it is called in the study."""
    if files.has(db, tidy(given)):
        return tidy(given)
    if os.path.isfile(given) and os.access(given, os.R_OK):  # noqa: PTH113  (Path.is_file raises on a long name)
        with Path(given).open("rb") as file:
            if holders := files.holding(db, hashlib.file_digest(file, "sha256").hexdigest()):
                return str(holders[0]["file"])
        folders = sources.listed(db, "folder")
        if folders and not any(Path(given).resolve().is_relative_to(folder.path) for folder in folders):
            raise AuditError(f"{printable(given)} is not one of the study's photos.")
    names = names_in(db)
    [match] = names.match([given])
    if match is None:
        if ending := [path for path in names.spellings if path.endswith(f"/{tidy(given)}")]:
            raise AuditError(f"{len(ending):,} photos have that name.", f"Give its folder too: {ending[0]}.")
        raise unknown("photo", given, sorted(names.current)[:2000])
    return match
