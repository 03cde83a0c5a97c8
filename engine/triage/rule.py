"""The rule that turns an answer into a verdict, and what an audit lacks if it cannot clear anyone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ageaudit.engine.cases.minors import check_legal_age
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats import calibration
from ageaudit.engine.stats.calibration import Audited, Belt
from ageaudit.engine.text import counted
from ageaudit.engine.triage.audit import Audit

MISS_RATE = 0.05
HIGHEST_MISS_RATE = 0.25

AMPLE_WIDTH = 100
"""Pixels. A face this wide is never too small, since estimators shrink larger ones to about this size."""
SMALL_PERCENTILE = 1
MUCH_SMALLER = 0.75
"""A face is too small to be judged if it is under this share of the width of the audit's small faces."""
STEEPEST_TILT = 30
"""Degrees from upright. An estimator can take a baby who lies on one side for a person of fifty."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    belt: Belt
    """For each age, the lowest and the highest answer that do not rule it out."""
    narrowest: int
    """The width in pixels under which the audit says nothing about a face."""
    lacks: list[str]
    """What keeps the audit from clearing anyone."""
    youngest: int | None
    """The age of the audit's youngest subject."""
    adults_flagged: float | None
    """The share of the audit's own adults that the rule does not clear."""

    @property
    def why_nobody_is_cleared(self) -> str:
        return "The audit can clear nobody. " + " ".join(self.lacks)

    def stored(self) -> dict[str, Any]:
        """As plain values. JSON has no infinity, so an age with no limit has null."""
        limits = {"low": self.belt.low.tolist(), "high": self.belt.high.tolist()}
        return vars(self) | {"belt": limits}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        low, high = (np.array(stored["belt"][end], dtype=float) for end in ("low", "high"))
        belt = Belt(np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high))
        return cls(belt=belt, **{name: value for name, value in stored.items() if name != "belt"})


def validate(legal_age: int, miss_rate: float) -> None:
    check_legal_age(legal_age)
    if not 0 < miss_rate <= HIGHEST_MISS_RATE:
        raise AuditError(
            f"The miss rate cannot be {miss_rate:g}.",
            f"Give a share above 0 and up to {HIGHEST_MISS_RATE}, such as 0.05 for 5%.",
        )


def make_rule(audit: Audit, audited: Audited, legal_age: int, miss_rate: float) -> Rule:
    belt = calibration.calibrate(audited, miss_rate)
    lacks = list(_lacks(audit, audited, legal_age, miss_rate))
    if lacks:
        belt = Belt(belt.low, np.full_like(belt.high, np.inf))
    youngest_possible, _ = belt.ages(audited.answer[audited.age_low >= legal_age])
    return Rule(
        belt=belt,
        narrowest=_narrowest(audit),
        lacks=lacks,
        youngest=int(audited.age_low.min()) if len(audited.answer) else None,
        adults_flagged=float(np.mean(youngest_possible < legal_age)) if len(youngest_possible) else None,
    )


def _lacks(audit: Audit, audited: Audited, legal_age: int, miss_rate: float) -> Iterator[str]:
    def shortfall(found: int, needed: int, who: str) -> Iterator[str]:
        if found < needed:
            people = counted(found, "person", "people") if audit.has_subjects else counted(found, "photo")
            yield f"It has {people}{who}, where a miss rate of {as_percent(miss_rate)} needs {needed:,}."

    if audit.unfinished:
        yield f"It is unfinished, with {counted(audit.unfinished, 'photo')} still to do."
    yield from shortfall(len(set(audited.subject)), calibration.subjects_needed(miss_rate), "")
    fewest = calibration.subjects_within_reach(audited, miss_rate)
    near = max(legal_age - 1 - audited.reach, 0)
    yield from shortfall(audited.count_subjects(audited.age_low >= near), fewest, f" aged {near} or over")
    # Adults alone would give a limit, but could not show that children ever look younger to the provider.
    yield from shortfall(audited.count_subjects(audited.age_high < legal_age), fewest, f" under {legal_age}")


def _narrowest(audit: Audit) -> int:
    widths = audit.capture.get("face.size")
    if not widths:
        return AMPLE_WIDTH
    return min(math.floor(MUCH_SMALLER * np.percentile(widths, SMALL_PERCENTILE)), AMPLE_WIDTH)


def as_percent(miss_rate: float) -> str:
    return f"{100 * miss_rate:g}%"
