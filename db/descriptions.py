"""The flags that a user has described in words. Every description that was ever tried is kept."""

from typing import NamedTuple

from ageaudit.db.connection import Connection, scalar, tuples


class Description(NamedTuple):
    name: str
    """Its attribute's, such as `appearance.food`."""
    text: str
    direction: bytes
    cut: float


def current(db: Connection) -> dict[str, Description]:
    rows = tuples(db, "SELECT name, text, direction, cut FROM descriptions WHERE current ORDER BY name")
    return {row[0]: Description(*row) for row in rows}


def direction_of(db: Connection, text: str) -> bytes | None:
    direction: bytes | None = scalar(db, "SELECT direction FROM descriptions WHERE text = ? LIMIT 1", [text])
    return direction


def save(db: Connection, description: Description) -> None:
    remove(db, description.name)
    db.execute("INSERT INTO descriptions (name, text, direction, cut) VALUES (?, ?, ?, ?)", description)


def remove(db: Connection, name: str) -> None:
    db.execute("UPDATE descriptions SET current = 0 WHERE name = ?", [name])


def scores(db: Connection, step_id: int) -> list[tuple[int, float]]:
    """The id and score of each of a described flag's results."""
    return tuples(
        db, "SELECT id, estimate FROM results WHERE step_id = ? AND estimate IS NOT NULL", [step_id]
    )


def count_discarded(db: Connection) -> int:
    """The distinct texts and cuts that were tried and are no longer in use."""
    query = "SELECT text, cut FROM descriptions EXCEPT SELECT text, cut FROM descriptions WHERE current"
    return len(tuples(db, query))
