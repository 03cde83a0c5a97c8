"""What a study's results were made from and with, so that someone else can check them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ageaudit.db import jobs, providers, reading, sources, state
from ageaudit.db.connection import Connection

MOST_JOBS = 50


@dataclass(frozen=True)
class Provenance:
    sources: list[sources.Source]
    setup: dict[str, str]
    """The detector and landmark model, with their hashes, and the recipe's version."""
    providers: list[providers.Stored]
    jobs: list[jobs.Job]
    images: int
    photo_set: str | None
    """The SHA-256 of the distinct images' SHA-256 values in hex, sorted, each followed by a newline."""


def gather(db: Connection, study: Path) -> Provenance:
    hashes = sorted({sha256 for rows in reading.hashes(db) for _, sha256 in rows})
    return Provenance(
        sources=[*sources.listed(db, "folder"), *sources.listed(db, "import")],
        setup=state.setup(db),
        providers=providers.listed(db),
        jobs=jobs.recent(db, study, MOST_JOBS),
        images=len(hashes),
        photo_set=hashlib.sha256("\n".join([*hashes, ""]).encode()).hexdigest() if hashes else None,
    )
