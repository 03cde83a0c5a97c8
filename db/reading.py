"""Reading photos and their results: in bulk for analyses, and one at a time for display."""

from collections.abc import Iterator, Sequence
from typing import Any

from ageaudit.db import providers, stages
from ageaudit.db.connection import Connection, Row, dump

Chunks = Iterator[list[tuple[Any, ...]]]
Among = Sequence[int] | None
"""The ids of some photos, or None for all."""
CHUNK = 20_000


def _chunks(db: Connection, query: str, parameters: Sequence[str] = (), among: Among = None) -> Chunks:
    """Run a query over `photos p` in parts. Each is fetched whole, so a writer never waits long."""
    cursor = db.cursor()
    cursor.row_factory = None
    [(last,)] = cursor.execute("SELECT coalesce(max(id), 0) FROM photos").fetchall()
    for start in range(0, last if among is None else len(among), CHUNK):
        if among is None:
            cursor.execute(f"{query} AND p.id > ? AND p.id <= ?", [*parameters, start, start + CHUNK])
        else:
            ids = dump(among[start : start + CHUNK])
            cursor.execute(f"{query} AND p.id IN (SELECT value FROM json_each(?))", [*parameters, ids])
        if rows := cursor.fetchall():
            yield rows


def first_by_name(db: Connection, limit: int) -> list[int]:
    return [
        photo for (photo,) in db.execute("SELECT id FROM photos ORDER BY file LIMIT ?", [limit]).fetchall()
    ]


def photos(db: Connection, among: Among = None) -> Chunks:
    """id, file, subject, age_low, age_high, and whether it may enter an analysis unless excluded."""
    return _chunks(
        db,
        """SELECT p.id, p.file, p.subject, p.age_low, p.age_high,
            p.outcome = 'ok' AND m.outcome IS NOT 'many_faces'
        FROM photos p LEFT JOIN measures m ON m.image_id = p.image_id WHERE TRUE""",
        among=among,
    )


def labels(db: Connection, source_id: int) -> Chunks:
    """id and attributes."""
    return _chunks(
        db,
        f"""SELECT p.id, l.attributes FROM photos p JOIN labels l ON l.photo_id = p.id
        WHERE l.source_id = {source_id:d}""",
    )


def measures(db: Connection) -> Chunks:
    """id and attributes."""
    return _chunks(db, "SELECT p.id, m.attributes FROM photos p JOIN measures m USING (image_id) WHERE TRUE")


def answers(db: Connection, provider: providers.Stored) -> Chunks:
    """id, attributes, estimate, low and high, wherever the provider has been asked."""
    return _chunks(
        db,
        f"""SELECT p.id, r.attributes, iif(r.outcome = 'ok', r.estimate, NULL), r.low, r.high
        FROM photos p {stages.answer_join(provider)} WHERE r.id IS NOT NULL""",
    )


def names(db: Connection, photo_ids: Sequence[int]) -> dict[int, tuple[str, str | None]]:
    """The file and subject of each."""
    query = "SELECT id, file, subject FROM photos WHERE id IN (SELECT value FROM json_each(?))"
    return {id_: (file, subject) for id_, file, subject in db.execute(query, [dump(photo_ids)]).fetchall()}


def hashes(db: Connection, among: Among = None) -> Chunks:
    """id and sha256, of the photos that have one."""
    return _chunks(
        db, "SELECT p.id, i.sha256 FROM photos p JOIN images i ON i.id = p.image_id WHERE TRUE", among=among
    )


def outcomes(db: Connection, stage: stages.Stage, among: Among) -> Chunks:
    """id, outcome and reason, of the photos that reach the stage."""
    return _chunks(
        db,
        f"SELECT p.id, {stage.outcome}, {stage.reason} FROM photos p {stage.join} WHERE {stage.reached}",
        among=among,
    )


def with_outcome(db: Connection, stage: stages.Stage, outcome: str | None) -> Chunks:
    """file, outcome and reason of a stage's photos with this outcome or, with none, of those left out."""
    wanted, parameters = ("= ?", [outcome]) if outcome else ("NOT IN ('ok', 'pending', 'not_asked')", [])
    return _chunks(
        db,
        f"""SELECT p.file, {stage.outcome}, {stage.reason} FROM photos p {stage.join}
        WHERE {stage.reached} AND {stage.outcome} {wanted}""",
        parameters,
    )


def stress_answers(db: Connection, provider_id: int) -> list[Row]:
    """photo id, factor, dose, outcome and estimate."""
    return db.execute(
        f"""SELECT p.id, v.factor, v.dose, a.outcome, a.estimate
        FROM answers a JOIN variants v ON v.id = a.variant_id JOIN photos p ON p.image_id = a.image_id
        WHERE a.provider_id = ? AND a.variant_id > 0 AND a.image_id IS NOT NULL AND {stages.COUNTED}""",
        [provider_id],
    ).fetchall()


def photo(db: Connection, file: str) -> Row | None:
    rows = db.execute(
        """SELECT p.*, i.sha256, s.path AS folder, m.outcome AS measure_outcome, m.reason AS measure_reason,
            m.box, m.attributes AS measures, m.missing
        FROM photos p LEFT JOIN images i ON i.id = p.image_id LEFT JOIN sources s ON s.id = p.source_id
        LEFT JOIN measures m ON m.image_id = p.image_id WHERE p.file = ?""",
        [file],
    ).fetchall()
    return rows[0] if rows else None


def labels_of(db: Connection, photo_id: int) -> list[str]:
    """Each source's attributes as JSON, the one that counts most last."""
    query = """SELECT l.attributes FROM labels l JOIN sources s ON s.id = l.source_id
        WHERE l.photo_id = ? ORDER BY s.kind = 'folder', s.turn"""
    return [attributes for (attributes,) in db.execute(query, [photo_id]).fetchall()]


def answer_of(db: Connection, provider: providers.Stored, photo_id: int) -> Row | None:
    query = f"SELECT r.* FROM photos p {stages.answer_join(provider)} WHERE p.id = ? AND r.id IS NOT NULL"
    rows = db.execute(query, [photo_id]).fetchall()
    return rows[0] if rows else None
