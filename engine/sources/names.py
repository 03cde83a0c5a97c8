"""Which of a study's photos a path means, whether typed by a user or listed in an import."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ageaudit.db import cases, photos, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.ingest.paths import match_paths, tidy
from ageaudit.engine.paths import is_readable_file, sha256_of
from ageaudit.engine.text import printable


@dataclass
class Names:
    """The names by which a study's photos and rows are known."""

    folders: dict[int, Source] = field(default_factory=dict)
    current: dict[str, str] = field(default_factory=dict)
    """Each name that a photo has or had, and its name now."""
    folder_ids: dict[str, int] = field(default_factory=dict)
    images: dict[str, int] = field(default_factory=dict)

    def add(self, names: Iterable[str]) -> None:
        """Add the names of rows that have no file."""
        for name in names:
            self.current.setdefault(name, name)

    def match(self, given: Sequence[str], *, by_stem: bool = False) -> list[str | None]:
        """The study's name for each path, or None where there is none or it would be a guess."""
        exact = [self.current.get(name) for name in given]
        if all(exact) or not self.current:
            return exact
        # The photos are tried alone first. A row with no file, such as `x/9.jpg`, would make `x` look like
        # one of the study's own folders, from which `x/1.jpg` is simply absent.
        of_photos = {name: now for name, now in self.current.items() if name in self.folder_ids}
        matches = exact
        for names in [of_photos, self.current] if 0 < len(of_photos) < len(self.current) else [self.current]:
            spellings = self._spellings(given, names)
            found = match_paths(given, list(spellings), by_stem=by_stem)
            matches = [name or (path and spellings[path]) for name, path in zip(matches, found, strict=True)]
        return matches

    def path_of(self, name: str) -> Path | None:
        folder = self.folders.get(self.folder_ids.get(name, 0))
        return folder.folder / name.removeprefix(folder.prefix) if folder else None

    def _spellings(self, given: Sequence[str], names: dict[str, str]) -> dict[str, str]:
        """Each photo's path, which starts with its folder if there are several or if the given ones do."""
        paths = [source.folder for source in self.folders.values()]
        if len(paths) == 1 and any(f"/{printable(paths[0].name)}/" in f"/{name}" for name in given):
            paths.append(paths[0].parent)
        if len(paths) < 2:
            return names
        top = Path(os.path.commonpath(paths))
        starts = {
            source.id: (f"{printable(source.folder.relative_to(top))}/".removeprefix("./"), source.prefix)
            for source in self.folders.values()
        }
        spellings = {}
        for name, now in names.items():
            start, prefix = starts.get(self.folder_ids.get(name, 0), ("", ""))
            spellings[start + name.removeprefix(prefix)] = now
        return spellings


def photo_names(db: Connection) -> Names:
    names = Names({source.id: source for source in sources.listed(db, "folder")})
    for name, now, folder_id, image_id in photos.names(db):
        names.current[name], names.folder_ids[name] = now, folder_id
        if image_id is not None:
            names.images[name] = image_id
    return names


def all_names(db: Connection) -> Names:
    names = photo_names(db)
    names.add(cases.files_without_photo(db))
    return names


def identify(db: Connection, given: str) -> str:
    """A path that leads to a file means that file's image, whatever it is called in the study."""
    if cases.has_file(db, tidy(given)):
        return _unless_renumbered(db, tidy(given))
    if is_readable_file(given):
        if holders := photos.holding(db, sha256_of(Path(given))):
            return str(holders[0]["file"])
        folders = sources.listed(db, "folder")
        if folders and not any(Path(given).resolve().is_relative_to(source.folder) for source in folders):
            raise AuditError(f"{printable(given)} is not one of the study's photos.")
    names = all_names(db)
    [match] = names.match([given])
    if match is None:
        if ending := [name for name in names.current if name.endswith(f"/{tidy(given)}")]:
            raise AuditError(f"{len(ending):,} photos have that name.", f"Give its folder too: {ending[0]}.")
        raise unknown("photo", given, sorted(names.current)[:2000])
    return _unless_renumbered(db, match)


def _unless_renumbered(db: Connection, name: str) -> str:
    """A name is ambiguous if, since the last run, its file has come to hold another of the study's photos."""
    path = photos.path_of(db, name)
    holders = (
        [row["file"] for row in photos.holding(db, sha256_of(path))]
        if path and is_readable_file(path)
        else []
    )
    if holders and name not in holders:
        raise AuditError(
            f"The file {name} now holds the photo that the study knows as {holders[0]}.",
            "Bring the names up to date with `ageaudit run`, and then try again.",
        )
    return name
