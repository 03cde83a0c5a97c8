"""What steps and imports found: one path for measures and for providers' answers."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal

import orjson

from ageaudit.db import values
from ageaudit.db.connection import IN_LIST, Connection, Row, dump, scalar, tuples
from ageaudit.db.result import Box, Result, box_text, parse_box

Key = Literal["target_id", "label_id"]

ANSWER = "coalesce(estimate, score, decision)"
"""SQL for a result's answer, of whichever kind."""


def save(db: Connection, step_id: int, key: Key, found: Mapping[int, Result], variant_id: int = 0) -> None:
    """Store results by target, or by imported row, in place of any earlier ones."""
    earlier = f"step_id = {step_id:d} AND variant_id = {variant_id:d} AND {key} {IN_LIST}"
    delete(db, earlier, [dump(list(found))])
    by_id = dict(enumerate(found.values(), _next_id(db)))
    gap_id = cache(partial(_gap_id, db))
    db.executemany(
        f"""INSERT INTO results (id, step_id, variant_id, {key},
            outcome, reason, retry, estimate, low, high, score, decision, over_age, seconds,
            box, gap_id, data, stored)
        VALUES (:id, {step_id:d}, {variant_id:d}, :key,
            :outcome, :reason, :retry, :estimate, :low, :high, :score, :decision, :over, :seconds,
            :box, :gap_id, :data, CURRENT_TIMESTAMP)""",
        [
            dict(
                vars(result),
                id=id_,
                key=about,
                box=box_text(result.box),
                gap_id=gap_id(dump(result.missing)) if result.missing else None,
            )
            for about, (id_, result) in zip(found, by_id.items(), strict=True)
        ],
    )
    values.write_rows(db, step_id, {id_: result.attributes for id_, result in by_id.items()})
    db.executemany(
        "INSERT INTO responses VALUES (?, ?, ?)",
        [
            (id_, dump(result.request) if result.request else None, result.raw)
            for id_, result in by_id.items()
            if result.raw is not None or result.request
        ],
    )


def save_faces(db: Connection, image_id: int, faces: Sequence[tuple[Box, float]]) -> None:
    db.execute("DELETE FROM faces WHERE image_id = ?", [image_id])
    db.executemany(
        "INSERT INTO faces VALUES (?, ?, ?, ?)",
        [(image_id, number, box_text(box), score) for number, (box, score) in enumerate(faces, 1)],
    )


def faces(db: Connection, image_id: int) -> list[Box]:
    rows = tuples(db, "SELECT box FROM faces WHERE image_id = ? ORDER BY number", [image_id])
    return [box for (text,) in rows if (box := parse_box(text))]


def from_row(db: Connection, row: Row) -> Result:
    """A row of `results` with its attributes, and without any response."""
    gaps = scalar(db, "SELECT reasons FROM gaps WHERE id = ?", [row["gap_id"]])
    return Result(
        **{
            name: row[name]
            for name in ("outcome", "estimate", "low", "high", "score", "reason", "data", "seconds")
        },
        decision=None if row["decision"] is None else bool(row["decision"]),
        over=row["over_age"],
        attributes=values.read_row(db, row["step_id"], row["id"]),
        missing=orjson.loads(gaps) if gaps else {},
        retry=bool(row["retry"]),
        box=parse_box(row["box"]),
    )


def delete(db: Connection, condition: str, parameters: Sequence[Any] = ()) -> int:
    """Delete the results that meet a condition, with their attributes and responses. Returns how many."""
    ids = f"IN (SELECT id FROM results WHERE {condition})"
    step_ids = tuples(db, f"SELECT DISTINCT step_id FROM results WHERE {condition}", parameters)
    if not step_ids:
        return 0
    for (step_id,) in step_ids:
        values.delete(db, step_id, ids, parameters)
    db.execute(f"DELETE FROM responses WHERE result_id {ids}", parameters)
    return db.execute(f"DELETE FROM results WHERE {condition}", parameters).rowcount


def delete_of_step(db: Connection, step_id: int) -> None:
    values.drop(db, step_id)
    delete(db, "step_id = ?", [step_id])


def delete_for_other_box(db: Connection, step_ids: Sequence[int], boxes: Mapping[int, Box | None]) -> int:
    """Delete these steps' results for each target whose box is no longer the one that they were given."""
    query = f"""SELECT id, target_id, box FROM results WHERE step_id {IN_LIST}
        AND variant_id IN (SELECT id FROM variants) AND target_id {IN_LIST}"""
    rows = tuples(db, query, [dump(step_ids), dump(list(boxes))])
    outdated = [id_ for id_, target, box in rows if box != box_text(boxes[target])]
    return delete(db, f"id {IN_LIST}", [dump(outdated)])


def drop_data(db: Connection, step_id: int) -> int:
    """Delete what a step kept for others, and have the next job make it again. Returns the count."""
    query = "UPDATE results SET data = NULL, retry = 1 WHERE step_id = ? AND data IS NOT NULL"
    return db.execute(query, [step_id]).rowcount


def lacks_data(db: Connection, step_id: int) -> bool:
    return not scalar(db, f"SELECT 1 {_untouched(step_id)} AND data IS NOT NULL LIMIT 1")


def has_answers(db: Connection, step_id: int) -> bool:
    """Whether a live provider has ever done anything but fail."""
    return bool(scalar(db, f"SELECT 1 {_untouched(step_id)} AND outcome != 'failed' LIMIT 1"))


def is_ageless(db: Connection, step_id: int) -> bool:
    """Whether a live provider has found faces, and never given an answer about their age."""
    query = f"SELECT count(*) > 0 AND count({ANSWER}) = 0 {_untouched(step_id)} AND outcome = 'ok'"
    return bool(scalar(db, query))


def any_answer(db: Connection, step_id: int) -> Result | None:
    """One of a live provider's answers, all of which are of one kind."""
    rows = db.execute(f"SELECT * {_untouched(step_id)} AND {ANSWER} IS NOT NULL LIMIT 1").fetchall()
    return from_row(db, rows[0]) if rows else None


def response_times(db: Connection, step_id: int) -> list[tuple[Any, ...]]:
    """Case id, target id, whether it failed, and seconds, wherever a live provider was asked."""
    return tuples(
        db,
        f"""SELECT c.id, c.target_id, r.outcome = 'failed', r.seconds FROM cases c CROSS JOIN results r
        WHERE r.step_id = {step_id:d} AND r.variant_id = 0 AND r.target_id = c.target_id""",
    )


def first_failure(db: Connection, step_id: int) -> str | None:
    reason: str | None = scalar(db, f"SELECT reason {_untouched(step_id)} AND outcome = 'failed' LIMIT 1")
    return reason


def retry_failures(db: Connection, step_id: int, *, ageless: bool) -> None:
    """Have a step tried again wherever it failed and, if `ageless`, wherever it found a face and no age."""
    db.execute(
        f"""UPDATE results SET retry = 1 WHERE step_id = ? AND target_id IS NOT NULL
        AND (outcome = 'failed' OR ? AND outcome = 'ok' AND {ANSWER} IS NULL)""",
        [step_id, ageless],
    )


def variant_id(db: Connection, factor: str, dose: float) -> int:
    db.execute("INSERT OR IGNORE INTO variants (factor, dose) VALUES (?, ?)", [factor, dose])
    return int(scalar(db, "SELECT id FROM variants WHERE (factor, dose) = (?, ?)", [factor, dose]))


def _untouched(step_id: int) -> str:
    return f"FROM results WHERE step_id = {step_id:d} AND variant_id = 0 AND target_id IS NOT NULL"


def _next_id(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(id), 0) + 1 FROM results"))


def _gap_id(db: Connection, reasons: str) -> int | None:
    """Most results lack the same few attributes for the same reasons, so each such set is stored once."""
    known = scalar(db, "SELECT id FROM gaps WHERE reasons = ?", [reasons])
    return int(known) if known else db.execute("INSERT INTO gaps (reasons) VALUES (?)", [reasons]).lastrowid
