"""The folders, label tables and imports that a study draws on."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import orjson

from ageaudit.db.connection import Connection, dump, scalar, storable

RESPONSES = {"responses": True}
"""The options of an import that holds a service's saved responses."""


@dataclass(frozen=True, kw_only=True)
class Source:
    kind: str
    """`folder`, `labels` or `import`."""
    path: Path | None
    """None for labels that come from the photos' paths."""
    folder_id: int | None = None
    prefix: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    sha256: str | None = None
    digest: str | None = None
    status: str = "current"
    """`writing` until all its rows are stored. An import that feeds only earlier versions of providers is
    `retired`. One whose table has been imported again since is `reimported`."""
    turn: int = 0
    first_row: int | None = None
    last_row: int | None = None
    id: int = 0

    @property
    def folder(self) -> Path:
        """The path of a source that is a folder, which always has one."""
        assert self.kind == "folder" and self.path is not None
        return self.path

    def is_same_table(self, other: "Source") -> bool:
        """Whether both are readings of one table. Each sheet of a workbook is a table of its own."""
        return all(
            (
                self.kind == other.kind,
                self.path == other.path,
                self.folder_id == other.folder_id,
                self.options.get("sheet") == other.options.get("sheet"),
            )
        )

    @property
    def rows(self) -> range:
        """The ids of its rows in `labels`."""
        if self.first_row is None or self.last_row is None:
            return range(0)
        return range(self.first_row, self.last_row + 1)


def listed(db: Connection, *kinds: str) -> list[Source]:
    """The whole sources of these kinds, or of any, in the order in which they were last read."""
    return [source for source in _all(db, "status != 'writing'") if not kinds or source.kind in kinds]


def half_written(db: Connection) -> list[Source]:
    return _all(db, "status = 'writing'")


def _all(db: Connection, condition: str) -> list[Source]:
    sources = []
    for row in db.execute(f"SELECT * FROM sources WHERE {condition} ORDER BY turn, id").fetchall():
        path = None if row["path"] is None else Path(os.fsdecode(row["path"]))
        sources.append(Source(**{**dict(row), "path": path, "options": orjson.loads(row["options"])}))
    return sources


def next_turn(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(turn), 0) + 1 FROM sources"))


def with_rows(db: Connection, source: Source, count: int) -> Source:
    """The source with ids set aside for this many rows."""
    last = scalar(db, "SELECT coalesce(max(last_row), 0) FROM sources")
    return replace(source, first_row=last + 1, last_row=last + count)


def save(db: Connection, source: Source) -> Source:
    """Add the source, or update it if it has an id. Returns it with its id."""
    row = vars(source) | {
        "id": source.id or None,
        "path": source.path and storable(source.path),
        "options": dump(source.options),
    }
    saved = db.execute(f"INSERT OR REPLACE INTO sources ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    return replace(source, id=saved.lastrowid or 0)


def digest(db: Connection, source_id: int) -> str | None:
    stored: str | None = scalar(db, "SELECT digest FROM sources WHERE id = ?", [source_id])
    return stored


def set_digest(db: Connection, source_id: int, digest: str | None) -> None:
    db.execute("UPDATE sources SET digest = ? WHERE id = ?", [digest, source_id])


def delete(db: Connection, source: Source) -> None:
    db.execute("DELETE FROM sources WHERE id = ?", [source.id])
