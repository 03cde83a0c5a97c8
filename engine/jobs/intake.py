"""Bringing the study up to date with its photo folders: new, changed, moved and vanished files."""

import hashlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from ageaudit.db import files, sources
from ageaudit.db import labels as stored_labels
from ageaudit.db.connection import Connection
from ageaudit.db.files import Sighting
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.folder import Found, scan
from ageaudit.engine.ingest.labels import Labels, label_folder
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import match_paths
from ageaudit.engine.jobs import labelling
from ageaudit.engine.jobs.job import Job, Meter
from ageaudit.engine.jobs.loop import COMMIT_SECONDS
from ageaudit.engine.text import counted, printable
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, probe

READERS = 4
FILES_AT_ONCE = 16


@dataclass(frozen=True)
class Folder:
    """A folder as it is now, read but not yet stored."""

    source: Source
    found: list[Found]
    labels: Labels | None


def survey(
    db: Connection | None, folder: Path | None, table: Path | None, options: LabelOptions, *, add: bool
) -> list[Folder]:
    """Read the folders that a job covers, and their labels, without changing the study."""
    known = sources.listed(db, "folder") if db else []
    if folder is None:
        if not known:
            raise AuditError("The study has no photo folder yet.", "Name one: `ageaudit run PHOTOS`.")
        if len(known) > 1 and (table or options != LabelOptions()):
            raise AuditError("The study has several folders.", "Name the one that these labels are for.")
        return [_labelled(_relabelled(source, table, options), scan(source.path), db) for source in known]
    found = scan(folder)
    if not found:
        raise AuditError(f"There are no photos in {printable(folder)}.", "Give the folder that holds them.")
    source = next((source for source in known if source.path == folder), None)
    if source is None and db and not add:
        source = _recognised(db, known, folder, found)
    source = source or Source("folder", folder, _prefix(folder, known), None, {})
    return [_labelled(_relabelled(source, table, options), found, db)]


def _recognised(db: Connection, known: list[Source], folder: Path, found: list[Found]) -> Source | None:
    """The study's own folder, if this is it in a new place. A stranger is refused."""
    if files.any_hashed(db):
        for entry in found:
            sha256 = _look(folder, "", entry).sha256
            if sha256 and (source_id := files.folder_holding(db, sha256)):
                return next(replace(source, path=folder) for source in known if source.id == source_id)
    elif not (imported := files.fileless(db)) or any(match_paths(imported, [entry.file for entry in found])):
        return replace(known[0], path=folder) if known else None
    raise AuditError(
        f"{printable(folder)} shares no photo with this study.",
        "Use --add to audit them together, or --db to start another study.",
    )


def _prefix(folder: Path, known: list[Source]) -> str:
    """Two folders may each hold a `1.jpg`, so an added folder's photos are named after it."""
    if not known:
        return ""
    taken = {source.prefix for source in known}
    name = printable(folder.name)
    choices = [f"{name}:", *(f"{name}-{number}:" for number in range(2, len(known) + 2))]
    return next(prefix for prefix in choices if prefix not in taken)


def _relabelled(source: Source, table: Path | None, options: LabelOptions) -> Source:
    """What the user names replaces what the study remembers; a new origin of ages replaces all of it."""
    given = {name: value for name, value in asdict(options).items() if value not in (None, ())}
    if table and table.is_relative_to(source.path):
        table = table.relative_to(source.path)
    if options.layout or options.pattern or table not in (None, source.label_table):
        return replace(source, label_table=table, options=given)
    return replace(source, options=source.options | given)


def _labelled(source: Source, found: list[Found], db: Connection | None) -> Folder:
    options = LabelOptions(**{**source.options, "categories": tuple(source.options.get("categories", ()))})
    table = source.label_table and source.path / source.label_table
    labels = label_folder(source.path, [entry.file for entry in found if not entry.problem], table, options)
    if labels is None and not (db and sources.listed(db, "import")):
        raise AuditError(
            f"No ages were found for the photos in {printable(source.path)}.",
            "Give a table with --labels, or say how the paths hold them with --layout or --pattern.",
        )
    return Folder(source, found, labels)


def take_in(job: Job, folder: Folder) -> None:
    """Hash what is new or changed, then store the labels if anything differs from last time."""
    db, prefix = job.db, folder.source.prefix
    names = [prefix + entry.file for entry in folder.found]
    job.note(*(folder.labels.notes if folder.labels else ["The ages come from the imported table."]))
    with job.commit():
        source_id = sources.save(db, folder.source)
        if imported := files.fileless(db):
            matches = match_paths(imported, [entry.file for entry in folder.found])
            joined = [(old, prefix + new) for old, new in zip(imported, matches, strict=True) if new]
            files.rename(db, [(old, new) for old, new in joined if old != new])
            if joined:
                job.note(f"{len(joined):,} of {counted(len(imported), 'imported row')} matched a photo.")
        stamps = files.stamps(db, source_id)
    fresh = [
        entry
        for name, entry in zip(names, folder.found, strict=True)
        if entry.problem or stamps.get(name) != (entry.size, entry.mtime_ns)
    ]
    _hash(job, source_id, folder.source, fresh)

    listed = [prefix + name for name in folder.labels.rows["file"]] if folder.labels else []
    with job.commit():
        if sources.swap_digest(db, source_id, labelling.digest(folder.labels, names)):
            absent = {*stamps, *listed}.difference(names)
            files.add_names(db, sorted(absent), source_id)
            files.record_absent(db, list(absent), list(absent.difference(listed)))
            stored_labels.clear(db, source_id)
            if folder.labels:
                stored_labels.add(db, source_id, labelling.rows(folder.labels, listed))
            stored_labels.settle(db)
            job.note(*labelling.disagreement(db))


def _hash(job: Job, source_id: int, source: Source, fresh: list[Found]) -> None:
    if not fresh:
        return
    meter = job.meters.setdefault("ingest", Meter(0))
    meter.total += len(fresh)
    for sightings in _sightings(source, fresh):
        meter.done += len(sightings)
        with job.commit():
            if files.record(job.db, source_id, sightings):
                sources.swap_digest(job.db, source_id, None)  # Outcomes are unsettled until the labels go in.
        job.check_stop()


def _sightings(source: Source, fresh: list[Found]) -> Iterator[list[Sighting]]:
    """What was seen in each half second. Threads help: hashing and waiting free the interpreter."""
    look = partial(_look, source.path, source.prefix)
    seen: list[Sighting] = []
    since = time.monotonic()
    with ThreadPoolExecutor(READERS) as readers:
        for start in range(0, len(fresh), READERS * FILES_AT_ONCE):
            starts = range(start, start + READERS * FILES_AT_ONCE, FILES_AT_ONCE)
            for some in readers.map(lambda at: list(map(look, fresh[at : at + FILES_AT_ONCE])), starts):
                seen += some
            if time.monotonic() - since >= COMMIT_SECONDS:
                yield seen
                seen, since = [], time.monotonic()
    yield seen


def _look(folder: Path, prefix: str, entry: Found) -> Sighting:
    sighting = partial(Sighting, prefix + entry.file, entry.path, entry.size)
    if entry.problem:
        return sighting(None, None, "unreadable", entry.problem)
    if entry.size > MAX_FILE_BYTES:
        return sighting(entry.mtime_ns, None, "too_large", f"larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        data = (folder / os.fsdecode(entry.path)).read_bytes()
        probe(data)
    except OSError as error:
        return sighting(None, None, "unreadable", error.strerror)
    except BadImage as bad:
        return sighting(entry.mtime_ns, None, bad.outcome, printable(bad.reason))
    return sighting(entry.mtime_ns, hashlib.sha256(data).hexdigest(), None, None)
