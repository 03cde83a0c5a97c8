"""A study that was copied or moved along with its photos, labels and models uses the ones beside it."""

import os
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ageaudit.db import photos, sources, state, steps
from ageaudit.db.connection import Connection, transaction
from ageaudit.db.sources import Source
from ageaudit.engine.sources import tables
from ageaudit.engine.steps import registry

Move = Callable[[Path], Path]
FILES_SOUGHT = 200


def moved_with(path: Path, old: Path, new: Path) -> Path:
    """The path that lies to `new` as this one does to `old`, if there is anything there."""
    beside = Path(os.path.normpath(new / os.path.relpath(path, old)))
    return beside if os.path.exists(beside) else path  # noqa: PTH110  (Path.exists raises if we may not look)


def mover(db: Connection, study: Path) -> Move:
    """Gives each stored path as it is from where the study lies now."""
    new = study.resolve().parent
    old = state.home(db) or _former_home(db, new)

    def move(path: Path) -> Path:
        return moved_with(path, old, new)

    for source in sources.listed(db, "folder") if old != new else []:
        was_beside = source.folder.is_relative_to(old)
        came_along = move(source.folder) != source.folder
        if (was_beside or came_along) and not (came_along and _holds_photos(db, source, move(source.folder))):
            return lambda path: (
                path
            )  # Only the study's own file has moved, and its new neighbours are strangers.
    return move


def located_sources(db: Connection, study: Path) -> list[Source]:
    """The sources, with their paths as they are from where the study lies now."""
    move = mover(db, study)
    return [
        replace(source, path=move(source.path)) if source.path and tables.is_file(source) else source
        for source in sources.listed(db)
    ]


def follow(db: Connection, study: Path) -> None:
    """Store the paths as they are from where the study lies now."""
    home = study.resolve().parent
    if state.home(db) == home:
        return
    move = mover(db, study)
    with transaction(db):
        for source in located_sources(db, study):
            sources.save(db, source)
        for provider in steps.live_providers(db):
            spec = registry.with_moved_files(provider.spec, move)
            steps.save(db, provider.role, provider.name, spec, provider.fingerprint)
        state.set_home(db, home)


def _former_home(db: Connection, here: Path) -> Path:
    """Format 1 did not record it. It was the folder above the sources, if all are found again from here."""
    paths = [source.path for source in sources.listed(db) if source.path and tables.is_file(source)]
    above = Path(os.path.commonpath([path.parent for path in paths] or [here]))
    return above if all(moved_with(path, above, here) != path for path in paths) else here


def _holds_photos(db: Connection, source: Source, folder: Path) -> bool:
    for name, stamp in islice(photos.stamps(db, source.id).items(), FILES_SOUGHT):
        file = folder / name.removeprefix(source.prefix)
        if file.is_file() and file.stat().st_size == stamp.size:
            return True
    return False
