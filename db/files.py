"""What is known of the files on disk: the photos' names, hashes and faults."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ageaudit.db.connection import Connection, Row, dump, storable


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


def has(db: Connection, file: str) -> bool:
    return db.execute("SELECT 1 FROM photos WHERE file = ?", [file]).fetchone() is not None


def names(db: Connection) -> list[Row]:
    """Each name that a photo had or has, in that order, with its name now and its folder."""
    return db.execute(
        """SELECT f.file, p.file, p.source_id FROM former_names f JOIN photos p ON p.id = f.photo_id
        UNION ALL SELECT file, file, source_id FROM photos"""
    ).fetchall()


def holding(db: Connection, sha256: str | None) -> list[Row]:
    """The file and folder of each photo with this image, the counted one first."""
    return db.execute(
        """SELECT file, source_id FROM images i JOIN photos p ON p.image_id = i.id WHERE sha256 = ?
        ORDER BY outcome != 'ok', file""",
        [sha256],
    ).fetchall()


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
    renamed = db.execute(
        """SELECT old.id AS old, old.file, min(new.id) AS new FROM photos old
        JOIN photos new ON new.image_id = old.image_id AND new.fault IS NULL
        WHERE old.file IN (SELECT value FROM json_each(?)) GROUP BY old.id""",
        [dump(unlisted)],
    ).fetchall()
    moves = list(map(dict, renamed))
    # What was imported under the old name goes along, and a later import may still use that name.
    db.executemany(
        """INSERT OR REPLACE INTO former_names
        SELECT :file, :old WHERE EXISTS (SELECT 1 FROM answers WHERE photo_id = :old)""",
        moves,
    )
    for table in ("answers", "labels", "former_names"):
        db.executemany(f"UPDATE OR IGNORE {table} SET photo_id = :new WHERE photo_id = :old", moves)
    db.executemany("DELETE FROM answers WHERE photo_id = :old", moves)
    db.executemany("DELETE FROM photos WHERE id = :old", moves)
    db.execute(
        """DELETE FROM photos WHERE file IN (SELECT value FROM json_each(?))
        AND image_id IS NULL AND NOT EXISTS (SELECT 1 FROM answers WHERE photo_id = photos.id)""",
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
