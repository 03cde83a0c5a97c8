"""Which images are versions of one photo, and forgetting those that no folder holds."""

from typing import Any

from ageaudit.db import results
from ageaudit.db.connection import IN_LIST, Connection, dump, scalar, tuples
from ageaudit.db.photos import PRESENT


def versions_of(image: str) -> str:
    """SQL for the ids of every version of an image, given SQL for its id."""
    original = f"(SELECT original_id FROM images WHERE id = {image})"
    return f"(SELECT id FROM images WHERE id = {image} OR original_id = {original})"


EXCLUDED = f"SELECT v.id FROM exclusions e JOIN images v ON v.id IN {versions_of('e.image_id')}"
"""SQL for the ids of every version of every excluded image."""
UNHELD = "NOT IN (SELECT image_id FROM photos WHERE image_id IS NOT NULL)"
"""SQL that follows an image's id, for one that no photo has or had."""


def link_versions(db: Connection, first: int, second: int) -> None:
    """Record that two images are versions of one photo."""
    db.execute(
        f"""UPDATE images SET original_id = (SELECT coalesce(original_id, id) FROM images WHERE id = :first)
        WHERE id = :first OR id IN {versions_of(":second")}""",
        {"first": first, "second": second},
    )


def unlink_versions(db: Connection, image_id: int) -> None:
    db.execute(f"UPDATE images SET original_id = NULL WHERE id IN {versions_of('?1')}", [image_id])


def set_apart(db: Connection, image_id: int, original_id: int) -> None:
    """Record that an image is not a version of this original after all."""
    db.execute(
        f"UPDATE images SET original_id = iif(id = ?1, NULL, ?2) WHERE id IN {versions_of('?2')}",
        [image_id, original_id],
    )


def link_edits(db: Connection) -> None:
    """Take a file's new image for an edit of its last one, unless the photos were renumbered.

    They were if the new image was another file's before, or if the last one took another photo's place.
    """
    changed = tuples(
        db, f"SELECT earlier_image_id, image_id FROM photos WHERE {PRESENT} AND image_id != earlier_image_id"
    )
    arrived = {now for _, now in changed}
    known_before = "SELECT earlier_image_id FROM photos WHERE earlier_image_id " + IN_LIST
    moved = {image for (image,) in tuples(db, known_before, [dump(list(arrived))])} if changed else set()
    for earlier, now in changed:
        if earlier not in moved and now not in moved:
            link_versions(db, earlier, now)
    # A renamed photo lets go of its old name, so the next file to take that name need not be an edit of it.
    db.execute(
        f"""UPDATE photos AS gone SET earlier_image_id = NULL, former_image_id = image_id
        WHERE fault = 'missing'
        AND EXISTS (SELECT 1 FROM photos WHERE image_id = gone.image_id AND {PRESENT})"""
    )
    db.execute(
        f"""UPDATE photos SET earlier_image_id = image_id
        WHERE {PRESENT} AND image_id IS NOT NULL AND image_id IS NOT earlier_image_id"""
    )


def successors_of_excluded(db: Connection, *, only_new: bool) -> list[tuple[Any, ...]]:
    """For each file under a name that an excluded photo has left: both images' ids, then both names."""
    return tuples(
        db,
        f"""SELECT old.image_id, new.image_id, old.file, new.file
        FROM photos new JOIN photos old ON old.image_id = new.former_image_id AND old.fault IS NULL
        WHERE new.former_image_id IN ({EXCLUDED}) AND new.fault IS NULL
        AND iif(?, new.earlier_image_id IS NULL, new.former_image_id IN ({EXCLUDED} WHERE NOT e.compared))""",
        [only_new],
    )


def id_of(db: Connection, sha256: str) -> int:
    """The id of the image with this hash, which is added if it is new."""
    query = "SELECT id FROM images WHERE sha256 = ?"
    if scalar(db, query, [sha256]) is None:
        db.execute("INSERT INTO images (sha256) VALUES (?)", [sha256])
    return int(scalar(db, query, [sha256]))


def sha256_of(db: Connection, image_id: int) -> str:
    return str(scalar(db, "SELECT sha256 FROM images WHERE id = ?", [image_id]))


def delete_unheld(db: Connection) -> None:
    """Delete the images that no photo has, with all that was found about them.

    An excluded image keeps its hash, so that it is still known if it comes back.
    """
    results.delete(db, f"target_id IN (SELECT id FROM targets WHERE image_id {UNHELD})")
    db.execute(f"DELETE FROM targets WHERE image_id {UNHELD}")
    db.execute(f"DELETE FROM faces WHERE image_id {UNHELD}")
    db.execute(
        f"UPDATE labels SET image_id = NULL, joined_file = NULL WHERE image_id NOTNULL AND image_id {UNHELD}"
    )
    db.execute(
        f"""DELETE FROM images WHERE id {UNHELD} AND id NOT IN ({EXCLUDED})
        AND id NOT IN (SELECT original_id FROM images WHERE original_id IS NOT NULL)"""
    )
