"""Counts by stage and outcome, kept in step with the rows so that reading them takes no time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from ageaudit.db import stages
from ageaudit.db.connection import Connection, dump


def read(db: Connection) -> list[tuple[str, str, int]]:
    """In the pipeline's order, with `ok` first in each stage."""
    order = {stage.name: place for place, stage in enumerate(stages.listed(db))}
    rows = db.execute("SELECT * FROM counters WHERE count > 0 ORDER BY outcome != 'ok', outcome").fetchall()
    return sorted((tuple(row) for row in rows if row["stage"] in order), key=lambda row: order[row[0]])


def await_ingest(db: Connection, files: int) -> None:
    """Count files as pending until the next recount."""
    db.execute("INSERT OR REPLACE INTO counters VALUES ('ingest', 'pending', ?)", [files])


def recount(db: Connection) -> None:
    db.execute("DELETE FROM counters")
    _tally(db, 1, "TRUE", [])


@contextmanager
def keeping(db: Connection, key: Literal["id", "image_id"], values: Sequence[int]) -> Iterator[None]:
    """Keep the counts true across a change to the photos with these keys."""
    chosen = f"p.{key} IN (SELECT value FROM json_each(?))"
    _tally(db, -1, chosen, [dump(values)])
    yield
    _tally(db, 1, chosen, [dump(values)])


def _tally(db: Connection, sign: int, chosen: str, parameters: list[str]) -> None:
    for stage in stages.listed(db):
        db.execute(
            f"""INSERT INTO counters
            SELECT ?, {stage.outcome}, {sign:d} * count(*) FROM photos p {stage.join}
            WHERE {stage.reached} AND {chosen} GROUP BY 2
            ON CONFLICT DO UPDATE SET count = count + excluded.count""",
            [stage.name, *parameters],
        )
