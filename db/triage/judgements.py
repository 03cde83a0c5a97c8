"""The examiner's own judgements. They are kept apart from labels, so nothing can take one for a true age."""

from ageaudit.db import state
from ageaudit.db.connection import Connection, scalar


def record(db: Connection, target_id: int | None, photo_id: int, judgement: str, examiner: str) -> None:
    """Judge a face or an image or, with no target, a file. An earlier judgement stays on record as undone."""
    undo(db, target_id, photo_id)
    db.execute(
        """INSERT INTO judgements (target_id, photo_id, size, judgement, examiner)
        VALUES (?1, ?2, (SELECT size FROM photos WHERE id = ?2), ?3, ?4)""",
        [target_id, None if target_id else photo_id, judgement, examiner],
    )


def undo(db: Connection, target_id: int | None, photo_id: int) -> None:
    key = "target_id" if target_id else "photo_id"
    query = f"UPDATE judgements SET undone = CURRENT_TIMESTAMP WHERE {key} = ? AND undone IS NULL"
    db.execute(query, [target_id or photo_id])
    state.mark_edited(db)


def count_undone(db: Connection) -> int:
    return int(scalar(db, "SELECT count(undone) FROM judgements"))
