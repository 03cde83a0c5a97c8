"""The steps from an empty file, or one in any released format, to the current format. Add to the end."""

from typing import cast

from sqlite_utils import Database, Migrations

from ageaudit.db import format_1, photo_facts
from ageaudit.db.connection import Connection, schema_editor
from ageaudit.db.schema import APPLICATION_ID, FORMAT, FORMAT_2

migrations = Migrations("ageaudit")


@migrations()
def format_2(database: Database) -> None:
    db = cast(Connection, database.conn)
    holds_format_1 = database.table("photos").exists()
    if holds_format_1:
        format_1.set_aside(db)
    database.executescript(FORMAT_2)
    if holds_format_1:
        format_1.convert(db)


def apply_migrations(db: Connection) -> None:
    """Apply those that the file lacks, inside the caller's transaction."""
    migrations.apply(schema_editor(db))
    photo_facts.refresh(db)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
