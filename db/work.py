"""What remains to be done: whatever has no result, or a failure that may pass."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from ageaudit.db.connection import Connection, Row, dump
from ageaudit.db.stages import COUNTED

_IMAGE = "p.id, p.image_id, i.sha256, s.path AS folder, p.path, m.box"
_FROM = f"""FROM photos p JOIN images i ON i.id = p.image_id JOIN sources s ON s.id = p.source_id
    LEFT JOIN measures m ON m.image_id = p.image_id
    WHERE {COUNTED} AND p.fault IS NULL"""
_UNMEASURED = "coalesce(m.passing, TRUE)"


@dataclass(frozen=True, slots=True)
class Image:
    """An image to work on, and the file that holds it."""

    id: int
    sha256: str
    path: Path
    box: tuple[int, int, int, int] | None


def _image(row: Row) -> Image:
    path = Path(os.fsdecode(row["folder"]), os.fsdecode(row["path"]))
    return Image(row["image_id"], row["sha256"], path, row["box"] and tuple(orjson.loads(row["box"])))


def _unanswered(provider_id: int) -> str:
    return f"""NOT EXISTS (SELECT 1 FROM answers a WHERE a.provider_id = {provider_id:d}
        AND a.variant_id = 0 AND a.image_id = p.image_id AND NOT a.passing)"""


def count(db: Connection, provider_id: int | None) -> int:
    """The images that a provider has yet to answer or, with no provider, that are yet to be measured."""
    open_ = _UNMEASURED if provider_id is None else _unanswered(provider_id)
    return int(db.execute(f"SELECT count(*) {_FROM} AND {open_}").fetchone()[0])


def remaining(
    db: Connection, provider_ids: Sequence[int], *, measure: bool
) -> Iterator[tuple[Image, bool, list[int]]]:
    """Each image with work left, once: whether to measure it, and which providers to ask."""
    steps = [_UNMEASURED if measure else "FALSE", *map(_unanswered, provider_ids)]
    query = f"""SELECT {", ".join(steps)}, {_IMAGE} {_FROM}
        AND p.id > ? AND ({" OR ".join(steps)}) ORDER BY p.id LIMIT 500"""
    last = 0
    while rows := db.execute(query, [last]).fetchall():
        last = rows[-1]["id"]
        for row in rows:
            asks = [provider for place, provider in enumerate(provider_ids, 1) if row[place]]
            yield _image(row), bool(row[0]), asks


def answered_sample(db: Connection, provider_id: int, size: int) -> list[tuple[Image, float | None]]:
    """Images that the provider has answered, spread from no estimate through its lowest to its highest."""
    rows = db.execute(
        f"""SELECT max(sha256), * FROM (
            SELECT *, ntile(:size) OVER (ORDER BY estimate, sha256) AS part
            FROM (SELECT {_IMAGE} {_FROM} AND m.outcome != 'failed' AND NOT ({_unanswered(provider_id)})
                LIMIT 5000) image
            JOIN (SELECT image_id, estimate FROM answers
                WHERE provider_id = :provider AND variant_id = 0 AND image_id IS NOT NULL
                AND outcome != 'failed') USING (image_id))
        GROUP BY part""",
        {"provider": provider_id, "size": size},
    ).fetchall()
    return [(_image(row), row["estimate"]) for row in rows]


def images(db: Connection, photo_ids: Sequence[int]) -> list[Image]:
    query = f"SELECT {_IMAGE} {_FROM} AND p.id IN (SELECT value FROM json_each(?)) ORDER BY p.id"
    return [_image(row) for row in db.execute(query, [dump(photo_ids)]).fetchall()]


def one_per_folder(db: Connection) -> list[Path]:
    rows = db.execute(f"SELECT {_IMAGE}, min(p.id) {_FROM} GROUP BY p.source_id").fetchall()
    return [_image(row).path for row in rows]


def stress_candidates(db: Connection) -> list[Row]:
    """Photos with a file and one measured face: id, sha256, subject, age_low, age_high."""
    return db.execute(
        f"SELECT p.id, i.sha256, p.subject, p.age_low, p.age_high {_FROM} AND m.outcome = 'ok'"
    ).fetchall()


def stressed(db: Connection, provider_id: int) -> set[tuple[int, int]]:
    """The images and variants that the provider has answered in experiments."""
    query = """SELECT image_id, variant_id FROM answers
        WHERE provider_id = ? AND variant_id > 0 AND image_id IS NOT NULL AND NOT passing"""
    return {(image, variant) for image, variant in db.execute(query, [provider_id]).fetchall()}
