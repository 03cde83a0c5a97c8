"""Photos that the user has left out. An exclusion covers every version and copy of the image."""

from collections.abc import Iterable, Sequence

from ageaudit.db import counters, images, state
from ageaudit.db.connection import IN_LIST, Connection, Row, dump, scalar, tuples
from ageaudit.db.photos import PRESENT

_IMAGE_OF_FILE = "(SELECT coalesce(image_id, earlier_image_id) FROM photos WHERE file = {})"
_IS_BACK = "EXISTS (SELECT 1 FROM photos WHERE file = exclusions.file AND fault IS NULL)"
_COVERED = f"""
    SELECT c.id, e.id FROM exclusions e
        JOIN photos p ON p.image_id IN {images.versions_of("e.image_id")} JOIN cases c ON c.file = p.file
    UNION ALL SELECT c.id, e.id FROM exclusions e JOIN cases c ON c.file = e.file
        WHERE c.target_id IS NULL OR e.while_lost AND c.outcome IN ('missing', 'unreadable', 'too_large')"""


def add(db: Connection, file: str, reason: str, image_id: int | None = None) -> None:
    """Exclude the file's image, or this one. The exclusions of its other versions stay as they are."""
    image_id = image_id or image_of(db, file)
    db.execute("DELETE FROM exclusions WHERE file = ? OR image_id = ?", [file, image_id])
    db.execute("INSERT INTO exclusions (file, image_id, reason) VALUES (?, ?, ?)", [file, image_id, reason])
    apply(db)


def add_lost(db: Connection, files: Iterable[str], reason: str) -> None:
    """The same photo may be there under another name, or come back, and then it counts."""
    query = "INSERT INTO exclusions (file, reason, while_lost) VALUES (?, ?, 1)"
    db.executemany(query, [(file, reason) for file in files])
    apply(db)


def image_of(db: Connection, file: str) -> int | None:
    image_id: int | None = scalar(db, f"SELECT {_IMAGE_OF_FILE.format('?')}", [file])
    return image_id


def covering(db: Connection, file: str) -> list[Row]:
    """The `id`, `image_id` and `file` of each exclusion that covers this file.

    `is_own` is false for one that was made for another version, which another file holds.
    """
    own_image = _IMAGE_OF_FILE.format("?1")
    query = f"""SELECT id, image_id, file, NOT EXISTS (
            SELECT 1 FROM photos WHERE file = e.file AND {PRESENT} AND image_id != {own_image}) AS is_own
        FROM exclusions e WHERE id IN ({_covering()})"""
    return db.execute(query, [file]).fetchall()


def delete(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"DELETE FROM exclusions WHERE id {IN_LIST}", [dump(ids)])


def hand_to_rows(db: Connection) -> None:
    """Before a folder's images are forgotten, cover by name the imported rows that are bound to them."""
    rows = tuples(
        db,
        f"""SELECT e.id, l.file FROM labels l JOIN exclusions e
        ON e.image_id IN {images.versions_of("l.image_id")} WHERE l.image_id {images.UNHELD} GROUP BY 1, 2""",
    )
    listed_under = dict(rows)
    db.executemany("UPDATE exclusions SET file = ?2 WHERE id = ?1", listed_under.items())
    db.executemany(
        "INSERT INTO exclusions (file, reason, made) SELECT ?2, reason, made FROM exclusions WHERE id = ?1",
        [(exclusion, file) for exclusion, file in rows if file != listed_under[exclusion]],
    )


def _covering() -> str:
    """SQL for the ids of the exclusions that cover the file bound first."""
    return f"""SELECT exclusion_id FROM cases WHERE file = ?1
        UNION SELECT id FROM exclusions WHERE image_id IN {images.versions_of(_IMAGE_OF_FILE.format("?1"))}
        UNION SELECT id FROM exclusions
            WHERE file = ?1 AND NOT EXISTS (SELECT 1 FROM cases WHERE file = ?1 AND target_id IS NOT NULL)"""


def rename(db: Connection, pairs: Sequence[tuple[str, str]]) -> None:
    """Have exclusions and corrections follow imported rows that have no image to their new names."""
    for table in ("exclusions", "corrections"):
        if scalar(db, f"SELECT 1 FROM {table} WHERE image_id IS NULL LIMIT 1"):
            db.executemany(f"UPDATE {table} SET file = ?2 WHERE file = ?1 AND image_id IS NULL", pairs)


def apply(db: Connection) -> None:
    """Bring the cases and the counters in line with the exclusions."""
    db.execute(
        f"""UPDATE exclusions SET image_id = {_IMAGE_OF_FILE.format("exclusions.file")}
        WHERE image_id IS NULL AND NOT while_lost"""
    )
    # An exclusion goes by the name of a file that is there and, if it can, holds the very image.
    db.execute(
        f"""UPDATE exclusions SET file = coalesce((
            SELECT file FROM (SELECT file, fault, image_id = exclusions.image_id AS own,
                file = exclusions.file AS same FROM photos
                WHERE image_id IN {images.versions_of("exclusions.image_id")})
            ORDER BY fault IS NOT NULL, NOT own, NOT same, file LIMIT 1), file)"""
    )
    covered = dict(tuples(db, _COVERED))
    in_use = dump(list(set(covered.values())))
    db.execute(f"DELETE FROM exclusions WHERE while_lost AND NOT id {IN_LIST} AND {_IS_BACK}", [in_use])
    marked = dict(tuples(db, "SELECT id, exclusion_id FROM cases WHERE exclusion_id IS NOT NULL"))
    changed = list({case for case, _ in covered.items() ^ marked.items()})
    with counters.keeping_cases(db, changed):
        db.executemany(
            "UPDATE cases SET exclusion_id = ? WHERE id = ?", [(covered.get(case), case) for case in changed]
        )
    state.mark_edited(db)


def any_made(db: Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM exclusions LIMIT 1"))


def is_listed(db: Connection, file: str) -> bool:
    """Whether an exclusion goes by this name, and no case does."""
    query = "SELECT 1 FROM exclusions WHERE file = ?1 AND NOT EXISTS (SELECT 1 FROM cases WHERE file = ?1)"
    return bool(scalar(db, query, [file]))


def without_case(db: Connection) -> list[str]:
    """The names of the exclusions that have neither an image nor a row to cover."""
    query = """SELECT file FROM exclusions e
        WHERE image_id IS NULL AND NOT while_lost AND NOT EXISTS (SELECT 1 FROM cases WHERE file = e.file)"""
    return [file for (file,) in tuples(db, query)]


def not_compared(db: Connection) -> list[int]:
    """The ids of the exclusions of images whose look-alikes have not been sought among all photos."""
    query = "SELECT id FROM exclusions WHERE NOT compared AND image_id IS NOT NULL"
    return [exclusion for (exclusion,) in tuples(db, query)]


def mark_compared(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"UPDATE exclusions SET compared = 1 WHERE id {IN_LIST}", [dump(ids)])


def case_ids(db: Connection) -> list[int]:
    return [case for (case,) in tuples(db, "SELECT id FROM cases WHERE exclusion_id IS NOT NULL")]


def image_ids(db: Connection) -> set[int]:
    query = """SELECT t.image_id FROM cases c JOIN targets t ON t.id = c.target_id
        JOIN exclusions e ON e.id = c.exclusion_id WHERE c.exclusion_id IS NOT NULL AND NOT e.while_lost"""
    return {image for (image,) in tuples(db, query)}


def covered_files(db: Connection) -> dict[str, str]:
    """Each excluded file, and the file under which its exclusion is listed."""
    return dict(
        tuples(
            db,
            """SELECT c.file, e.file FROM cases c JOIN exclusions e ON e.id = c.exclusion_id
            WHERE c.exclusion_id IS NOT NULL ORDER BY c.id""",
        )
    )


def listed(db: Connection) -> list[Row]:
    return db.execute("SELECT file, reason, made FROM exclusions ORDER BY file").fetchall()
