"""The study's revision and measuring set-up."""

from typing import NamedTuple

import orjson

from ageaudit.db.connection import Connection, dump


class Revision(NamedTuple):
    """Changes whenever a result might. Exclusions count apart, since they leave packed columns valid."""

    data: int
    edits: int


def revision(db: Connection) -> Revision:
    return Revision(*db.execute("SELECT revision, edits FROM state").fetchone())


def mark_changed(db: Connection) -> None:
    db.execute("UPDATE state SET revision = revision + 1")


def setup(db: Connection) -> dict[str, str]:
    """What the stored measures were made with; empty while there are none."""
    row = db.execute("SELECT setup FROM state WHERE EXISTS (SELECT 1 FROM measures)").fetchone()
    record: dict[str, str] = orjson.loads(row[0]) if row else {}
    return record


def start_measuring(db: Connection, record: dict[str, str]) -> None:
    """Drop the measures of any other set-up, so that two are never mixed."""
    db.execute("DELETE FROM measures")
    db.execute("UPDATE state SET setup = ?", [dump(record)])
