"""The hashes by which edited copies of excluded photos are recognised.

The `image` measure keeps one for each photo that it has seen. An excluded image also keeps its own.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ageaudit.db.connection import Connection, scalar, tuples
from ageaudit.db.images import EXCLUDED

TARGETS_AT_ONCE = 20_000

_MEASURED = """targets t CROSS JOIN results r ON r.target_id = t.id AND r.variant_id = 0
    AND r.data IS NOT NULL AND r.step_id = (SELECT id FROM steps WHERE role = 'measure' AND name = 'image')"""
_FILES = """SELECT i.id, s.path, p.path FROM images i JOIN photos p ON p.image_id = i.id
    JOIN sources s ON s.id = p.source_id WHERE p.fault IS NULL"""


def measured(db: Connection) -> Iterator[dict[int, bytes]]:
    """In parts, the hash of each measured image, by its id."""
    query = f"SELECT t.image_id, r.data FROM {_MEASURED} WHERE t.id > ?1 AND t.id <= ?1 + {TARGETS_AT_ONCE}"
    for start in range(0, scalar(db, "SELECT max(id) FROM targets") or 0, TARGETS_AT_ONCE):
        yield dict(tuples(db, query, [start]))


def unmeasured_files(db: Connection) -> dict[int, Path]:
    """A file for each image that the `image` measure has no hash of."""
    return _files(db, f"NOT EXISTS (SELECT 1 FROM {_MEASURED} WHERE t.image_id = i.id)")


def new_files(db: Connection) -> dict[int, Path]:
    """A file for each image that has come since the cases were last made."""
    return _files(db, "NOT EXISTS (SELECT 1 FROM targets WHERE image_id = i.id)")


def excluded_files_without_hash(db: Connection) -> dict[int, Path]:
    return _files(db, f"i.perceptual_hash IS NULL AND i.id IN ({EXCLUDED})")


def _files(db: Connection, condition: str) -> dict[int, Path]:
    rows = tuples(db, f"{_FILES} AND {condition}")
    return {image: Path(os.fsdecode(folder), os.fsdecode(path)) for image, folder, path in rows}


def keep_measured_of_excluded(db: Connection) -> None:
    db.execute(
        f"""UPDATE images SET perceptual_hash = (SELECT r.data FROM {_MEASURED} WHERE t.image_id = images.id)
        WHERE perceptual_hash IS NULL AND id IN ({EXCLUDED})"""
    )


def of_excluded(db: Connection, *, only_latest: bool) -> dict[int, bytes]:
    """With `only_latest`, of those whose exclusion has not yet been compared with every photo."""
    images = f"{EXCLUDED} WHERE NOT e.compared" if only_latest else EXCLUDED
    query = f"SELECT id, perceptual_hash FROM images WHERE id IN ({images}) AND length(perceptual_hash) > 0"
    return dict(tuples(db, query))


def save(db: Connection, hashes: Iterable[tuple[int, bytes]]) -> None:
    db.executemany("UPDATE images SET perceptual_hash = ?2 WHERE id = ?1", hashes)
