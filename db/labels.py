"""Storing each source's labels, and settling every photo's age and outcome from them."""

from collections.abc import Iterable
from typing import Any

from ageaudit.db import counters, exclusions, state
from ageaudit.db.connection import Connection


def clear(db: Connection, source_id: int) -> None:
    db.execute("DELETE FROM labels WHERE source_id = ?", [source_id])


def add(db: Connection, source_id: int, rows: Iterable[tuple[Any, ...]]) -> None:
    """Each row is: file, subject, age_low, age_high, outcome, reason, attributes as JSON."""
    db.executemany(
        f"""INSERT OR REPLACE INTO labels
        VALUES ((SELECT id FROM photos WHERE file = ?), {source_id:d}, ?, ?, ?, ?, ?, ?)""",
        rows,
    )


def disagreements(db: Connection) -> int:
    """Photos for which some source gives another age than the one in use."""
    return int(
        db.execute(
            """SELECT count(DISTINCT photo_id) FROM labels l JOIN photos p ON p.id = l.photo_id
            WHERE l.age_low != p.age_low OR l.age_high != p.age_high"""
        ).fetchone()[0]
    )


def settle(db: Connection) -> None:
    """Derive what depends on all sources together: ages, duplicates, conflicts, exclusions, counts."""
    # A folder's own labels outrank an import's, and a later import an earlier one.
    db.execute(
        """UPDATE photos SET (subject, age_low, age_high, outcome, reason) = (
            SELECT
                coalesce(l.subject, (SELECT max(subject) FROM labels WHERE photo_id = photos.id)),
                l.age_low, l.age_high,
                coalesce(blocking, l.outcome, 'unlabelled'),
                CASE WHEN blocking IS NOT NULL THEN photos.fault_reason
                    WHEN l.outcome IS NULL THEN 'no label gives its age' ELSE l.reason END
            FROM (
                SELECT iif(photos.fault = 'missing'
                    AND EXISTS (SELECT 1 FROM answers WHERE photo_id = photos.id), NULL, photos.fault
                ) AS blocking)
            LEFT JOIN labels l ON l.rowid = (
                SELECT labels.rowid FROM labels JOIN sources s ON s.id = labels.source_id
                WHERE photo_id = photos.id
                ORDER BY labels.outcome = 'unlabelled', s.kind = 'import', s.id DESC LIMIT 1))"""
    )
    db.execute(
        """UPDATE photos SET
            outcome = iif(disputed, 'conflict', 'duplicate'),
            reason = iif(disputed,
                'the same bytes as ' || iif(file = first, last, first) || ', and the copies differ in age',
                'the same bytes as ' || first)
        FROM (
            SELECT image_id, coalesce(min(iif(fault IS NULL, file, NULL)), min(file)) AS first,
                max(file) AS last, min(age_low) != max(age_low) OR min(age_high) != max(age_high) AS disputed
            FROM photos WHERE outcome = 'ok' AND image_id IS NOT NULL
            GROUP BY image_id HAVING count(*) > 1) copies
        WHERE photos.image_id = copies.image_id AND outcome = 'ok' AND (disputed OR file != first)"""
    )
    exclusions.apply(db)
    counters.recount(db)
    state.mark_changed(db)
