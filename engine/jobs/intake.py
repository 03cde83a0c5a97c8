"""Bringing the study up to date with its photo folders: new, changed, moved and vanished files."""

from ageaudit.db import counters, files, sources
from ageaudit.db import labels as stored_labels
from ageaudit.db.sources import Source
from ageaudit.engine.ingest.folder import Found
from ageaudit.engine.jobs import labelling
from ageaudit.engine.jobs.job import Job, Meter
from ageaudit.engine.jobs.sighting import sightings
from ageaudit.engine.jobs.survey import Folder, imported_among
from ageaudit.engine.text import counted, printable


def take_in(job: Job, folder: Folder) -> None:
    """Hash what is new or changed, then store the labels if anything differs from last time."""
    db, prefix = job.db, folder.source.prefix
    names = [prefix + entry.file for entry in folder.found]
    table = (
        folder.source.label_table
        and f", labels in {printable(folder.source.path / folder.source.label_table)}"
    )
    job.note(f"Photos in {printable(folder.source.path)}{table or ''}.")
    job.note(*(folder.labels.notes if folder.labels else ["The ages come from the imported table."]))
    with job.commit():
        source_id = sources.save(db, folder.source)
        if imported := files.fileless(db):
            matches = imported_among(imported, folder.source, folder.found)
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
    for seen in sightings(source, fresh):
        meter.done += len(seen)
        with job.commit():
            # Outcomes are unsettled until the labels go in, and nothing may pass for complete until then.
            if files.record(job.db, source_id, seen):
                sources.swap_digest(job.db, source_id, None)
                counters.await_ingest(job.db, len(fresh))
        job.check_stop()
