"""A study that was copied or moved along with its photos, labels and models uses the ones beside it."""

import filecmp
import os
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from ageaudit.db import photos, sources, state, steps
from ageaudit.db.connection import Connection, transaction
from ageaudit.db.sources import Source
from ageaudit.engine.paths import is_readable_file, sha256_of
from ageaudit.engine.sources import tables
from ageaudit.engine.steps import registry
from ageaudit.engine.steps.providers.python import source_file

Move = Callable[[Path], Path]
FILES_SOUGHT = 200
ROWS_COMPARED = 200


def moved_with(path: Path, old: Path, new: Path) -> Path:
    """The same relative path, taken from `new` in place of `old`. If nothing is there, the path itself."""
    beside = Path(os.path.normpath(new / os.path.relpath(path, old)))
    return beside if os.path.exists(beside) else path  # noqa: PTH110  (Path.exists raises if we may not look)


def mover(db: Connection, study: Path) -> Move:
    """A function from each stored path to where that file is, now that the study lies here.

    If only the study's own file has moved, files of the same name beside it are unrelated, and are not used.
    The photos show whether that is so. In a study without photos, each table is compared with its original.
    """
    new = study.resolve().parent
    old = state.home(db) or _former_home(db, study.resolve())
    if old == new:
        return _unmoved
    folders = sources.listed(db, "folder")
    if any(_was_left_behind(db, folder, old, new) for folder in folders):
        return _unmoved
    left_behind = set() if folders else _tables_left_behind(db, old, new)
    return lambda path: path if path in left_behind else moved_with(path, old, new)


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


def _unmoved(path: Path) -> Path:
    return path


def _former_home(db: Connection, study: Path) -> Path:
    """The folder in which a format 1 study was made. That format did not record it, so it is inferred."""
    here = study.parent
    folders = [source.folder for source in sources.listed(db, "folder")]
    # Imported tables are often kept elsewhere or thrown away, so they count only where there are no photos.
    used = sources.listed(db, "folder", "labels") if folders else sources.listed(db)
    inputs = [source.path for source in used if source.path and tables.is_file(source)]
    models = [file for provider in steps.live_providers(db) if (file := source_file(provider.spec))]

    # A copy leaves the original study behind. A study that still lies above its own files is no copy.
    above = {folder for path in inputs + models for folder in path.parents}
    if here not in above:
        for folder in sorted(above, reverse=True):  # A folder comes before those above it.
            if is_readable_file(folder / study.name) and _were_copied(inputs + models, folder, here):
                return folder
        if folders and (former := _home_in_original_project(study, folders[0], inputs)):
            return former
    if any(folder.is_relative_to(here) and os.path.isdir(folder) for folder in folders):  # noqa: PTH112
        return here
    # The original study may be gone, or have another name.
    if folders:
        likely = list(folders[0].parents)
    else:
        likely = [Path(os.path.commonpath([path.parent for path in inputs] or [here]))]
    return next((folder for folder in likely if _were_copied(inputs, folder, here)), here)


def _were_copied(paths: list[Path], old: Path, new: Path) -> bool:
    """Whether each of the paths that lie under `old` is also found under `new`."""
    return all(moved_with(path, old, new) != path for path in paths if path.is_relative_to(old))


def _home_in_original_project(study: Path, photo_folder: Path, inputs: list[Path]) -> Path | None:
    """The former home of a study that lies in a subfolder of its project, with its photos in `../photos`.

    A copy of the photos nearby is not enough, since the study may have been made here from the others. So the
    original project must have a study in the same subfolder, or its photos must be gone.
    """
    for old_project, new_project in product(photo_folder.parents, study.parent.parents):
        former = old_project / study.parent.relative_to(new_project)
        if _were_copied(inputs, old_project, new_project) and (
            any(former.glob(f"*{study.suffix}")) or not os.path.isdir(photo_folder)  # noqa: PTH112
        ):
            return former
    return None


def _was_left_behind(db: Connection, source: Source, old: Path, new: Path) -> bool:
    """Whether a photo folder should have come along with the study, and did not."""
    counterpart = moved_with(source.folder, old, new)
    if counterpart == source.folder:
        return source.folder.is_relative_to(old)  # One that lay elsewhere is shared by both places.
    return not _holds_photos(db, source, counterpart)


def _holds_photos(db: Connection, source: Source, folder: Path) -> bool:
    for name, stamp in islice(photos.stamps(db, source.id).items(), FILES_SOUGHT):
        file = folder / name.removeprefix(source.prefix)
        if file.is_file() and file.stat().st_size == stamp.size:
            return True
    return False


def _tables_left_behind(db: Connection, old: Path, new: Path) -> set[Path]:
    """The tables that are still in their place, and have only a namesake beside the study."""
    left_behind = set()
    for source in sources.listed(db):
        if source.path and tables.is_file(source) and os.access(source.path, os.R_OK):
            counterpart = moved_with(source.path, old, new)
            if counterpart != source.path and not _is_copy(counterpart, source.path, source.sha256):
                left_behind.add(source.path)
    return left_behind


def _is_copy(other: Path, original: Path, sha256: str | None) -> bool:
    """Whether a table, or a folder of saved responses, is a copy. It may have been corrected since."""
    if original.is_dir():
        names = [path.relative_to(original) for path in islice(original.rglob("*"), FILES_SOUGHT)]
        same, _, _ = filecmp.cmpfiles(original, other, names, shallow=False)
        return bool(same)
    if not is_readable_file(other):
        return False
    rows = _first_rows(original)
    if 2 * len(rows & _first_rows(other)) > len(rows):
        return True
    return sha256_of(other) == (sha256 or sha256_of(original))


def _first_rows(table: Path) -> set[bytes]:
    """Without the header, which unrelated tables may share too."""
    with table.open("rb") as lines:
        return {line.strip() for line in islice(lines, 1, ROWS_COMPARED + 1)}
