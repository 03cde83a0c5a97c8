"""Reading cases and their results: in bulk for analyses, and one at a time for display."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from ageaudit.db import stages, steps
from ageaudit.db.connection import IN_LIST, Connection, Row, dump, tuples
from ageaudit.db.result import DETECT
from ageaudit.db.results import ANSWER

Chunks = Iterator[list[tuple[Any, ...]]]
Among = Sequence[int] | None
"""The ids of some cases, or None for all."""
CHUNK = 20_000


def _chunks(db: Connection, query: str, parameters: Sequence[str] = (), among: Among = None) -> Chunks:
    """Run a query over `cases c` in parts. Each is fetched whole, so a writer never waits long."""
    if among is None:
        [(first, last)] = tuples(db, "SELECT (SELECT min(id) FROM cases), (SELECT max(id) FROM cases)")
        query += " AND c.id >= ? AND c.id < ?"
        parts: list[list[object]] = [[at, at + CHUNK] for at in range(first or 1, (last or 0) + 1, CHUNK)]
    else:
        query += f" AND c.id {IN_LIST}"
        parts = [[dump(among[at : at + CHUNK])] for at in range(0, len(among), CHUNK)]
    for part in parts:
        if rows := tuples(db, query, [*parameters, *part]):
            yield rows


def basics(db: Connection) -> Chunks:
    """id, subject, age_low, age_high, and whether the case may enter an analysis unless it is excluded."""
    detection = stages.result_join(steps.measures(db).get(DETECT))
    return _chunks(
        db,
        f"""SELECT c.id, c.subject, c.age_low, c.age_high, c.outcome = 'ok' AND r.outcome IS NOT 'many_faces'
        FROM cases c {detection} WHERE TRUE""",
    )


def case_labels(db: Connection) -> Iterator[list[list[int]]]:
    """In parts, the columns id, rank and label id of the rows that give cases their attributes.

    Whole numbers leave SQLite three times as quickly in JSON as they do in rows.
    """
    query = """SELECT json_group_array(c.id), json_group_array(rank), json_group_array(label_id)
        FROM cases c JOIN case_labels ON case_id = c.id WHERE NOT superseded"""
    return (list(map(orjson.loads, columns)) for [columns] in _chunks(db, query))


def scale(db: Connection, step: steps.StoredStep) -> tuple[str, float | None]:
    """Whether a provider gives an `age`, `score` or `decision`, and the age that the last two are about."""
    key = "label_id" if step.imported else "target_id"
    query = f"""SELECT iif(estimate IS NOT NULL, 'age', iif(score IS NOT NULL, 'score', 'decision')), over_age
        FROM results WHERE step_id = ? AND variant_id = 0 AND {key} IS NOT NULL
        AND outcome = 'ok' AND {ANSWER} IS NOT NULL LIMIT 1"""
    [(gives, over)] = tuples(db, query, [step.id]) or [("age", None)]
    return gives, None if gives == "age" else over


def _answer(gives: str, over: float | None) -> str:
    """SQL for the answer of `results r`. One on another scale counts as none, since it cannot be compared."""
    if gives == "age":
        return "iif(r.outcome = 'ok', r.estimate, NULL)"
    return (
        f"iif(r.outcome = 'ok' AND r.over_age IS {'NULL' if over is None else repr(over)}, r.{gives}, NULL)"
    )


def results(db: Connection, step: steps.StoredStep, gives: str = "age", over: float | None = None) -> Chunks:
    """id, result id, answer, low and high, wherever the step has a result."""
    return _chunks(
        db,
        f"""SELECT c.id, r.id, {_answer(gives, over)}, r.low, r.high
        FROM cases c CROSS JOIN results r WHERE {stages.is_result_of(step)}""",
    )


def data(db: Connection, step: steps.StoredStep) -> Chunks:
    """id, and what the step kept for it."""
    return _chunks(
        db,
        f"""SELECT c.id, r.data FROM cases c CROSS JOIN results r
        WHERE {stages.is_result_of(step)} AND r.data IS NOT NULL""",
    )


def with_other_faces(db: Connection) -> list[tuple[Any, ...]]:
    """The file, number of faces and outcome of detection, where there are several and no label says which."""
    detection = stages.result_join(steps.measures(db).get(DETECT))
    return tuples(
        db,
        f"""SELECT c.file, (SELECT count(*) FROM faces WHERE image_id = t.image_id) AS faces, r.outcome
        FROM cases c JOIN targets t ON t.id = c.target_id {detection}
        WHERE {stages.COUNTED} AND c.box IS NULL AND faces > 1 ORDER BY r.outcome != 'ok', c.id""",
    )


def names(db: Connection, among: Among = None) -> Chunks:
    """id, file, subject and the label's box."""
    return _chunks(db, "SELECT c.id, c.file, c.subject, c.box FROM cases c WHERE TRUE", among=among)


def hashes(db: Connection, among: Among = None) -> Chunks:
    """id and sha256, of the cases that have an image."""
    return _chunks(
        db,
        """SELECT c.id, i.sha256 FROM cases c
        CROSS JOIN targets t ON t.id = c.target_id JOIN images i ON i.id = t.image_id""",
        among=among,
    )


def outcomes(db: Connection, stage: stages.Stage, among: Among) -> Chunks:
    """id, outcome and reason, of the cases that reach the stage."""
    return _chunks(
        db,
        f"SELECT c.id, {stage.outcome}, {stage.reason} FROM cases c {stage.join} WHERE {stage.reached}",
        among=among,
    )


def with_outcome(db: Connection, stage: stages.Stage, outcome: str | None) -> Chunks:
    """file, outcome and reason of a stage's cases with this outcome or, with none, of those left out."""
    wanted, parameters = ("= ?", [outcome]) if outcome else ("NOT IN ('ok', 'pending', 'not_asked')", [])
    return _chunks(
        db,
        f"""SELECT c.file, {stage.outcome}, {stage.reason} FROM cases c {stage.join}
        WHERE {stage.reached} AND {stage.outcome} {wanted}""",
        parameters,
    )


def lost(db: Connection) -> list[tuple[Any, ...]]:
    """The file and outcome of each labelled case whose file is gone or unreadable, and not excluded."""
    return tuples(
        db,
        """SELECT file, outcome FROM cases WHERE exclusion_id IS NULL AND (
            outcome = 'missing'
            OR outcome IN ('unreadable', 'too_large') AND age_low IS NOT NULL)""",
    )


def kept_without_file(db: Connection) -> list[str]:
    """The photos that a folder should hold and does not, which count only because an import has a row."""
    query = """SELECT file FROM cases WHERE exclusion_id IS NULL AND outcome = 'ok' AND target_id IS NULL
        AND (photo_id IS NOT NULL OR file IN (
            SELECT l.file FROM sources s JOIN labels l ON l.id BETWEEN s.first_row AND s.last_row
            WHERE s.folder_id IS NOT NULL AND s.status != 'writing'))"""
    return [file for (file,) in tuples(db, query)]


def stress_answers(db: Connection, step_id: int, gives: str, over: float | None) -> list[tuple[Any, ...]]:
    """case id, factor, dose, outcome and answer."""
    return tuples(
        db,
        f"""SELECT c.id, v.factor, v.dose, r.outcome, {_answer(gives, over)}
        FROM results r JOIN variants v ON v.id = r.variant_id JOIN cases c ON c.target_id = r.target_id
        WHERE r.step_id = ? AND r.variant_id > 0 AND r.target_id IS NOT NULL AND {stages.COUNTED}""",
        [step_id],
    )


def cases_of_file(db: Connection, file: str) -> list[Row]:
    """Each case of one file with all that is known of its photo, those that count first."""
    measuring = stages.measuring(db)
    return db.execute(
        f"""SELECT c.id, c.file, c.box, c.subject, c.age_low, c.age_high,
            {stages.INGEST.outcome} AS outcome, {stages.INGEST.reason} AS reason,
            iif(r.id IS NULL, NULL, {measuring.outcome}) AS measure_outcome,
            {measuring.reason} AS measure_reason,
            t.image_id, i.sha256, s.path AS folder, p.path
        FROM cases c {measuring.join}
        LEFT JOIN photos p ON p.id = c.photo_id LEFT JOIN sources s ON s.id = p.source_id
        LEFT JOIN targets t ON t.id = c.target_id LEFT JOIN images i ON i.id = t.image_id
        WHERE c.file = ? ORDER BY c.outcome != 'ok', c.id""",
        [file],
    ).fetchall()


def label_ids_of(db: Connection, case_id: int) -> list[int]:
    """The rows that give a case its attributes, the one that counts most last."""
    query = "SELECT label_id FROM case_labels WHERE case_id = ? AND NOT superseded ORDER BY rank DESC"
    return [label_id for (label_id,) in tuples(db, query, [case_id])]


def result_of(db: Connection, step: steps.StoredStep, case_id: int) -> Row | None:
    query = f"SELECT r.* FROM cases c CROSS JOIN results r WHERE c.id = ? AND {stages.is_result_of(step)}"
    rows = db.execute(query, [case_id]).fetchall()
    return rows[0] if rows else None
