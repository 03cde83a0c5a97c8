"""Storing measures and answers."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol

from ageaudit.db.connection import Connection, dump


class Reply(Protocol):
    """The fields of an answer, which the engine defines."""

    @property
    def outcome(self) -> str: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def passing(self) -> bool: ...
    @property
    def estimate(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def attributes(self) -> Mapping[str, Any]: ...
    @property
    def raw(self) -> str | None: ...
    @property
    def request(self) -> Mapping[str, Any] | None: ...


def save_measure(
    db: Connection,
    image_id: int,
    *,
    outcome: str,
    reason: str | None,
    passing: bool = False,
    box: tuple[int, ...] | None = None,
    values: Mapping[str, Any] | None = None,
    missing: Mapping[str, str] | None = None,
) -> None:
    db.execute(
        "INSERT OR REPLACE INTO measures VALUES (?, ?, ?, ?, ?, ?, ?)",
        [image_id, outcome, reason, passing, box and dump(box), dump(values or {}), dump(missing or {})],
    )


def save_answers(
    db: Connection,
    provider_id: int,
    owner: Literal["image_id", "photo_id"],
    answers: Iterable[tuple[int, Reply]],
    variant_id: int = 0,
) -> None:
    """Store answers by image when live and by photo when imported, replacing any earlier ones."""
    insert = f"""INSERT OR REPLACE INTO answers
        (provider_id, variant_id, {owner}, outcome, reason, passing, estimate, low, high, attributes)
        VALUES ({provider_id:d}, {variant_id:d}, ?, ?, ?, ?, ?, ?, ?, ?)"""
    for key, a in answers:
        row = (key, a.outcome, a.reason, a.passing, a.estimate, a.low, a.high, dump(a.attributes))
        answer_id = db.execute(insert, row).lastrowid
        if a.raw is not None or a.request:
            request = dump(a.request) if a.request else None
            db.execute("INSERT INTO responses VALUES (?, ?, ?)", [answer_id, request, a.raw])


def imported_estimates(db: Connection, provider_id: int) -> dict[int, float]:
    rows = db.execute(
        "SELECT photo_id, estimate FROM answers WHERE provider_id = ? AND estimate IS NOT NULL", [provider_id]
    )
    return dict(map(tuple, rows))


def has_answers(db: Connection, provider_id: int) -> bool:
    """Whether a live provider has ever done anything but fail."""
    query = """SELECT 1 FROM answers
        WHERE provider_id = ? AND variant_id = 0 AND image_id IS NOT NULL AND outcome != 'failed' LIMIT 1"""
    return db.execute(query, [provider_id]).fetchone() is not None


def is_ageless(db: Connection, name: str) -> bool:
    """Whether a live provider has found faces, and never given an age."""
    query = """SELECT count(*) > 0 AND count(estimate) = 0 FROM answers JOIN providers v ON v.id = provider_id
        WHERE v.name = ? AND variant_id = 0 AND outcome = 'ok' AND image_id IS NOT NULL"""
    return bool(db.execute(query, [name]).fetchone()[0])


def first_failure(db: Connection, provider_id: int) -> str | None:
    query = "SELECT reason FROM answers WHERE provider_id = ? AND outcome = 'failed' LIMIT 1"
    row = db.execute(query, [provider_id]).fetchone()
    return row[0] if row else None


def retry_answers(db: Connection, provider_id: int) -> None:
    """Have a provider asked again wherever it failed or gave no age."""
    db.execute(
        """UPDATE answers SET passing = 1 WHERE provider_id = ? AND image_id IS NOT NULL
        AND (outcome = 'failed' OR outcome = 'ok' AND estimate IS NULL)""",
        [provider_id],
    )


def retry_measures(db: Connection) -> None:
    db.execute("UPDATE measures SET passing = 1 WHERE outcome = 'failed'")


def variant_id(db: Connection, factor: str, dose: float) -> int:
    db.execute("INSERT OR IGNORE INTO variants (factor, dose) VALUES (?, ?)", [factor, dose])
    return int(
        db.execute("SELECT id FROM variants WHERE (factor, dose) = (?, ?)", [factor, dose]).fetchone()[0]
    )
