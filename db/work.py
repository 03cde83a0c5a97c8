"""What remains to be done: each target for which a step has no result, or one to be tried again."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from ageaudit.db import results, steps
from ageaudit.db.connection import IN_LIST, Connection, Row, dump, scalar, tuples
from ageaudit.db.result import DETECT, Box, Result, Value, parse_box

IMAGES_AT_ONCE = 500
TARGETS_AT_ONCE = 5_000


@dataclass(frozen=True, slots=True)
class Image:
    """An image to work on, and a file that holds it."""

    id: int
    sha256: str
    path: Path


@dataclass(frozen=True, slots=True)
class Target:
    """The face that a case means: the one in its label's box, or else the image's largest."""

    id: int
    image: Image
    label_box: Box | None


@dataclass(frozen=True, slots=True)
class StoredReply:
    """A service's response, and the result that it is stored with."""

    target_id: int
    variant_id: int
    label_box: Box | None
    outcome: str
    reply: Result
    stored: str

    @property
    def request(self) -> dict[str, Value]:
        return self.reply.request or {}


_TARGET = "t.id, t.box, t.image_id, i.sha256, s.path AS folder, p.path"


def _from(*, unlabelled: bool = False) -> str:
    """Each target that is to be worked on, once, with one of its cases and that case's file."""
    outcomes = "'ok', 'unlabelled'" if unlabelled else "'ok'"
    return f"""FROM targets t CROSS JOIN cases c ON c.id = (SELECT min(id) FROM cases
        WHERE target_id = t.id AND outcome IN ({outcomes}) AND exclusion_id IS NULL)
    JOIN photos p ON p.id = c.photo_id AND p.image_id = t.image_id AND p.fault IS NULL
    JOIN images i ON i.id = t.image_id JOIN sources s ON s.id = p.source_id"""


def _target(row: Row) -> Target:
    path = Path(os.fsdecode(row["folder"]), os.fsdecode(row["path"]))
    return Target(row["id"], Image(row["image_id"], row["sha256"], path), parse_box(row["box"]))


def is_due(step_id: int, target: str = "t.id") -> str:
    """SQL for whether a step has yet to be done on a target."""
    return f"""NOT EXISTS (SELECT 1 FROM results WHERE step_id = {step_id:d}
        AND variant_id = 0 AND target_id = {target} AND NOT retry)"""


def _any_due(step_ids: Sequence[int]) -> str:
    return f"({' OR '.join(map(is_due, step_ids))})"


def count(db: Connection, step_ids: Sequence[int], *, unlabelled: bool = False) -> int:
    """The targets for which any of these steps is due."""
    return int(scalar(db, f"SELECT count(*) {_from(unlabelled=unlabelled)} WHERE {_any_due(step_ids)}"))


def count_uploads(db: Connection, step_id: int) -> int:
    """The images that must be sent to a service that answers each face, since no response is stored."""
    return int(
        scalar(
            db,
            f"""SELECT count(DISTINCT t.image_id) {_from()}
            WHERE {is_due(step_id)} AND NOT EXISTS ({_stored_response(step_id, "t.image_id")})""",
        )
    )


def stored_reply(db: Connection, step_id: int, image_id: int) -> Result | None:
    """The body and request of a service's response about an image, which covers every face in it."""
    for body, request, seconds in tuples(db, _stored_response(step_id, "?"), [image_id]):
        return _reply(body, request, seconds)
    return None


def _reply(body: str, request: str | None, seconds: float | None) -> Result:
    return Result("ok", raw=body, request=orjson.loads(request or "null"), seconds=seconds)


def stored_replies(db: Connection, step_id: int) -> Iterator[list[StoredReply]]:
    """In parts, every response that a service has given. The caller may replace those that it was given."""
    query = """SELECT r.id FROM results r JOIN responses ON result_id = r.id
        WHERE step_id = ? AND target_id IS NOT NULL AND body IS NOT NULL AND NOT retry"""
    ids = [result_id for (result_id,) in tuples(db, query, [step_id])]
    query = f"""SELECT target_id, variant_id, t.box, outcome, body, request, seconds, stored
        FROM results r JOIN responses ON result_id = r.id JOIN targets t ON t.id = r.target_id
        WHERE r.id {IN_LIST}"""
    for start in range(0, len(ids), IMAGES_AT_ONCE):
        yield [
            StoredReply(target, variant, parse_box(box), outcome, _reply(body, request, seconds), stored)
            for target, variant, box, outcome, body, request, seconds, stored in tuples(
                db, query, [dump(ids[start : start + IMAGES_AT_ONCE])]
            )
        ]


def restore_dates(db: Connection, step_id: int, replies: Sequence[StoredReply]) -> None:
    """A result that was read again keeps the date on which the service answered."""
    db.executemany(
        "UPDATE results SET stored = ? WHERE step_id = ? AND variant_id = ? AND target_id = ?",
        [(one.stored, step_id, one.variant_id, one.target_id) for one in replies],
    )


def latest_answer(db: Connection, provider: str) -> Result | None:
    """The answer that the provider of this name gave last, with its attributes."""
    query = """SELECT * FROM results WHERE id = (SELECT max(id) FROM results WHERE variant_id = 0
        AND step_id = (SELECT id FROM steps WHERE role = 'provider' AND name = ?)
        AND target_id IS NOT NULL AND outcome = 'ok')"""
    rows = db.execute(query, [provider]).fetchall()
    return results.from_row(db, rows[0]) if rows else None


def tried_targets(db: Connection, step_id: int) -> set[int]:
    """The targets that a step has been tried on, and is to be tried on again."""
    query = """SELECT target_id FROM results
        WHERE step_id = ? AND variant_id = 0 AND target_id IS NOT NULL AND retry"""
    return {target for (target,) in tuples(db, query, [step_id])}


def _stored_response(step_id: int, image: str) -> str:
    return f"""SELECT body, request, seconds
        FROM targets asked CROSS JOIN results r JOIN responses ON result_id = r.id
        WHERE asked.image_id = {image} AND r.step_id = {step_id:d} AND r.variant_id = 0
        AND r.target_id = asked.id AND NOT r.retry AND body IS NOT NULL LIMIT 1"""


def remaining(
    db: Connection, step_ids: Sequence[int], *, unlabelled: bool = False
) -> Iterator[tuple[Target, tuple[int, ...]]]:
    """Each target with work left and the ids of the steps that are due. An image's targets come together."""
    query = f"""SELECT {", ".join(map(is_due, step_ids))}, {_TARGET} {_from(unlabelled=unlabelled)}
        WHERE t.image_id > ?1 AND t.image_id <= ?1 + {IMAGES_AT_ONCE} AND {_any_due(step_ids)}
        ORDER BY t.image_id, t.box"""
    for start in range(0, scalar(db, "SELECT max(image_id) FROM targets") or 0, IMAGES_AT_ONCE):
        for row in db.execute(query, [start]).fetchall():
            yield _target(row), tuple(step_id for place, step_id in enumerate(step_ids) if row[place])


def needed_result(db: Connection, step_id: int, target_id: int) -> Result | None:
    query = "SELECT * FROM results WHERE step_id = ? AND variant_id = 0 AND target_id = ?"
    rows = db.execute(query, [step_id, target_id]).fetchall()
    return results.from_row(db, rows[0]) if rows else None


def all_needed_results(db: Connection, step_ids: Mapping[str, int]) -> Iterator[dict[int, dict[str, Result]]]:
    """In parts, for each target that has them all: these steps' results by name, without their attributes."""
    query = f"""SELECT target_id, outcome, reason, box, data FROM results WHERE step_id = ? AND variant_id = 0
        AND target_id > ?2 AND target_id <= ?2 + {TARGETS_AT_ONCE} AND outcome != 'failed' AND NOT retry"""
    for start in range(0, scalar(db, "SELECT max(id) FROM targets") or 0, TARGETS_AT_ONCE):
        found: dict[int, dict[str, Result]] = {}
        for name, step_id in step_ids.items():
            for target, outcome, reason, box, data in tuples(db, query, [step_id, start]):
                found.setdefault(target, {})[name] = Result(
                    outcome, reason=reason, box=parse_box(box), data=data
                )
        yield {target: known for target, known in found.items() if len(known) == len(step_ids)}


def answered_sample(db: Connection, step_id: int, size: int) -> list[tuple[Target, Result]]:
    """Targets that a provider has answered, spread from no answer through its lowest to its highest."""
    rows = db.execute(
        f"""SELECT max(sha256), * FROM (
            SELECT *, ntile(?) OVER (ORDER BY answer, sha256) AS part FROM (
                SELECT {_TARGET}, {results.ANSWER} AS answer {_from()}
                JOIN results r ON r.step_id = ? AND r.variant_id = 0 AND r.target_id = t.id
                WHERE r.outcome != 'failed' AND NOT r.retry LIMIT 5000))
        GROUP BY part""",
        [size, step_id],
    ).fetchall()
    return [(_target(row), answer) for row in rows if (answer := needed_result(db, step_id, row["id"]))]


def targets_of(db: Connection, case_ids: Sequence[int]) -> list[Target]:
    query = f"SELECT {_TARGET} {_from()} WHERE t.id IN (SELECT target_id FROM cases WHERE id {IN_LIST})"
    return [_target(row) for row in db.execute(f"{query} ORDER BY t.image_id", [dump(case_ids)]).fetchall()]


def one_file_per_folder(db: Connection) -> list[Path]:
    query = f"SELECT {_TARGET}, min(p.id) {_from(unlabelled=True)} GROUP BY p.source_id"
    return [_target(row).image.path for row in db.execute(query).fetchall()]


def stress_candidates(db: Connection) -> list[tuple[object, ...]]:
    """The cases with a file and a measured face: id, sha256, subject, age_low and age_high."""
    detect = steps.measures(db).get(DETECT)
    return tuples(
        db,
        f"""SELECT c.id, i.sha256, c.subject, c.age_low, c.age_high {_from()}
        JOIN results r ON r.step_id = ? AND r.variant_id = 0 AND r.target_id = t.id WHERE r.outcome = 'ok'""",
        [detect and detect.id],
    )


def stressed(db: Connection, step_id: int) -> set[tuple[int, int]]:
    """The ids of the targets and variants that the provider has answered in experiments."""
    query = """SELECT target_id, variant_id FROM results
        WHERE step_id = ? AND variant_id > 0 AND target_id IS NOT NULL AND NOT retry"""
    return {(target, variant) for target, variant in tuples(db, query, [step_id])}
