"""Reading the folders that a job covers, and their labels, before anything is stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ageaudit.db import cases, photos, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.folder import Found, scan
from ageaudit.engine.ingest.labels import TableInput, label_folder
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.sources import tables
from ageaudit.engine.sources.hashing import hash_file
from ageaudit.engine.sources.names import Names
from ageaudit.engine.sources.relocation import moved_with
from ageaudit.engine.sources.tables import Table
from ageaudit.engine.text import printable

MOST_OF_A_FOLDER = 0.9
_COLUMN_OPTIONS = ("file_column", "age_column", "subject_column", "box_columns", "categories")
_OTHERWISE = "Use --add to audit them together, or --db to start another study."
_UNAIDED = {"unaided": True}
"""The options of a label table that nobody named, and that is looked for afresh by each job."""


@dataclass(frozen=True, eq=False)
class Folder:
    source: Source
    found: list[Found]
    tables: list[Table]
    kept: list[Source]
    """Labels that came as data frames, which cannot be read again and stay as they were stored."""
    notes: list[str]


def survey(
    db: Connection | None,
    folder: Path | None,
    labels: Sequence[TableInput],
    options: LabelOptions,
    *,
    add: bool,
    needs_ages: bool,
) -> list[Folder]:
    """Read the named folder or, with none, each of the study's."""
    known = sources.listed(db) if db else []
    folders = [source for source in known if source.kind == "folder"]
    if folder is None and not folders:
        raise AuditError("The study has no photo folder yet.", "Name one: `ageaudit run PHOTOS`.")
    if folder is None and len(folders) > 1 and (labels or options != LabelOptions()):
        raise AuditError("The study has several folders.", "Name the one that these labels are for.")
    imports = any(source.kind != "folder" and source.folder_id is None for source in known)

    surveyed = []
    for path in [folder] if folder else [source.folder for source in folders]:
        if not folder and not path.exists():
            raise AuditError(
                f"The folder {printable(path)} is gone.", "Name its new place: `ageaudit run PHOTOS`."
            )
        found = scan(path)
        if not found:
            raise AuditError(f"There are no photos in {printable(path)}.", "Give the folder that holds them.")
        before = db and _recognised(db, folders, path, found, add=add)
        before = before or Source(kind="folder", path=path, prefix=_prefix(path, folders))
        remembered = [
            replace(one, path=moved_with(one.path, before.folder, path)) if tables.is_file(one) else one
            for one in known
            if one.folder_id == before.id and one.path and one.options != _UNAIDED
        ]
        read = _labelled(replace(before, path=path), found, labels, options, remembered)
        if not (read.tables or read.kept or imports) and needs_ages:
            raise AuditError(
                f"No ages were found for the photos in {printable(path)}.",
                "Give a table with --labels, or say how the paths hold them with --layout or --pattern. "
                "To measure photos that have no ages, add --unlabelled.",
            )
        surveyed.append(read)
    return surveyed


def _recognised(
    db: Connection, known: list[Source], folder: Path, found: list[Found], *, add: bool
) -> Source | None:
    """The study's own folder as it was stored, if this is it, where it was or in a new place.

    None is a new folder that may join the study. One that shares no photo with it is refused.
    """
    same = next((source for source in known if source.path == folder), None)
    if same:
        stamps = {name: stamp[:2] for name, stamp in photos.stamps(db, same.id).items()}
        if add or any(stamps.get(same.prefix + one.file) == (one.size, one.mtime_ns) for one in found):
            return same
    if not photos.any_hashed(db):
        if add or _fits_imported_rows(db, folder, found):
            return known[0] if known else None
    else:
        # An added folder may share photos with one that is still there, and is another folder all the same.
        candidates = {one.id: one for one in ([same] if same else known) if not (add and one.folder.exists())}
        unknown_folder = Source(kind="folder", path=folder)
        for entry in found if candidates else []:
            for _, source_id in photos.holding(db, hash_file(unknown_folder, entry).sha256):
                if source_id in candidates:
                    return same or _unless_only_part(db, candidates[source_id], folder, found)
        if add:
            return None
    raise AuditError(f"{printable(folder)} shares no photo with this study.", _OTHERWISE)


def _fits_imported_rows(db: Connection, folder: Path, found: list[Found]) -> bool:
    rows = cases.files_without_photo(db)
    files = [entry.file for entry in found]
    names = Names({1: Source(id=1, kind="folder", path=folder)}, folder_ids=dict.fromkeys(files, 1))
    names.add(files)
    return not rows or any(names.match(rows))


def _unless_only_part(db: Connection, source: Source, folder: Path, found: list[Found]) -> Source:
    if source.folder.exists():
        # Sizes tell a copy from a subfolder or an overlapping set, without hashing either.
        before = Counter(stamp.size for stamp in photos.stamps(db, source.id).values() if stamp.mtime_ns)
        shared = (before & Counter(entry.size for entry in found)).total()
        if shared < MOST_OF_A_FOLDER * before.total():
            raise AuditError(
                f"{printable(folder)} holds only about {shared:,} of the {before.total():,} photos in the "
                f"study's folder, {printable(source.folder)}.",
                _OTHERWISE,
            )
    return source


def _prefix(folder: Path, known: list[Source]) -> str:
    """Two folders may each hold a `1.jpg`, so an added folder's photos are named after it."""
    if not known:
        return ""
    taken = {source.prefix for source in known}
    name = printable(folder.name)
    choices = [f"{name}:", *(f"{name}-{number}:" for number in range(2, len(known) + 2))]
    return next(prefix for prefix in choices if prefix not in taken)


def _labelled(
    source: Source,
    found: list[Found],
    named: Sequence[TableInput],
    given: LabelOptions,
    remembered: list[Source],
) -> Folder:
    """What the user names replaces what the study remembers, and an empty name forgets it."""
    remembered_files = [one.path for one in remembered if one.path and tables.is_file(one)]
    earlier = source.options
    if given.layout or given.pattern:
        earlier, remembered, remembered_files = {}, [], []
    elif named and (
        not remembered_files or [one for one in named if isinstance(one, Path)] != remembered_files
    ):
        # A corrected table has the same columns, though it may be saved another way.
        earlier = {name: value for name, value in earlier.items() if name in _COLUMN_OPTIONS}
    stated = {name: value for name, value in asdict(given).items() if value not in (None, ())}
    chosen = {name: value for name, value in (earlier | stated).items() if any(value)}
    options = LabelOptions(**{**chosen, "categories": tuple(chosen.get("categories", ()))})

    kept = [] if named else [one for one in remembered if not tables.is_file(one)]
    to_read: Sequence[TableInput | None] = named or remembered_files or ([] if kept else [None])
    files = [one.file for one in found if not one.problem]
    read, notes = [], []
    for number, table in enumerate(to_read, 1):
        try:
            labels = label_folder(source.folder, files, table, options)
        except AuditError as error:
            raise _with_remembered_options(error, options, given) from None
        if labels is not None:
            one = tables.as_table(
                labels, labels.path if table is None else table, kind="labels", frame_name=f"labels {number}"
            )
            read.append(replace(one, source=replace(one.source, options=_UNAIDED if table is None else {})))
            notes += labels.notes
    return Folder(replace(source, options=chosen), found, read, kept, notes)


def _with_remembered_options(error: AuditError, options: LabelOptions, given: LabelOptions) -> AuditError:
    remembered = [name for name in _COLUMN_OPTIONS if getattr(options, name) and not getattr(given, name)]
    if not remembered:
        return error
    flags = " and ".join(
        "--" + name.replace("categories", "category").replace("_", "-") for name in remembered
    )
    return AuditError(
        error.message, f"{error.hint} The study remembers {flags}; an empty value, '', forgets it."
    )
