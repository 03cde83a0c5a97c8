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
                SELECT iif(photos.fault = 'missing' AND photos.path IS NULL
                    AND EXISTS (SELECT 1 FROM answers WHERE photo_id = photos.id), NULL, photos.fault
                ) AS blocking)
            LEFT JOIN labels l ON l.rowid = (
                SELECT labels.rowid FROM labels JOIN sources s ON s.id = labels.source_id
                WHERE photo_id = photos.id
                ORDER BY labels.outcome = 'unlabelled', s.kind = 'import', s.turn DESC LIMIT 1))"""
    )
    # Of identical files, the one that counts is the one that imports have most to say about.
    db.execute(
        """UPDATE photos SET
            outcome = iif(disputed, 'conflict', 'duplicate'),
            reason = 'the same bytes as ' || iif(photos.file = first, second, first)
                || iif(disputed, ', and the copies differ in age', '')
        FROM (
            SELECT id, first_value(file) OVER copies AS first, nth_value(file, 2) OVER copies AS second,
                min(age_low) OVER copies != max(age_low) OVER copies
                    OR min(age_high) OVER copies != max(age_high) OVER copies AS disputed
            FROM photos p WHERE outcome = 'ok' AND image_id IN (
                SELECT image_id FROM photos WHERE outcome = 'ok' AND image_id IS NOT NULL
                GROUP BY image_id HAVING count(*) > 1)
            WINDOW copies AS (
                PARTITION BY image_id
                ORDER BY (SELECT count(estimate) FROM answers WHERE photo_id = p.id) DESC, file
                ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) copy
        WHERE photos.id = copy.id AND (disputed OR photos.file != first)"""
    )
    exclusions.apply(db)
    counters.recount(db)
    state.mark_changed(db)
