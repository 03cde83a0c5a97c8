"""The queue: a case file's rows with their verdicts, as one table."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from ageaudit.db import reading, steps
from ageaudit.db.connection import Connection, unchanging
from ageaudit.db.result import DETECT
from ageaudit.db.study_file import connect
from ageaudit.db.triage import case_file, queue
from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.answers import ANSWER_COLUMNS, Gives, Scale
from ageaudit.engine.cells import Column, Row, is_missing, number, text
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.steps import registry
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.triage.audit import Audit
from ageaudit.engine.triage.rule import STEEPEST_TILT, Rule

VERDICTS = ("minor", "possible_minor", "no_estimate", "adult")
JUDGEMENTS = ("minor", "adult", "unsure", "nobody")
DOUBTS = {
    "too_small": "too small to judge",
    "tilted": "not upright, so the answer may be far off",
    "same_answer": "the same answer for every face",
}
"""Why a face's answer rules out no age."""


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Whose answers a case file shows, and by what it judges them."""

    provider: steps.StoredStep | None
    scale: Scale
    legal_age: int
    miss_rate: float
    audit: Audit | None
    rule: Rule | None
    listed: bool
    """Whether the whole folder has been listed."""
    lookup: queue.Lookup


def provider_in_use(db: Connection) -> steps.StoredStep | None:
    provider_id = case_file.settings(db).provider_id
    return next((one for one in steps.providers(db) if one.id == provider_id), None)


def read_terms(db: Connection) -> Terms:
    settings, search = case_file.settings(db), steps.measures(db).get(DETECT)
    provider = provider_in_use(db)
    audit = Audit(**settings.audit) if settings.audit else None
    rule = Rule.from_stored(settings.rule) if settings.rule else None
    if audit and audit.subjects:
        scale = audit.scale
    elif provider:
        gives, over = reading.scale(db, provider)
        scale = Scale(cast(Gives, gives), over)
    else:
        scale = Scale()
    lookup = queue.Lookup(
        search_id=search.id if search else None,
        provider_id=settings.provider_id,
        column=ANSWER_COLUMNS[scale.gives],
        over=scale.over,
        minors_up_to=float(rule.belt.high[settings.legal_age - 1]) if rule else math.inf,
        adults_from=float(rule.belt.low[settings.legal_age]) if rule else -math.inf,
        narrowest=rule.narrowest if rule else 0,
        steepest=STEEPEST_TILT,
        may_ignore_box=provider is not None and registry.stored(provider.name, provider.spec).runs_users_code,
    )
    return Terms(
        provider=provider,
        scale=scale,
        legal_age=settings.legal_age,
        miss_rate=settings.miss_rate,
        audit=audit,
        rule=rule,
        listed=settings.listed,
        lookup=lookup,
    )


def possible_ages(row: Row) -> str:
    if is_missing(row["age_low"]):
        return ""
    if row["age_high"] < OLDEST:
        return f"{row['age_low']} to {row['age_high']}"
    return f"{row['age_low']} or over" if row["age_low"] else "any"


def answer_text(row: Row) -> str:
    """A face's answer, with its verdict if it has one."""
    if row["estimate"] is not None:
        answer = f"estimate {row['estimate']:.1f}"
    elif row["score"] is not None:
        answer = f"score {row['score']:.4g}"
    else:
        answer = "old enough" if row["decision"] else "not old enough"
    if row["verdict"] is None:
        return answer
    return f"{answer}, {row['verdict'].replace('_', ' ')}"


def _in_words(key: str, heading: str) -> Column:
    return Column(key, heading, lambda row: (row[key] or "").replace("_", " "), numeric=False)


@dataclass(frozen=True, kw_only=True)
class QueueTable(Table):
    """A row for each face in each file, youngest first, and one for each file that has none to show.

    Faces that are not upright come straight after the minors. The faces called `adult` come last, after the
    faces and files that have no estimate.

    Args:
        limit: Only the first rows.
        verdict: Only the rows with this verdict.
        judged: Only the rows that the examiner has judged, or with False, has not.
        file: Only the rows of this file.
    """

    limit: int | None = None
    verdict: str | None = None
    judged: bool | None = None
    file: str | None = None

    keys = (
        "file", "face", "box", "estimate", "score", "decision", "age_low", "age_high", "verdict", "outcome",
        "reason", "sha256", "judgement", "examiner", "judged",
    )  # fmt: skip
    columns = (
        text("file"),
        number("face"),
        number("estimate", form=lambda years: f"{years:.1f}"),
        number("score"),
        text("decision", "Old enough"),
        Column("age_low", "Possible ages", possible_ages),
        _in_words("verdict", "Verdict"),
        _in_words("judgement", "Judged"),
        text("box"),
        text("reason", "Note"),
    )
    empty = "No rows match."

    def frame(self, request: Request) -> pd.DataFrame:
        if self.verdict not in (None, *VERDICTS):
            raise unknown("verdict", str(self.verdict), VERDICTS)
        with connect(request.reader.study) as db, unchanging(db):
            terms = read_terms(db)
            if self.verdict and terms.rule is None:
                raise AuditError(
                    "This case has no audit, and so no verdicts.", "Name one with `triage --audit`."
                )
            found = queue.rows(db, terms.lookup, **vars(self))
        rows = pd.DataFrame(found, columns=queue.FIELDS, dtype=object).astype(
            {"face": "Int64", "estimate": float, "score": float, "decision": "boolean"}
        )
        return _with_ages(rows, terms)[list(self.keys)]


def _with_ages(rows: pd.DataFrame, terms: Terms) -> pd.DataFrame:
    if terms.rule is None:
        no_ages = pd.Series(pd.NA, rows.index, dtype="Int64")
        return rows.assign(age_low=no_ages, age_high=no_ages, verdict=None)
    answers = rows[terms.lookup.column].to_numpy(float, na_value=np.nan)
    youngest, oldest = (pd.Series(ages, rows.index, dtype="Int64") for ages in terms.rule.belt.ages(answers))
    is_answered, is_doubted = rows["outcome"] == "ok", rows["doubt"].notna()
    return rows.assign(
        age_low=youngest.mask(is_doubted, 0).where(is_answered),
        age_high=oldest.mask(is_doubted, OLDEST).where(is_answered),
        reason=rows["reason"].mask(is_doubted, rows["doubt"].map(DOUBTS)),
    )
