"""Imported estimates, which belong both to a provider and to the source that brought their rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from ageaudit.db import bulk, results, values
from ageaudit.db.connection import Connection, scalar, tuples
from ageaudit.db.sources import Source

_FROM_SOURCE = "step_id = ? AND label_id BETWEEN ? AND ?"


def add(db: Connection, step_id: int, columns: Mapping[str, Sequence[Any]]) -> None:
    """Add a table's answers, given as columns of `results`."""
    bulk.insert(db, "results", columns, step_id=step_id)


def feeds(db: Connection, source: Source, step_id: int) -> bool:
    """Whether any of the provider's estimates came from this source."""
    return bool(scalar(db, f"SELECT 1 FROM results WHERE {_FROM_SOURCE} LIMIT 1", _key(source, step_id)))


def estimates(db: Connection, source: Source, step_id: int) -> list[tuple[Any, ...]]:
    """The id of each row, and the provider's answer there."""
    return tuples(
        db, f"SELECT label_id, {results.ANSWER} FROM results WHERE {_FROM_SOURCE}", _key(source, step_id)
    )


def copy(db: Connection, source: Source, step_id: int, to_step_id: int) -> None:
    """Give another version of the provider the same estimates."""
    fields = "label_id, outcome, reason, estimate, low, high, score, decision, over_age, stored"
    db.execute(
        f"INSERT INTO results (step_id, {fields}) SELECT ?, {fields} FROM results WHERE {_FROM_SOURCE}",
        [to_step_id, *_key(source, step_id)],
    )


def move(db: Connection, source: Source, step_id: int, to_step_id: int) -> None:
    """Hand the estimates and their responses to an earlier version, whose attributes are never analysed."""
    values.delete(db, step_id, f"IN (SELECT id FROM results WHERE {_FROM_SOURCE})", _key(source, step_id))
    db.execute(f"UPDATE results SET step_id = ? WHERE {_FROM_SOURCE}", [to_step_id, *_key(source, step_id)])


def delete(db: Connection, source: Source, step_id: int | None = None) -> None:
    """Delete the estimates that a source brought, for one provider or for all."""
    if step_id is None:
        results.delete(db, "label_id BETWEEN ? AND ?", [source.first_row, source.last_row])
    else:
        results.delete(db, _FROM_SOURCE, _key(source, step_id))


def _key(source: Source, step_id: int) -> list[int | None]:
    return [step_id, source.first_row, source.last_row]
