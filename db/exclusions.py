"""Photos that the user has left out. An exclusion covers every copy of the image."""

from ageaudit.db import counters
from ageaudit.db.connection import Connection, Row

_COVERED = """SELECT p.id FROM exclusions e JOIN photos p ON p.file = e.file
    UNION SELECT p.id FROM exclusions e JOIN photos p ON p.image_id = e.image_id"""
_OF_PHOTO = "file = :file OR image_id = (SELECT image_id FROM photos WHERE file = :file)"


def add(db: Connection, file: str, reason: str) -> None:
    remove(db, file)
    db.execute(
        """INSERT INTO exclusions (file, image_id, reason)
        SELECT file, image_id, ? FROM photos WHERE file = ?""",
        [reason, file],
    )
    apply(db)


def remove(db: Connection, file: str) -> bool:
    removed = db.execute(f"DELETE FROM exclusions WHERE {_OF_PHOTO}", {"file": file}).rowcount
    apply(db)
    return removed > 0


def apply(db: Connection) -> None:
    """Bring `photos.excluded` and the counters in line with the exclusions."""
    db.execute(
        """UPDATE exclusions SET image_id = (SELECT image_id FROM photos WHERE file = exclusions.file)
        WHERE image_id IS NULL"""
    )
    # It follows its image to a new name, and so lets go of whichever photo has the old name now.
    db.execute(
        """UPDATE exclusions SET file = coalesce((
            SELECT file FROM (SELECT file, file = exclusions.file AS same, fault FROM photos
                WHERE image_id = exclusions.image_id)
            ORDER BY fault IS NOT NULL, NOT same, file LIMIT 1), file)"""
    )
    changed = {photo for (photo,) in db.execute(_COVERED).fetchall()} ^ set(photo_ids(db))
    with counters.keeping(db, "id", list(changed)):
        db.executemany("UPDATE photos SET excluded = NOT excluded WHERE id = ?", [(i,) for i in changed])
    db.execute("UPDATE state SET edits = edits + 1")


def photo_ids(db: Connection) -> list[int]:
    return [photo for (photo,) in db.execute("SELECT id FROM photos WHERE excluded").fetchall()]


def image_ids(db: Connection) -> set[int]:
    return {image for (image,) in db.execute("SELECT image_id FROM photos WHERE excluded").fetchall()}


def reason(db: Connection, file: str) -> str | None:
    row = db.execute(f"SELECT reason FROM exclusions WHERE {_OF_PHOTO}", {"file": file}).fetchone()
    return row[0] if row else None


def listed(db: Connection) -> list[Row]:
    return db.execute("SELECT file, reason, made FROM exclusions ORDER BY file").fetchall()
