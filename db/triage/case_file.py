"""The tables that make a study a case file, and the one row of its settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from ageaudit.db import state
from ageaudit.db.connection import Connection, dump, open_file, scalar
from ageaudit.db.errors import AuditError
from ageaudit.db.results import ANSWER
from ageaudit.db.study_file import format_of, is_blank

# Only a case file has these, so that an audit does not pay for the index.
_TABLES = (
    """CREATE TABLE triage (
    provider_id INTEGER REFERENCES steps,  -- whose answers the queue shows
    legal_age INTEGER NOT NULL,
    miss_rate REAL NOT NULL,
    audit TEXT,                 -- JSON: which audit was read, and what its faces are like
    audited BLOB,               -- its ages, answers and subject numbers, from which the rule is made
    rule TEXT,                  -- JSON: the lowest and highest answer for each age
    listed INTEGER NOT NULL DEFAULT 0  -- 1 once the latest job has listed the whole folder
)""",
    """CREATE TABLE triage_faces (
    target_id INTEGER PRIMARY KEY REFERENCES targets,
    image_id INTEGER NOT NULL REFERENCES images,
    number INTEGER NOT NULL,    -- 1 for the largest
    width INTEGER NOT NULL,     -- the shorter side of its box
    tilt INTEGER NOT NULL       -- degrees from upright, from 0 to 180
)""",
    "CREATE INDEX triage_faces_by_image ON triage_faces (image_id, number)",
    f"CREATE INDEX results_by_answer ON results (step_id, {ANSWER})",
    """CREATE TABLE judgements (
    id INTEGER PRIMARY KEY,
    target_id INTEGER REFERENCES targets,  -- a face or a whole image, in all its copies,
    photo_id INTEGER REFERENCES photos,    -- or else a file that holds no readable image
    size INTEGER,               -- that file's size, which tells when another has taken its name
    judgement TEXT NOT NULL,
    examiner TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone TEXT,                -- when it was undone or replaced; no row is ever deleted
    CHECK ((target_id IS NULL) != (photo_id IS NULL))
)""",
    "CREATE UNIQUE INDEX judgements_by_target ON judgements (target_id) WHERE undone IS NULL",
    "CREATE UNIQUE INDEX judgements_by_photo ON judgements (photo_id) WHERE undone IS NULL",
)


@dataclass(frozen=True)
class Settings:
    provider_id: int | None
    legal_age: int
    miss_rate: float
    audit: dict[str, Any] | None
    rule: dict[str, Any] | None
    listed: bool


def is_case_file(db: Connection) -> bool:
    return _has_table(db, "triage")


def _has_table(db: Connection, name: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [name]))


def exists(path: Path) -> bool:
    """Whether a triage has begun here. An audit is refused, and is not upgraded by this."""
    if is_blank(path):
        return False
    with open_file(path) as db:
        format_of(db, path)
        refuse_audit(db, path)
        return is_case_file(db)


def refuse_audit(db: Connection, path: Path) -> None:
    is_empty = _has_table(db, "steps") and not scalar(db, "SELECT 1 FROM sources UNION SELECT 1 FROM steps")
    if not (is_case_file(db) or is_empty):
        raise AuditError(
            f"{path} holds an audit, and a triage needs a file of its own. It was left as it is.",
            "Name the audit with --audit, and another file with --db, such as --db case.db.",
        )


def refuse_case_file(db: Connection, path: Path) -> None:
    if is_case_file(db):
        raise AuditError(
            f"{path} is the case file of a triage, not an audit. It was left as it is.",
            "List it with `ageaudit queue`, resume it with `ageaudit triage`, or name an audit with --db.",
        )


def create(db: Connection, legal_age: int, miss_rate: float) -> None:
    for statement in _TABLES:
        db.execute(statement)
    db.execute("INSERT INTO triage (legal_age, miss_rate) VALUES (?, ?)", [legal_age, miss_rate])


def settings(db: Connection) -> Settings:
    [row] = db.execute("SELECT provider_id, legal_age, miss_rate, audit, rule, listed FROM triage").fetchall()
    read = {name: orjson.loads(row[name] or "null") for name in ("audit", "rule")}
    return Settings(**{**dict(row), **read, "listed": bool(row["listed"])})


def audited(db: Connection) -> bytes | None:
    packed: bytes | None = scalar(db, "SELECT audited FROM triage")
    return packed


def save(db: Connection, new: Settings, audited: bytes | None) -> None:
    db.execute(
        """UPDATE triage SET provider_id = :provider_id, legal_age = :legal_age, miss_rate = :miss_rate,
        audit = :audit, audited = :audited, rule = :rule, listed = :listed""",
        vars(new)
        | {"audit": new.audit and dump(new.audit), "rule": new.rule and dump(new.rule), "audited": audited},
    )
    state.mark_changed(db)


def set_listed(db: Connection, listed: bool) -> None:
    db.execute("UPDATE triage SET listed = ?", [listed])
    state.mark_changed(db)
