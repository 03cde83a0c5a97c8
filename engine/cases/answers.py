"""What a provider answers with: an age, a score or a decision. A gate can be judged on any of the three."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.curves import roundest_between

Gives = Literal["age", "score", "decision"]

ANSWER_COLUMNS: dict[Gives, str] = {"age": "estimate", "score": "score", "decision": "decision"}
"""The column of a cases frame that holds each kind of answer."""


@dataclass(frozen=True)
class Scale:
    gives: Gives = "age"
    over: float | None = None
    """The age that a score or a decision is about: 18 for "is this person 18 or over?"."""

    @property
    def is_age(self) -> bool:
        return self.gives == "age"

    @property
    def description(self) -> str:
        """Such as `a decision (18 or over, or not)`."""
        if self.is_age:
            return "an age"
        question = "an adult" if self.over is None else f"{self.over:g} or over"
        return (
            f"a decision ({question}, or not)"
            if self.gives == "decision"
            else f"a score for being {question}"
        )

    def threshold(self, given: float | None) -> float:
        """The threshold to judge by and to show. A decision has just the one that its provider used."""
        if self.gives == "decision":
            if given is not None and self.over is not None and given != self.over:
                raise AuditError(
                    f"This provider gives {self.description}, so it has no threshold of {given:g}.",
                    "Leave the threshold out, or name a provider that gives an age or a score.",
                )
            return _int_if_whole(math.nan if self.over is None else self.over)
        if given is None:
            raise AuditError(
                f"This provider gives {self.description}, so a gate needs a threshold.", "Give --threshold."
            )
        if self.is_age and not 0 <= given <= OLDEST:
            raise AuditError(f"A threshold cannot be {given:g}.", f"Give an age from 0 to {OLDEST}.")
        if not math.isfinite(given):
            raise AuditError(f"A threshold cannot be {given:g}.", "Give one of the provider's scores.")
        return _int_if_whole(given)


def scale_of(cases: pd.DataFrame) -> Scale:
    for gives in ("score", "decision"):
        if gives in cases:
            return Scale(gives, float(cases["over"].iloc[0]) if len(cases) else None)
    return Scale()


def answer_columns(cases: pd.DataFrame) -> list[str]:
    """The columns to keep, in a narrower frame that the functions here are to work on."""
    return [name for name in (*ANSWER_COLUMNS.values(), "over") if name in cases]


def answer_of(cases: pd.DataFrame) -> pd.Series:
    """Each case's estimate, score or decision (1 or 0), and NaN where it has none. Higher means older."""
    return cases[ANSWER_COLUMNS[scale_of(cases).gives]]


def has_answer(cases: pd.DataFrame) -> pd.Series:
    return answer_of(cases).notna()


def passes(cases: pd.DataFrame, threshold: float) -> pd.Series:
    """Whether a gate lets each case through. False where there is no answer."""
    return cases["decision"] == 1 if "decision" in cases else answer_of(cases) >= threshold


def chosen_threshold(cases: pd.DataFrame, given: float | None, legal_age: int) -> float:
    """The threshold that is given, or else the usual one. A decision keeps its own in any case."""
    scale = scale_of(cases)
    if given is None or scale.gives == "decision":
        return usual_threshold(cases, legal_age)
    return scale.threshold(given)


def usual_threshold(cases: pd.DataFrame, legal_age: int) -> float:
    """The threshold to use when none is given. Give it all of a provider's cases, so that no filter moves it.

    For ages it is the legal age, and for a decision its own. For a score it is the equal-error point: the
    score at which the larger of two shares is least, of those under `over` who pass and of the others who do
    not. It is rounded down as far as leaves every photo on the same side.
    """
    scale = scale_of(cases)
    if scale.gives != "score":
        return scale.threshold(legal_age if scale.is_age else None)
    known = cases[cases["score"].notna()]
    young = np.sort(known["score"][known["age_high"] < known["over"]])
    old = np.sort(known["score"][known["age_low"] >= known["over"]])
    if not (len(young) and len(old)):  # With one side only, the middle score divides the photos best.
        return float(known["score"].quantile(interpolation="higher")) if len(known) else 0.0
    scores = np.union1d(young, old)
    passed, refused = 1 - young.searchsorted(scores) / len(young), old.searchsorted(scores) / len(old)
    score = float(scores[np.lexsort((passed + refused, np.maximum(passed, refused)))[0]])
    lower = known["score"][known["score"] < score]
    return roundest_between(float(lower.max()), score) if len(lower) else score


def _int_if_whole(number: float) -> float:
    return int(number) if float(number).is_integer() else number
