"""The record of each job, and its progress."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from ageaudit.db import lock
from ageaudit.db.connection import Connection, dump


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    rate: float | None
    """Pieces of work a second, lately."""

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.rate if self.rate else None


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    """`run`, `stress` or `import`."""
    state: str
    """`running`, `done`, `stopped`, `interrupted`, `needs_consent`, `failed` or `dead`."""
    owner: str
    options: dict[str, Any]
    started: str
    ended: str | None
    stop_asked: bool
    notes: list[str]
    message: str | None
    progress: list[Progress]


def begin(db: Connection, kind: str, owner: str, options: Mapping[str, Any]) -> int:
    """Record a job whose process holds the lock, which proves that any other running job is dead."""
    db.execute("UPDATE jobs SET state = 'dead' WHERE state = 'running'")
    added = db.execute(
        "INSERT INTO jobs (kind, owner, options) VALUES (?, ?, ?)", [kind, owner, dump(options)]
    )
    return added.lastrowid or 0


def report(db: Connection, job_id: int, progress: Iterable[Progress], notes: list[str]) -> None:
    db.execute("UPDATE jobs SET notes = ? WHERE id = ?", [dump(notes), job_id])
    db.executemany(
        """INSERT INTO progress VALUES (?, ?, ?, ?, ?) ON CONFLICT (job_id, stage)
        DO UPDATE SET done = excluded.done, total = excluded.total, rate = excluded.rate""",
        [(job_id, p.stage, p.done, p.total, p.rate) for p in progress],
    )


def end(db: Connection, job_id: int, state: str, message: str | None) -> None:
    db.execute(
        "UPDATE jobs SET state = ?, message = ?, ended = CURRENT_TIMESTAMP WHERE id = ?",
        [state, message, job_id],
    )


def ask_to_stop(db: Connection) -> None:
    db.execute("UPDATE jobs SET stop_asked = 1 WHERE state = 'running'")


def stop_asked(db: Connection, job_id: int) -> bool:
    return bool(db.execute("SELECT stop_asked FROM jobs WHERE id = ?", [job_id]).fetchone()[0])


def recent(db: Connection, study: Path, limit: int) -> list[Job]:
    """The latest jobs, newest first."""
    # Look at the lock on both sides of the read, since a job may start or end in between.
    held = lock.is_held(study)
    rows = db.execute("SELECT * FROM jobs ORDER BY id DESC LIMIT ?", [limit]).fetchall()
    held = held or lock.is_held(study)
    stages = "SELECT stage, done, total, rate FROM progress WHERE job_id = ? ORDER BY rowid"
    return [
        Job(
            **{
                **dict(row),
                "state": "dead" if row["state"] == "running" and not held else row["state"],
                "options": orjson.loads(row["options"]),
                "stop_asked": bool(row["stop_asked"]),
                "notes": orjson.loads(row["notes"]),
                "progress": [Progress(*stage) for stage in db.execute(stages, [row["id"]]).fetchall()],
            }
        )
        for row in rows
    ]
