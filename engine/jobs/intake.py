"""Bringing the study up to date with its photo folders: new, changed, moved and vanished files."""

from dataclasses import replace

import pandas as pd

from ageaudit.db import counters, exclusions, labels, photos, sources
from ageaudit.db.sources import Source
from ageaudit.engine.jobs.job import COMMIT_SECONDS, Job, Meter
from ageaudit.engine.sources import edits, joining, settling, storing, tables
from ageaudit.engine.sources.hashing import hash_files, stamp_of
from ageaudit.engine.sources.survey import Folder
from ageaudit.engine.sources.tables import Table
from ageaudit.engine.text import printable


def take_in(job: Job, folders: list[Folder]) -> None:
    """Hash what is new or changed, and make the cases again if anything differs from last time."""
    db = job.db
    folders = [_hash(job, folder) for folder in folders]
    changed = [folder for folder in folders if _digest(folder) != sources.digest(db, folder.source.id)]
    if changed:
        edits.link_new_versions(db)
    # Each folder's tables are written unseen, and then all take effect at once.
    written = [(folder, _write_labels(job, folder, changed=folder in changed)) for folder in folders]
    with job.commit():
        for folder, tables_now in written:
            _publish(job, folder, tables_now)
        if changed:
            job.note(*joining.rejoin(db))
            job.note(*settling.settle(db))
    cover_look_alikes(job)


def cover_look_alikes(job: Job) -> None:
    """Finish what the latest exclusions began, before any photo is sent anywhere."""
    if exclusions.not_compared(job.db):
        before = exclusions.covered_files(job.db)
        edits.cover_all(job.db)
        job.note(*settling.newly_covered(job.db, before))


def _digest(folder: Folder) -> str:
    contents = [one.digest for one in (*(table.source for table in folder.tables), *folder.kept)]
    return tables.digest([entry.file for entry in folder.found], contents)


def _hash(job: Job, folder: Folder) -> Folder:
    """Record the folder's files as they are now. Returns the folder with its source's id."""
    db = job.db
    named = [printable(table.source.path) for table in folder.tables if table.source.path]
    job.note(
        f"Photos in {printable(folder.source.folder)}{', labels in ' if named else ''}{' and '.join(named)}."
    )
    job.note(*folder.notes)
    with job.commit():
        source = sources.save(db, replace(folder.source, turn=sources.next_turn(db)))
    stamps = photos.stamps(db, source.id)
    fresh = [
        entry for entry in folder.found if stamps.pop(source.prefix + entry.file, None) != stamp_of(entry)
    ]

    def unsettle() -> None:
        """The cases are out of date until they are made again, and nothing may pass for complete."""
        sources.set_digest(db, source.id, None)
        counters.await_ingest(db, len(fresh) + len(stamps))

    if fresh:
        meter = job.meters.setdefault("ingest", Meter(0))
        meter.total += len(fresh)
        for hashed in hash_files(source, fresh, seconds=COMMIT_SECONDS):
            meter.done += len(hashed)
            with job.commit():
                if photos.record(db, source.id, hashed):
                    unsettle()
            job.check_stop()
    if stamps:  # What is left was not found.
        with job.commit():
            photos.record_gone(db, list(stamps))
            unsettle()
    return replace(folder, source=source)


def _stored_labels(job: Job, folder: Folder) -> list[Source]:
    return [source for source in sources.listed(job.db, "labels") if source.folder_id == folder.source.id]


def _write_labels(job: Job, folder: Folder, *, changed: bool) -> list[Source]:
    """The folder's label sources as they are to be. A table whose rows are already stored is not written."""
    earlier = _stored_labels(job, folder)
    now = list(folder.kept)
    for table in folder.tables:
        source = replace(table.source, folder_id=folder.source.id)
        # The paths of photos that have gone are labels too, so those depend on more than the table does.
        same = [one for one in earlier if one.digest == source.digest and (source.path or not changed)]
        if unchanged := next((one for one in same if one.id not in {used.id for used in now}), None):
            now.append(replace(unchanged, path=source.path, sha256=source.sha256, options=source.options))
            continue
        if source.path and any(one.path and one.digest for one in earlier):
            job.note(f"The labels in {tables.title(source)} differ from those that the last run read.")
        table = replace(
            table, source=source, rows=table.rows.assign(file=folder.source.prefix + table.rows["file"])
        )
        if source.path is None:
            table = _with_gone_photos(job, table, earlier)
        now.append(storing.write(job.db, job.commit, table))
    return now


def _with_gone_photos(job: Job, table: Table, earlier: list[Source]) -> Table:
    """Where the path was the label, deleting a photo deletes its label. It must still show as missing."""
    rows = [row for source in earlier if source.path is None for row in labels.of_gone_photos(job.db, source)]
    if not rows:
        return table
    gone = pd.DataFrame(rows, columns=["file", "subject", "age_low", "age_high"], dtype=object)
    gone = gone.astype({"age_low": float, "age_high": float}).assign(outcome="missing")
    every_row = pd.concat([table.rows, gone], ignore_index=True)
    return replace(table, rows=every_row, attributes=table.attributes.reindex(every_row.index))


def _publish(job: Job, folder: Folder, tables_now: list[Source]) -> None:
    for source in _stored_labels(job, folder):
        if source.id not in {one.id for one in tables_now}:
            storing.remove(job.db, source)
    for source in tables_now:
        sources.save(job.db, replace(source, status="current", turn=folder.source.turn))
    sources.set_digest(job.db, folder.source.id, _digest(folder))
