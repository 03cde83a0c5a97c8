"""What is known of the files in the study's folders: their names, images and faults.

A photo whose file has gone keeps its row, so that its answers wait for it and its old name is still known.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ageaudit.db.connection import IN_LIST, Connection, Row, dump, scalar, storable, tuples

PRESENT = "fault IS NOT 'missing'"


class Stamp(NamedTuple):
    """What tells, without reading it, that a file is as it was when it was hashed."""

    size: int
    mtime_ns: int | None
    """None has the next job hash the file again."""
    ctime_ns: int | None


class HashedFile(NamedTuple):
    file: str
    path: bytes
    stamp: Stamp
    sha256: str | None = None
    fault: str | None = None
    reason: str | None = None


def stamps(db: Connection, source_id: int) -> dict[str, Stamp]:
    query = f"SELECT file, size, mtime_ns, ctime_ns FROM photos WHERE source_id = ? AND {PRESENT}"
    return {file: Stamp(*stamp) for file, *stamp in tuples(db, query, [source_id])}


def listed(db: Connection) -> list[tuple[Any, ...]]:
    """The id, file, image id, fault and fault's reason of each."""
    return tuples(db, "SELECT id, file, image_id, fault, fault_reason FROM photos")


def names(db: Connection) -> list[tuple[Any, ...]]:
    """Each name that a photo has or had, with its name now, its folder's id and its image's id."""
    return tuples(
        db,
        f"""SELECT file, iif({PRESENT}, file, coalesce(
            (SELECT min(file) FROM photos WHERE image_id = p.image_id AND {PRESENT}), file)),
            source_id, image_id
        FROM photos p""",
    )


def holding(db: Connection, sha256: str | None) -> list[Row]:
    """The file and folder of each photo with this image, those still there first."""
    return db.execute(
        """SELECT file, source_id FROM images i JOIN photos p ON p.image_id = i.id WHERE sha256 = ?
        ORDER BY fault IS NOT NULL, file""",
        [sha256],
    ).fetchall()


def path_of(db: Connection, file: str) -> Path | None:
    """Where the photo of this name was when the study last looked."""
    query = "SELECT s.path, p.path FROM photos p JOIN sources s ON s.id = source_id WHERE file = ?"
    return next((Path(*map(os.fsdecode, row)) for row in tuples(db, query, [file])), None)


def located(db: Connection, source_id: int) -> list[tuple[Any, ...]]:
    """The file, its path inside the folder, and the parts of its `Stamp`, of each photo that was there."""
    query = f"SELECT file, path, size, mtime_ns, ctime_ns FROM photos WHERE source_id = ? AND {PRESENT}"
    return tuples(db, query, [source_id])


def any_hashed(db: Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM photos WHERE image_id IS NOT NULL LIMIT 1"))


def record(db: Connection, source_id: int, files: Sequence[HashedFile]) -> bool:
    """Store what was found in some files, and return whether any holds something new."""
    db.executemany(
        "INSERT INTO images (sha256) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM images WHERE sha256 = ?1)",
        [(one.sha256,) for one in files if one.sha256],
    )
    columns = ["source_id", "path", "image_id", "fault", "fault_reason"]
    old, new = ", ".join(columns), ", ".join(f"excluded.{column}" for column in columns)
    written = db.executemany(
        f"""INSERT INTO photos (file, {old})
        VALUES (?, ?, ?, (SELECT id FROM images WHERE sha256 = ?), ?, ?)
        ON CONFLICT (file) DO UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})""",
        [(one.file, source_id, storable(one.path), one.sha256, one.fault, one.reason) for one in files],
    )
    db.executemany(
        "UPDATE photos SET size = ?, mtime_ns = ?, ctime_ns = ? WHERE file = ?",
        [(*one.stamp, one.file) for one in files],
    )
    return written.rowcount > 0


def record_gone(db: Connection, files: Sequence[str]) -> None:
    db.execute(
        f"""UPDATE photos SET fault = 'missing', fault_reason = 'the file is no longer there',
        image_id = coalesce(image_id, earlier_image_id) WHERE file {IN_LIST}""",
        [dump(files)],
    )


def record_fault(db: Connection, image_id: int, fault: str, reason: str) -> None:
    """An image whose header was sound could not be decoded."""
    parameters = {"fault": fault, "reason": reason, "image": image_id}
    db.execute(
        "UPDATE photos SET fault = :fault, fault_reason = :reason WHERE image_id = :image AND fault IS NULL",
        parameters,
    )
    db.execute(
        """UPDATE cases SET outcome = :fault, reason = :reason
        WHERE target_id IN (SELECT id FROM targets WHERE image_id = :image)""",
        parameters,
    )


def hash_again(db: Connection, image_id: int) -> None:
    """Have the next job hash this image's files again."""
    db.execute("UPDATE photos SET mtime_ns = NULL WHERE image_id = ?", [image_id])


def hashes(db: Connection) -> list[str]:
    """The SHA-256 of each distinct readable image that is in a folder now, sorted."""
    query = """SELECT sha256 FROM images i
        WHERE EXISTS (SELECT 1 FROM photos WHERE image_id = i.id AND fault IS NULL) ORDER BY sha256"""
    return [sha256 for (sha256,) in tuples(db, query)]


def count(db: Connection, source_id: int) -> int:
    return int(scalar(db, f"SELECT count(*) FROM photos WHERE source_id = ? AND {PRESENT}", [source_id]))


def delete_folder(db: Connection, source_id: int) -> None:
    db.execute("DELETE FROM photos WHERE source_id = ?", [source_id])
