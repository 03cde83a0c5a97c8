"""The folders and imported tables that a study draws on."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from ageaudit.db.connection import Connection, dump, storable


@dataclass(frozen=True)
class Source:
    kind: str
    path: Path
    prefix: str
    label_table: Path | None
    """Relative to `path` when it lies inside the folder, so that it moves with the photos."""
    options: dict[str, Any]
    id: int | None = None


def listed(db: Connection, kind: str) -> list[Source]:
    return [
        Source(
            kind,
            Path(os.fsdecode(row["path"])),
            row["prefix"],
            row["label_table"] and Path(os.fsdecode(row["label_table"])),
            orjson.loads(row["options"]),
            row["id"],
        )
        for row in db.execute("SELECT * FROM sources WHERE kind = ? ORDER BY turn", [kind]).fetchall()
    ]


def save(db: Connection, source: Source) -> int:
    table = source.label_table and storable(source.label_table)
    [(source_id,)] = db.execute(
        """INSERT INTO sources (id, kind, path, prefix, label_table, options, turn)
        VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(turn), 0) + 1 FROM sources))
        ON CONFLICT (id) DO UPDATE SET (path, label_table, options, turn)
            = (excluded.path, excluded.label_table, excluded.options, excluded.turn)
        RETURNING id""",
        [source.id, source.kind, storable(source.path), source.prefix, table, dump(source.options)],
    )
    return int(source_id)


def swap_digest(db: Connection, source_id: int, digest: str | None) -> bool:
    """Record what the source now holds, and return whether that is news."""
    query = "UPDATE sources SET digest = :digest WHERE id = :id AND digest IS NOT :digest"
    return db.execute(query, {"id": source_id, "digest": digest}).rowcount > 0
