"""Each stage's outcome for a photo, as SQL over `photos p`, shared by the counters and the listings."""

from dataclasses import dataclass

from ageaudit.db import providers
from ageaudit.db.connection import Connection

COUNTED = "p.outcome = 'ok' AND NOT p.excluded"
_NO_RESULT = "iif(p.image_id IS NULL, 'no_file', 'pending')"


@dataclass(frozen=True)
class Stage:
    name: str
    outcome: str
    reason: str
    join: str = ""
    reached: str = COUNTED


def answer_join(provider: providers.Stored) -> str:
    """Joins the provider's answer about the untouched photo, as `r`."""
    link = "r.photo_id = p.id" if provider.imported else "r.variant_id = 0 AND r.image_id = p.image_id"
    return f"LEFT JOIN answers r ON r.provider_id = {provider.id:d} AND {link}"


def listed(db: Connection) -> list[Stage]:
    excuse = "(SELECT reason FROM exclusions e WHERE e.file = p.file OR e.image_id = p.image_id)"
    outcome = "iif(p.excluded, 'excluded', p.outcome)"
    stages = [Stage("ingest", outcome, f"iif(p.excluded, {excuse}, p.reason)", reached="TRUE")]
    if db.execute("SELECT 1 FROM sources WHERE kind = 'folder'").fetchone():
        join = "LEFT JOIN measures r ON r.image_id = p.image_id"
        stages.append(Stage("measure", f"coalesce(r.outcome, {_NO_RESULT})", "r.reason", join))
    for provider in providers.listed(db):
        otherwise = "'pending'" if provider.imported else _NO_RESULT
        if not provider.current:
            otherwise = "'not_asked'"
        stages.append(
            Stage(provider.name, f"coalesce(r.outcome, {otherwise})", "r.reason", answer_join(provider))
        )
    return stages
