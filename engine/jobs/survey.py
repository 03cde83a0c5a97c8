"""Reading the folders that a job covers, and their labels, before anything is stored."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ageaudit.db import files, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.folder import Found, scan
from ageaudit.engine.ingest.labels import Labels, label_folder
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import match_paths
from ageaudit.engine.jobs.sighting import look
from ageaudit.engine.text import printable

MOST_OF_A_FOLDER = 0.9
_COLUMN_OPTIONS = ("file_column", "age_column", "subject_column", "categories")
_OTHERWISE = "Use --add to audit them together, or --db to start another study."


@dataclass(frozen=True)
class Folder:
    source: Source
    found: list[Found]
    labels: Labels | None


def survey(
    db: Connection | None, folder: Path | None, table: Path | None, options: LabelOptions, *, add: bool
) -> list[Folder]:
    known = sources.listed(db, "folder") if db else []
    if folder is None and not known:
        raise AuditError("The study has no photo folder yet.", "Name one: `ageaudit run PHOTOS`.")
    if folder is None and len(known) > 1 and (table or options != LabelOptions()):
        raise AuditError("The study has several folders.", "Name the one that these labels are for.")
    folders = []
    for path in [folder] if folder else [source.path for source in known]:
        if not folder and not path.exists():
            raise AuditError(
                f"The folder {printable(path)} is gone.", "Name its new place: `ageaudit run PHOTOS`."
            )
        found = scan(path)
        if not found:
            raise AuditError(f"There are no photos in {printable(path)}.", "Give the folder that holds them.")
        source = db and _recognised(db, known, path, found, add=add)
        source = source or Source("folder", path, _prefix(path, known), None, {})
        folders.append(
            _labelled(source, found, table, options, imports=bool(db and sources.listed(db, "import")))
        )
    return folders


def imported_among(imported: list[str], source: Source, found: list[Found]) -> list[str | None]:
    """The file that each imported row means. Rows may start with the folder's own name."""
    start = f"{printable(source.path.name)}/"
    matches = match_paths(imported, [start + entry.file for entry in found])
    if any(matches) or source.prefix:
        return [match and match.removeprefix(start) for match in matches]
    return match_paths(imported, [entry.file for entry in found])


def _recognised(
    db: Connection, known: list[Source], folder: Path, found: list[Found], *, add: bool
) -> Source | None:
    """The study's own folder, if this is it, where it was or in a new place. A stranger is refused."""
    same = next((source for source in known if source.path == folder), None)
    if same:
        stamps = files.stamps(db, same.id)
        if add or any(stamps.get(same.prefix + one.file) == (one.size, one.mtime_ns) for one in found):
            return same
    if not files.any_hashed(db):
        imported = files.fileless(db)
        source = replace(known[0], path=folder) if known else Source("folder", folder, "", None, {})
        if add or not imported or any(imported_among(imported, source, found)):
            return source
    else:
        # An added folder may share photos with one that is still there, and is another folder all the same.
        candidates = {one.id: one for one in ([same] if same else known) if not (add and one.path.exists())}
        for entry in found if candidates else []:
            for _, source_id in files.holding(db, look(folder, "", entry).sha256):
                if source_id in candidates:
                    return same or _moved(db, candidates[source_id], folder, found)
        if add:
            return None
    raise AuditError(f"{printable(folder)} shares no photo with this study.", _OTHERWISE)


def _moved(db: Connection, source: Source, folder: Path, found: list[Found]) -> Source:
    if source.path.exists():
        # Sizes tell a copy from a subfolder or an overlapping set, without hashing either.
        before = Counter(size for size, seen in files.stamps(db, source.id).values() if seen)
        shared = (before & Counter(entry.size for entry in found)).total()
        if shared < MOST_OF_A_FOLDER * before.total():
            raise AuditError(
                f"{printable(folder)} holds only about {shared:,} of the {before.total():,} photos in the "
                f"study's folder, {printable(source.path)}.",
                _OTHERWISE,
            )
    table = source.label_table
    if table and table.is_absolute():  # A table that was copied along with the folder is the one meant.
        beside = Path(os.path.normpath(folder / os.path.relpath(table, source.path)))
        table = beside if beside.is_file() else table
    return replace(source, path=folder, label_table=table)


def _prefix(folder: Path, known: list[Source]) -> str:
    """Two folders may each hold a `1.jpg`, so an added folder's photos are named after it."""
    if not known:
        return ""
    taken = {source.prefix for source in known}
    name = printable(folder.name)
    choices = [f"{name}:", *(f"{name}-{number}:" for number in range(2, len(known) + 2))]
    return next(prefix for prefix in choices if prefix not in taken)


def _relabelled(source: Source, table: Path | None, options: LabelOptions) -> Source:
    """What the user names replaces what the study remembers, and an empty name forgets it."""
    if table and table.is_relative_to(source.path):
        table = table.relative_to(source.path)
    kept = source.options
    if options.layout or options.pattern:
        kept = {}
    elif table in (None, source.label_table):
        table = source.label_table
    else:
        # A corrected table has the same columns, though it may be saved another way.
        kept = {name: value for name, value in kept.items() if name in _COLUMN_OPTIONS}
    given = {name: value for name, value in asdict(options).items() if value not in (None, ())}
    chosen = {name: value for name, value in (kept | given).items() if any(value)}
    return replace(source, label_table=table, options=chosen)


def _labelled(
    source: Source, found: list[Found], table: Path | None, given: LabelOptions, *, imports: bool
) -> Folder:
    source = _relabelled(source, table, given)
    options = LabelOptions(**{**source.options, "categories": tuple(source.options.get("categories", ()))})
    table = source.label_table and source.path / source.label_table
    try:
        labels = label_folder(source.path, [one.file for one in found if not one.problem], table, options)
    except AuditError as error:
        remembered = [name for name in _COLUMN_OPTIONS if getattr(options, name) and not getattr(given, name)]
        flags = ["--" + name.replace("categories", "category").replace("_", "-") for name in remembered]
        hint = f" The study remembers {' and '.join(flags)}; an empty value, '', forgets it." * bool(flags)
        raise AuditError(error.message, error.hint + hint) from None
    if labels is None and not imports:
        raise AuditError(
            f"No ages were found for the photos in {printable(source.path)}.",
            "Give a table with --labels, or say how the paths hold them with --layout or --pattern.",
        )
    return Folder(source, found, labels)
