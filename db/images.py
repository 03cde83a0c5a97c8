"""Which images are versions of one photo, and forgetting those that no folder holds."""

import os
from collections.abc import Iterable
from pathlib import Path

from ageaudit.db import results
from ageaudit.db.connection import Connection, scalar, tuples
from ageaudit.db.photos import PRESENT


def versions_of(image: str) -> str:
    """SQL for the ids of every version of an image, given SQL for its id."""
    original = f"(SELECT original_id FROM images WHERE id = {image})"
    return f"(SELECT id FROM images WHERE id = {image} OR original_id = {original})"


def link_versions(db: Connection, first: int, second: int) -> None:
    """Record that two images are versions of one photo."""
    db.execute(
        f"""UPDATE images SET original_id = (SELECT coalesce(original_id, id) FROM images WHERE id = :first)
        WHERE id = :first OR id IN {versions_of(":second")}""",
        {"first": first, "second": second},
    )


def unlink_versions(db: Connection, image_id: int) -> None:
    db.execute(f"UPDATE images SET original_id = NULL WHERE id IN {versions_of('?1')}", [image_id])


def link_edits(db: Connection) -> None:
    """Take a file's new image for an edit of its last one, unless it was another photo's before."""
    edits = tuples(
        db,
        """SELECT earlier_image_id, image_id FROM photos WHERE image_id != earlier_image_id
        AND image_id NOT IN (SELECT earlier_image_id FROM photos WHERE earlier_image_id IS NOT NULL)""",
    )
    for earlier, edited in edits:
        link_versions(db, earlier, edited)
    db.execute(
        f"""UPDATE photos SET earlier_image_id = image_id
        WHERE {PRESENT} AND image_id IS NOT NULL AND image_id IS NOT earlier_image_id"""
    )
    # A renamed photo lets go of its old name, so the next file to take that name is no edit of it.
    db.execute(
        f"""UPDATE photos AS gone SET earlier_image_id = NULL WHERE fault = 'missing'
        AND EXISTS (SELECT 1 FROM photos WHERE image_id = gone.image_id AND {PRESENT})"""
    )


_FILES = """SELECT i.id, s.path, p.path FROM images i JOIN photos p ON p.image_id = i.id
    JOIN sources s ON s.id = p.source_id WHERE i.perceptual_hash IS NULL AND p.fault IS NULL"""
_EXCLUDED = f"SELECT v.id FROM exclusions e JOIN images v ON v.id IN {versions_of('e.image_id')}"


def excluded_without_hash(db: Connection) -> dict[int, Path]:
    """A file for each excluded image that has no perceptual hash yet."""
    return _files(db, f"{_FILES} AND i.id IN ({_EXCLUDED})")


def new_without_hash(db: Connection) -> dict[int, Path]:
    """A file for each image that has come since the cases were last made."""
    return _files(db, f"{_FILES} AND NOT EXISTS (SELECT 1 FROM targets WHERE image_id = i.id)")


def _files(db: Connection, query: str) -> dict[int, Path]:
    return {image: Path(os.fsdecode(folder), os.fsdecode(path)) for image, folder, path in tuples(db, query)}


def sha256_of(db: Connection, image_id: int) -> str:
    return str(scalar(db, "SELECT sha256 FROM images WHERE id = ?", [image_id]))


def excluded_hashes(db: Connection) -> dict[int, bytes]:
    query = (
        f"SELECT id, perceptual_hash FROM images WHERE id IN ({_EXCLUDED}) AND length(perceptual_hash) > 0"
    )
    return dict(tuples(db, query))


def save_perceptual_hashes(db: Connection, hashes: Iterable[tuple[int, bytes]]) -> None:
    db.executemany("UPDATE images SET perceptual_hash = ?2 WHERE id = ?1", hashes)


def delete_unheld(db: Connection) -> None:
    """Delete the images that no photo has, with all that was found about them.

    An excluded image keeps its hash, so that it is still known if it comes back.
    """
    unheld = "NOT IN (SELECT image_id FROM photos WHERE image_id IS NOT NULL)"
    results.delete(db, f"target_id IN (SELECT id FROM targets WHERE image_id {unheld})")
    db.execute(f"DELETE FROM targets WHERE image_id {unheld}")
    db.execute(f"DELETE FROM faces WHERE image_id {unheld}")
    db.execute(f"UPDATE labels SET image_id = NULL WHERE image_id IS NOT NULL AND image_id {unheld}")
    db.execute(
        f"""DELETE FROM images WHERE id {unheld} AND id NOT IN ({_EXCLUDED})
        AND id NOT IN (SELECT original_id FROM images WHERE original_id IS NOT NULL)"""
    )
