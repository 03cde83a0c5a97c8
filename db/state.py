"""The study's revision, and the folder that its stored paths were written from."""

import os
from pathlib import Path
from typing import NamedTuple

from ageaudit.db.connection import Connection, scalar, storable


class Revision(NamedTuple):
    """Changes whenever a result might. Exclusions count apart, since they leave packed columns valid."""

    data: int
    edits: int


def revision(db: Connection) -> Revision:
    return Revision(*db.execute("SELECT revision, edits FROM state").fetchone())


def mark_changed(db: Connection) -> None:
    db.execute("UPDATE state SET revision = revision + 1")


def mark_edited(db: Connection) -> None:
    db.execute("UPDATE state SET edits = edits + 1")


def home(db: Connection) -> Path | None:
    stored = scalar(db, "SELECT home FROM state")
    return None if stored is None else Path(os.fsdecode(stored))


def set_home(db: Connection, folder: Path) -> None:
    db.execute("UPDATE state SET home = ?", [storable(folder)])
