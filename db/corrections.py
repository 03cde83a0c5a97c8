"""Ages and attributes that a user has corrected. A correction is bound to the image's exact bytes."""

from collections.abc import Mapping
from typing import Any

from ageaudit.db.connection import Connection, Row, tuples
from ageaudit.db.images import UNHELD
from ageaudit.db.result import Value

AGE = "age"
_IMAGE = "(SELECT image_id FROM photos WHERE id = c.photo_id)"
APPLIES = f"x.box IS c.box AND iif(x.image_id IS NULL, x.file = c.file, x.image_id = {_IMAGE})"
"""The condition under which `corrections x` is about `cases c`."""
# The `+` keeps SQLite from looking the cases up by their box, which nearly all of them lack.
_CASES = """corrections x CROSS JOIN cases c ON +c.box IS x.box AND c.id IN (
    SELECT id FROM cases WHERE file = x.file AND x.image_id IS NULL
    UNION SELECT cases.id FROM photos p JOIN cases USING (file) WHERE p.image_id = x.image_id)"""


def as_value(stored: Value) -> Value:
    """Numbers are stored as reals, so an integer is a flag."""
    return bool(stored) if isinstance(stored, int) else stored


def add(db: Connection, case_id: int, values: Mapping[str, Value], reason: str) -> None:
    """Record new values for a case, by attribute or `AGE`, in place of any earlier corrections of those."""
    for attribute, value in values.items():
        remove(db, case_id, attribute)
        db.execute(
            f"""INSERT INTO corrections (file, image_id, box, attribute, value, reason)
            SELECT file, {_IMAGE}, box, ?, ?, ? FROM cases c WHERE id = ?""",
            [attribute, value, reason, case_id],
        )


def remove(db: Connection, case_id: int, attribute: str | None = None) -> list[str]:
    """Undo a case's corrections, or that of one attribute. Returns the attributes."""
    found = tuples(
        db,
        f"SELECT x.id, attribute FROM corrections x, cases c WHERE c.id = ?1 AND {APPLIES}"
        " AND attribute = coalesce(?2, attribute)",
        [case_id, attribute],
    )
    db.executemany("DELETE FROM corrections WHERE id = ?", [(id_,) for id_, _ in found])
    return [name for _, name in found]


def bind(db: Connection) -> None:
    """Bind to its image each correction of a row that had no file then, and has one now."""
    db.execute(
        """UPDATE corrections SET image_id = (
            SELECT image_id FROM photos WHERE file = corrections.file AND fault IS NULL)
        WHERE image_id IS NULL"""
    )


def ages(db: Connection) -> list[tuple[Any, ...]]:
    """The file, image id, box and age of each corrected age, oldest first."""
    query = "SELECT file, image_id, coalesce(box, ''), value FROM corrections WHERE attribute = ? ORDER BY id"
    return tuples(db, query, [AGE])


def attributes(db: Connection, case_id: int | None = None) -> list[tuple[Any, ...]]:
    """The case id, attribute and value of each corrected attribute, of one case or of all."""
    query = f"SELECT c.id, attribute, value FROM {_CASES} WHERE attribute != ?1 AND c.id = coalesce(?2, c.id)"
    return [
        (case, name, as_value(value))
        for case, name, value in tuples(db, f"{query} ORDER BY x.id", [AGE, case_id])
    ]


def listed(db: Connection) -> list[Row]:
    """The corrections in force, each under a name that its photo has now."""
    return db.execute(
        f"""SELECT min(c.file) AS file, x.box, attribute, value, x.reason, made FROM {_CASES}
        GROUP BY x.id ORDER BY 1, 2, attribute"""
    ).fetchall()


def lapsed(db: Connection) -> list[str]:
    """The files that were corrected, and whose image is no longer in the study."""
    query = f"SELECT DISTINCT file FROM corrections WHERE id NOT IN (SELECT x.id FROM {_CASES}) ORDER BY file"
    return [file for (file,) in tuples(db, query)]


def delete_of_attribute(db: Connection, attribute: str) -> None:
    db.execute("DELETE FROM corrections WHERE attribute = ?", [attribute])


def hand_to_rows(db: Connection) -> None:
    """Before a folder's images are forgotten, give their corrections to the imported rows bound to them."""
    of_unheld = f"image_id NOTNULL AND image_id {UNHELD}"
    db.execute(
        f"""INSERT INTO corrections (file, box, attribute, value, reason, made)
        SELECT DISTINCT l.file, x.box, attribute, value, x.reason, made
        FROM labels l JOIN (SELECT * FROM corrections WHERE {of_unheld}) x USING (image_id)"""
    )
    db.execute(f"DELETE FROM corrections WHERE {of_unheld}")


def delete_of_no_row(db: Connection) -> None:
    """Delete the corrections of imported rows that have been withdrawn."""
    db.execute("DELETE FROM corrections WHERE image_id IS NULL AND file NOT IN (SELECT file FROM cases)")
