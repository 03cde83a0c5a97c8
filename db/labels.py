"""The rows that label tables and imports brought. A source's rows have consecutive ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ageaudit.db import bulk, label_values
from ageaudit.db.connection import Connection, tuples
from ageaudit.db.photos import PRESENT
from ageaudit.db.sources import Source

NAME = "coalesce(joined_file, file)"
"""SQL for the study's name for a row's file."""
FIELDS = ("id", "file", "box", "image_id", "subject", "age_low", "age_high", "outcome", "reason")


def add(db: Connection, source_id: int, columns: Mapping[str, Sequence[Any]]) -> None:
    """Add rows, given as columns of `labels`."""
    bulk.insert(db, "labels", columns, source_id=source_id)


def of_source(db: Connection, source: Source) -> list[tuple[Any, ...]]:
    """Each row's `FIELDS`, with its file under the study's name."""
    fields = ", ".join(NAME if field == "file" else field for field in FIELDS)
    return tuples(db, f"SELECT {fields} FROM labels WHERE id BETWEEN ? AND ?", _ends(source))


def bindings(db: Connection, source: Source) -> list[tuple[Any, ...]]:
    """Each row's id, its file as the source has it, the study's name for it, its image's id and its box."""
    return tuples(
        db, f"SELECT id, file, {NAME}, image_id, box FROM labels WHERE id BETWEEN ? AND ?", _ends(source)
    )


def bind(db: Connection, rows: Iterable[tuple[int, str, int | None]]) -> None:
    """Each is a row's id, the study's name for its file, and the id of that file's image."""
    db.executemany("UPDATE labels SET joined_file = nullif(?2, file), image_id = ?3 WHERE id = ?1", rows)


def follow_renames(db: Connection) -> None:
    """Give each row that is bound to an image the name under which that image is now."""
    holders = f"FROM photos p WHERE p.image_id = labels.image_id AND p.{PRESENT}"
    db.execute(
        f"""UPDATE labels SET joined_file = nullif((SELECT min(p.file) {holders}), file)
        WHERE image_id IS NOT NULL AND EXISTS (SELECT 1 {holders})
        AND NOT EXISTS (SELECT 1 {holders} AND p.file = coalesce(labels.joined_file, labels.file))"""
    )


def of_gone_photos(db: Connection, source: Source) -> list[tuple[Any, ...]]:
    """The file, subject and age of each labelled photo whose image is no longer in any folder."""
    return tuples(
        db,
        f"""SELECT l.file, l.subject, l.age_low, l.age_high FROM labels l JOIN photos gone USING (file)
        WHERE l.id BETWEEN ? AND ? AND l.outcome IN ('ok', 'missing') AND gone.fault = 'missing'
        AND NOT EXISTS (SELECT 1 FROM photos WHERE image_id = gone.image_id AND {PRESENT})""",
        _ends(source),
    )


def delete(db: Connection, source: Source) -> None:
    label_values.delete(db, source)
    db.execute("DELETE FROM labels WHERE id BETWEEN ? AND ?", _ends(source))


def _ends(source: Source) -> list[int | None]:
    return [source.first_row, source.last_row]
