"""Counts by stage and outcome, kept in step with the rows so that reading them takes no time."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from ageaudit.db import stages
from ageaudit.db.connection import IN_LIST, Connection, dump


def read(db: Connection) -> list[tuple[str, str, int]]:
    """In the pipeline's order, with `ok` first in each stage."""
    order = {stage.name: place for place, stage in enumerate(stages.listed(db))}
    rows = db.execute("SELECT * FROM counters WHERE count > 0 ORDER BY outcome != 'ok', outcome").fetchall()
    return sorted((tuple(row) for row in rows if row["stage"] in order), key=lambda row: order[row[0]])


def await_ingest(db: Connection, files: int) -> None:
    """Count files as pending until the cases are next made."""
    db.execute("INSERT OR REPLACE INTO counters VALUES ('ingest', 'pending', ?)", [files])


def finish_ingest(db: Connection) -> None:
    db.execute("DELETE FROM counters WHERE stage = 'ingest' AND outcome = 'pending'")


def recount(db: Connection) -> None:
    db.execute("DELETE FROM counters WHERE NOT (stage = 'ingest' AND outcome = 'pending')")
    _tally(db, 1, "TRUE", [])


def keeping_cases(db: Connection, case_ids: Sequence[int]) -> AbstractContextManager[None]:
    """Keep the counts true across a change to these cases."""
    return _keeping(db, f"c.id {IN_LIST}", case_ids)


def keeping_images(db: Connection, image_ids: Sequence[int]) -> AbstractContextManager[None]:
    """Keep the counts true across a change to the cases of these images."""
    return _keeping(db, f"c.target_id IN (SELECT id FROM targets WHERE image_id {IN_LIST})", image_ids)


@contextmanager
def _keeping(db: Connection, chosen: str, ids: Sequence[int]) -> Iterator[None]:
    _tally(db, -1, chosen, [dump(ids)])
    yield
    _tally(db, 1, chosen, [dump(ids)])


def _tally(db: Connection, sign: int, chosen: str, parameters: list[str]) -> None:
    for stage in stages.listed(db):
        db.execute(
            f"""INSERT INTO counters
            SELECT ?, {stage.outcome}, {sign:d} * count(*) FROM cases c {stage.join}
            WHERE {stage.reached} AND {chosen} GROUP BY 2
            ON CONFLICT (stage, outcome) DO UPDATE SET count = count + excluded.count""",
            [stage.name, *parameters],
        )
