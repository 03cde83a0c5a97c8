"""Storing the cases, which the engine makes from all sources together."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ageaudit.db import bulk
from ageaudit.db.connection import Connection, scalar, tuples


def first_id(db: Connection) -> int | None:
    """Changes each time that the cases are made afresh, since their ids are never used again."""
    first: int | None = scalar(db, "SELECT min(id) FROM cases")
    return first


def next_id(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(id), 0) + 1 FROM cases"))


def target_ids(db: Connection, wanted: Iterable[tuple[int, str]]) -> dict[tuple[int, str], int]:
    """The id of each target by its image's id and its box, after adding any of `wanted` that are new."""
    db.executemany("INSERT OR IGNORE INTO targets (image_id, box) VALUES (?, ?)", wanted)
    return {
        (image, box): target for image, box, target in tuples(db, "SELECT image_id, box, id FROM targets")
    }


def replace_all(
    db: Connection, columns: Mapping[str, Sequence[Any]], labels: Mapping[str, Sequence[int]]
) -> None:
    """Store the cases and the rows of `case_labels`, both given as columns."""
    db.execute("DELETE FROM cases")
    db.execute("DELETE FROM case_labels")
    bulk.insert(db, "cases", columns)
    bulk.insert(db, "case_labels", labels)


def any_age(db: Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM cases WHERE age_low IS NOT NULL LIMIT 1"))


def ages(db: Connection) -> list[tuple[str, float]]:
    """The file and age of each case that has one. A range gives its middle."""
    return tuples(db, "SELECT file, (age_low + age_high) / 2 FROM cases WHERE age_low IS NOT NULL")


def boxes(db: Connection) -> list[tuple[str, str]]:
    """The file and box of each case that has a box."""
    return tuples(db, "SELECT file, box FROM cases WHERE box IS NOT NULL")


def ids_with_boxes(db: Connection) -> list[int]:
    return [case_id for (case_id,) in tuples(db, "SELECT id FROM cases WHERE box IS NOT NULL")]


def has_file(db: Connection, file: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM cases WHERE file = ? LIMIT 1", [file]))


def files_without_photo(db: Connection) -> list[str]:
    """The names that rows give, and that no folder has ever held."""
    return [file for (file,) in tuples(db, "SELECT file FROM cases WHERE photo_id IS NULL")]
