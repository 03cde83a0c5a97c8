"""Each stage's outcome for a case, as SQL over `cases c`, shared by the counters and the listings."""

from dataclasses import dataclass

from ageaudit.db import steps
from ageaudit.db.connection import Connection, scalar
from ageaudit.db.result import DETECT

COUNTED = "c.outcome = 'ok' AND c.exclusion_id IS NULL"


@dataclass(frozen=True)
class Stage:
    name: str
    outcome: str
    reason: str
    join: str = ""
    reached: str = COUNTED


INGEST = Stage(
    "ingest",
    outcome="iif(c.exclusion_id IS NULL, c.outcome, 'excluded')",
    reason="iif(c.exclusion_id IS NULL, c.reason, (SELECT reason FROM exclusions WHERE id = c.exclusion_id))",
    reached="TRUE",
)


def is_result_of(step: steps.StoredStep | None) -> str:
    """The condition under which `results r` is the step's result for the untouched photo of `cases c`."""
    if step is None:
        return "r.id = 0"  # No result has this id.
    if not step.imported:
        return f"r.step_id = {step.id:d} AND r.variant_id = 0 AND r.target_id = c.target_id"
    return f"""r.id = (SELECT imported.id FROM case_labels l CROSS JOIN results imported
        WHERE l.case_id = c.id AND imported.step_id = {step.id:d} AND imported.label_id = l.label_id
        ORDER BY l.rank LIMIT 1)"""


def result_join(step: steps.StoredStep | None) -> str:
    return f"LEFT JOIN results r ON {is_result_of(step)}"


def measuring(db: Connection) -> Stage:
    """All the measuring steps as one stage: pending or failed if any is, and otherwise as detection went."""
    measures = steps.measures(db)
    ids = ", ".join(str(step.id) for step in measures.values()) or "0"  # With `IN ()`, SQLite uses no index.
    results = f"""FROM results m WHERE m.step_id IN ({ids})
        AND m.variant_id = 0 AND m.target_id = c.target_id"""
    outcome = f"""iif(c.target_id IS NULL, 'no_file', (SELECT CASE
        WHEN count(*) < {max(len(measures), 1)} THEN 'pending'
        WHEN max(m.outcome = 'failed') THEN 'failed'
        ELSE r.outcome END {results}))"""
    reason = f"coalesce((SELECT m.reason {results} AND m.outcome = 'failed'), r.reason)"
    return Stage("measure", outcome, reason, result_join(measures.get(DETECT)))


def asking(provider: steps.StoredStep) -> Stage:
    if not provider.current:
        otherwise = "'not_asked'"
    elif provider.imported:
        otherwise = "'pending'"
    else:
        otherwise = "iif(c.target_id IS NULL, 'no_file', 'pending')"
    return Stage(provider.name, f"coalesce(r.outcome, {otherwise})", "r.reason", result_join(provider))


def listed(db: Connection) -> list[Stage]:
    stages = [INGEST]
    if scalar(db, "SELECT 1 FROM sources WHERE kind = 'folder'"):
        stages.append(measuring(db))
    return [*stages, *map(asking, steps.providers(db))]
