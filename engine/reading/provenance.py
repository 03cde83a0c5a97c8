"""What a study's results were made from and with, so that someone else can check them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ageaudit.db import jobs, photos, sources, steps
from ageaudit.db.connection import Connection

MOST_JOBS = 50


@dataclass(frozen=True)
class Provenance:
    sources: list[sources.Source]
    """The folders, then the label tables and the imports, each table with its SHA-256."""
    setup: dict[str, str]
    """The `detector` and `landmarks` models with their hashes, and as `recipe` each measure's version."""
    providers: list[steps.StoredStep]
    jobs: list[jobs.Job]
    images: int
    photo_set: str | None
    """The SHA-256 of the distinct images' SHA-256 values in hex, sorted, each followed by a newline."""


def gather(db: Connection, study: Path) -> Provenance:
    hashes = photos.hashes(db)
    measures = steps.measures(db)
    stated = {key: value for step in measures.values() for key, value in step.fingerprint.items()}
    setup: dict[str, str] = {key: stated[key] for key in ("detector", "landmarks") if key in stated}
    if measures:
        setup["recipe"] = ", ".join(
            f"{name} {step.fingerprint.get('version')}" for name, step in measures.items()
        )
    return Provenance(
        sources=[source for kind in ("folder", "labels", "import") for source in sources.listed(db, kind)],
        setup=setup,
        providers=steps.providers(db),
        jobs=jobs.recent(db, study, MOST_JOBS),
        images=len(hashes),
        photo_set=hashlib.sha256("\n".join([*hashes, ""]).encode()).hexdigest() if hashes else None,
    )
