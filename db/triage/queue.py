"""A case file's rows: one for each face in each file, and one for each file that they do not account for."""

from dataclasses import dataclass, replace
from typing import Any

from ageaudit.db import values
from ageaudit.db.connection import Connection, tuples
from ageaudit.db.results import ANSWER

FIELDS = (
    "file", "face", "box", "doubt", "estimate", "score", "decision", "verdict", "outcome", "reason", "sha256",
    "judgement", "examiner", "judged", "target_id", "photo_id",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """All that the queries need to know of a case file. An id is None until its step is stored."""

    search_id: int | None
    provider_id: int | None
    column: str
    """Where the provider's answers are: `estimate`, `score` or `decision`."""
    over: float | None
    minors_up_to: float
    """The highest answer that does not rule out a minor."""
    adults_from: float
    """The lowest answer that does not rule out an adult."""
    narrowest: float
    """The width under which a face is not judged by its answer."""
    steepest: float
    """The tilt over which it is not."""
    may_ignore_box: bool
    """Whether the provider is a user's function, which might answer for the photo and not for the face."""


@dataclass(frozen=True)
class _Part:
    columns: str
    """The `FIELDS` up to `reason`."""
    tables: str
    condition: str
    order: str
    is_judged: str
    """A condition that leads from the judgements to their rows, without reading any others."""


_JUDGED_TARGET = "LEFT JOIN judgements j ON j.target_id = t.id AND j.undone IS NULL"
_JUDGED_FACE = "f.target_id IN (SELECT target_id FROM judgements WHERE undone IS NULL)"
_FILES_OF_FACE = "CROSS JOIN photos p ON p.image_id = f.image_id AND p.fault IS NULL"
_IS_ADULT = f"{ANSWER} > :minors_up_to AND {ANSWER} >= :adults_from"
_OTHER_FACES = "triage_faces other WHERE other.image_id = f.image_id AND other.number != f.number"
_DOUBT = f"""CASE WHEN f.width < :narrowest THEN 'too_small'
    WHEN f.tilt > :steepest THEN 'tilted'
    WHEN :may_ignore_box AND {_IS_ADULT} AND EXISTS (SELECT 1 FROM {_OTHER_FACES}) AND NOT EXISTS (
        SELECT 1 FROM {_OTHER_FACES} AND coalesce(r.estimate, r.score, r.decision) != (SELECT {ANSWER}
        FROM results WHERE step_id = r.step_id AND variant_id = 0 AND target_id = other.target_id))
    THEN 'same_answer' END"""
"""Why the audit may not hold for a face, so that its answer rules out no age."""
_VERDICT = f"""CASE WHEN {_DOUBT} IS NOT NULL THEN 'possible_minor'
    WHEN {_IS_ADULT} THEN 'adult'
    WHEN {ANSWER} <= :minors_up_to AND {ANSWER} < :adults_from THEN 'minor'
    ELSE 'possible_minor' END"""


def _parts(lookup: Lookup, *, by_answer: bool) -> tuple[_Part, _Part, _Part]:
    """The faces with an answer, those without, and the files. `by_answer` reads the first in its order."""
    # An answer on another scale than the rule's counts as none.
    is_answer = f"r.outcome = 'ok' AND r.{lookup.column} IS NOT NULL AND r.over_age IS :over"
    pair = "results r CROSS JOIN triage_faces f" if by_answer else "triage_faces f CROSS JOIN results r"
    answered = _Part(
        f"""p.file, f.number, t.box, {_DOUBT}, r.estimate, r.score, r.decision, {_VERDICT} AS verdict,
        'ok' AS state, NULL""",
        f"""{pair} ON f.target_id = r.target_id
        CROSS JOIN targets t ON t.id = f.target_id {_FILES_OF_FACE} {_JUDGED_TARGET}""",
        f"r.step_id = :provider_id AND r.variant_id = 0 AND {is_answer}",
        f"{ANSWER}, p.file, f.number",
        _JUDGED_FACE,
    )
    unanswered = _Part(
        """p.file, f.number, t.box, NULL, NULL, NULL, NULL, 'no_estimate' AS verdict,
        iif(r.id IS NULL, 'pending', 'no_answer') AS state,
        iif(r.id IS NULL, 'the provider has not been asked yet', coalesce(r.reason, 'it gave no age'))""",
        f"""triage_faces f LEFT JOIN results r
            ON r.step_id = :provider_id AND r.variant_id = 0 AND r.target_id = f.target_id
        CROSS JOIN targets t ON t.id = f.target_id {_FILES_OF_FACE} {_JUDGED_TARGET}""",
        f"NOT coalesce({is_answer}, FALSE)",
        "p.file, f.number",
        _JUDGED_FACE,
    )
    files = _Part(
        """p.file, NULL AS number, NULL, NULL, NULL, NULL, NULL, 'no_estimate' AS verdict,
        coalesce(p.fault, iif(r.outcome = 'ok', 'more_frames', r.outcome), 'pending') AS state,
        coalesce(p.fault_reason, r.reason, 'it has not been searched for faces yet')""",
        """photos p LEFT JOIN targets t ON t.image_id = p.image_id AND t.box = '' AND p.fault IS NULL
        LEFT JOIN results r ON r.step_id = :search_id AND r.variant_id = 0 AND r.target_id = t.id
        LEFT JOIN judgements j ON j.id = coalesce(
            (SELECT id FROM judgements WHERE target_id = t.id AND undone IS NULL),
            (SELECT id FROM judgements WHERE photo_id = p.id AND undone IS NULL
                AND p.fault IS NOT NULL AND size = p.size))""",
        "(r.outcome IS NOT 'ok' OR r.reason IS NOT NULL)",
        "p.file",
        """p.id IN (SELECT photo_id FROM judgements UNION SELECT copy.id FROM judgements
        CROSS JOIN targets whole ON whole.id = target_id AND whole.box = ''
        CROSS JOIN photos copy ON copy.image_id = whole.image_id)""",
    )
    return answered, unanswered, files


def _narrowed(part: _Part, condition: str) -> _Part:
    return replace(part, condition=f"{part.condition} AND {condition}")


def rows(
    db: Connection,
    lookup: Lookup,
    *,
    limit: int | None = None,
    verdict: str | None = None,
    judged: bool | None = None,
    file: str | None = None,
) -> list[tuple[Any, ...]]:
    """The `FIELDS` of the first rows that match."""
    wanted = ["TRUE"]
    if verdict is not None:
        wanted.append("verdict = :verdict")
    if judged is not None:
        wanted.append("j.id IS NOT NULL" if judged else "j.id IS NULL")
    if file is not None:
        wanted.append("p.file = :file AND p.image_id IS (SELECT image_id FROM photos WHERE file = :file)")
    answered, unanswered, files = _parts(lookup, by_answer=file is None)
    # What is cleared comes last, so that nothing else can hide behind it.
    cleared = _narrowed(answered, f"{ANSWER} > :minors_up_to AND verdict = 'adult'")
    young = _narrowed(answered, f"{ANSWER} < :adults_from")
    # A tilted child can be taken for an adult of any age, so a high answer must not put the face late.
    tilted = _narrowed(_parts(lookup, by_answer=False)[0], f"f.tilt > :steepest AND {ANSWER} >= :adults_from")
    upright = _narrowed(answered, f"f.tilt <= :steepest AND {ANSWER} >= :adults_from AND verdict != 'adult'")
    found: list[tuple[Any, ...]] = []
    for part in (young, tilted, upright, unanswered, files, cleared):
        query = f"""SELECT {part.columns}, (SELECT sha256 FROM images WHERE id = p.image_id),
            j.judgement, j.examiner, j.made, t.id, p.id
            FROM {part.tables} WHERE {part.condition} AND {" AND ".join(wanted)}
            ORDER BY {part.order} LIMIT :limit"""
        room = -1 if limit is None else limit - len(found)
        found += tuples(db, query, vars(lookup) | {"verdict": verdict, "file": file, "limit": room})
    return found


def counts(db: Connection, lookup: Lookup, *, judged: bool) -> list[tuple[Any, ...]]:
    """Each kind of row's count, after whether it is a face and its verdict, outcome, doubt and judgement.

    This counts either the judged rows alone, or all rows as if none were judged.
    """
    found: list[tuple[Any, ...]] = []
    for part in _parts(lookup, by_answer=False):
        among = f"{part.is_judged} AND j.id IS NOT NULL" if judged else "TRUE"
        query = f"""WITH part ({", ".join(FIELDS[:10])}, judgement) AS (
                SELECT {part.columns}, {"j.judgement" if judged else "NULL"}
                FROM {part.tables} WHERE {part.condition} AND {among})
            SELECT face IS NOT NULL, verdict, outcome, doubt, judgement, count(*)
            FROM part GROUP BY 1, 2, 3, 4, 5"""
        found += tuples(db, query, vars(lookup))
    return found


def judgements_without_row(db: Connection, lookup: Lookup) -> list[str]:
    """The judgements that stand, but whose face or file is no longer in the queue."""
    shown = " UNION ".join(
        f"SELECT j.id FROM {part.tables} WHERE {part.condition} AND {part.is_judged} AND j.id IS NOT NULL"
        for part in _parts(lookup, by_answer=False)
    )
    query = f"SELECT judgement FROM judgements WHERE undone IS NULL AND id NOT IN ({shown})"
    return [judgement for (judgement,) in tuples(db, query, vars(lookup))]


def sampled_measures(db: Connection, step_id: int, size: int) -> list[dict[str, Any]]:
    """About `size` faces, spread evenly over the case: each one's `image_id`, and this step's values."""
    query = """SELECT r.id, f.image_id FROM triage_faces f CROSS JOIN results r
        ON r.step_id = :step AND r.variant_id = 0 AND r.target_id = f.target_id
        WHERE f.image_id % (1 + (SELECT count(*) FROM triage_faces) / :size) = 0
        AND EXISTS (SELECT 1 FROM photos WHERE image_id = f.image_id AND fault IS NULL)"""
    return [
        {"image_id": image_id, **values.read_row(db, step_id, result_id)}
        for result_id, image_id in tuples(db, query, {"step": step_id, "size": size})
    ]
