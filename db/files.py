"""What is known of the files on disk: the photos' names, hashes and faults."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ageaudit.db.connection import Connection, dump, storable


class Sighting(NamedTuple):
    """One look at a file. Without `mtime_ns`, the next job looks again."""

    file: str
    path: bytes
    size: int
    mtime_ns: int | None
    sha256: str | None
    fault: str | None
    reason: str | None


def stamps(db: Connection, source_id: int | None) -> dict[str, tuple[int, int | None]]:
    """The size and time at which each of a folder's files was last hashed."""
    rows = db.execute("SELECT file, size, mtime_ns FROM photos WHERE source_id = ?", [source_id])
    return {file: (size, mtime_ns) for file, size, mtime_ns in rows.fetchall()}


def ids(db: Connection) -> dict[str, int]:
    return dict(map(tuple, db.execute("SELECT file, id FROM photos")))


def fileless(db: Connection) -> list[str]:
    """Imported rows that no folder has claimed."""
    return [file for (file,) in db.execute("SELECT file FROM photos WHERE source_id IS NULL").fetchall()]


def folder_holding(db: Connection, sha256: str) -> int | None:
    row = db.execute(
        "SELECT source_id FROM images i JOIN photos p ON p.image_id = i.id WHERE sha256 = ?", [sha256]
    ).fetchone()
    return row[0] if row else None


def any_hashed(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM photos WHERE image_id IS NOT NULL LIMIT 1").fetchone() is not None


def add_names(db: Connection, names: Iterable[str], source_id: int | None = None) -> None:
    """Add photos that have no file: imported rows, or with `source_id`, a folder's missing ones."""
    db.executemany(
        """INSERT INTO photos (file, source_id) VALUES (?, ?)
        ON CONFLICT (file) DO UPDATE SET source_id = coalesce(source_id, excluded.source_id)""",
        ((name, source_id) for name in names),
    )


def rename(db: Connection, pairs: Sequence[tuple[str, str]]) -> None:
    """Give imported rows the names of their files, in place of any row that only held the file."""
    db.executemany(
        """DELETE FROM photos WHERE file = ?
        AND NOT EXISTS (SELECT 1 FROM answers WHERE photo_id = photos.id)""",
        [(new,) for _, new in pairs],
    )
    for table in ("photos", "exclusions"):
        db.executemany(f"UPDATE OR IGNORE {table} SET file = ? WHERE file = ?", [p[::-1] for p in pairs])


def record(db: Connection, source_id: int, sightings: Sequence[Sighting]) -> bool:
    """Return whether any of it was news."""
    db.executemany("INSERT OR IGNORE INTO images (sha256) VALUES (?)", [(s.sha256,) for s in sightings])
    columns = ["source_id", "path", "size", "mtime_ns", "image_id", "fault", "fault_reason"]
    old, new = ", ".join(columns), ", ".join(f"excluded.{column}" for column in columns)
    written = db.executemany(
        f"""INSERT INTO photos (file, {old})
        VALUES (?, ?, ?, ?, ?, (SELECT id FROM images WHERE sha256 = ?), ?, ?)
        ON CONFLICT (file) DO UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})""",
        [(s.file, source_id, storable(s.path), *s[2:]) for s in sightings],
    )
    return written.rowcount > 0


def record_absent(db: Connection, absent: Sequence[str], unlisted: Sequence[str]) -> None:
    """Mark photos whose file is gone. They keep their image, and so their answers.

    Of the `unlisted`, which no label table names, those that were renamed or never seen are dropped.
    """
    db.execute(
        """UPDATE photos SET fault = 'missing', mtime_ns = NULL, fault_reason =
            iif(path IS NULL, 'labelled, but there is no such file', 'the file is no longer there')
        WHERE file IN (SELECT value FROM json_each(?))""",
        [dump(absent)],
    )
    db.execute(
        """DELETE FROM photos WHERE file IN (SELECT value FROM json_each(?))
        AND NOT EXISTS (SELECT 1 FROM answers WHERE photo_id = photos.id)
        AND (image_id IS NULL OR EXISTS (
            SELECT 1 FROM photos copy
            WHERE copy.image_id = photos.image_id AND copy.fault IS NOT 'missing'))""",
        [dump(unlisted)],
    )


def record_fault(db: Connection, image_id: int, fault: str, reason: str) -> None:
    """An image whose header was sound could not be decoded."""
    db.execute(
        """UPDATE photos SET fault = :fault, fault_reason = :reason, outcome = :fault, reason = :reason
        WHERE image_id = :image AND fault IS NULL""",
        {"fault": fault, "reason": reason, "image": image_id},
    )


def distrust(db: Connection, image_id: int) -> None:
    """Have the next job hash this image's files again."""
    db.execute("UPDATE photos SET mtime_ns = NULL WHERE image_id = ?", [image_id])
