"""What a finding can be about: the error, a large error, a minor passing as an adult, or no estimate."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.answers import answer_of, has_answer, passes, scale_of
from ageaudit.engine.cases.frame import within
from ageaudit.engine.cases.minors import LEGAL_AGE, is_minor
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.samples import Sample

MOST_PHOTOS = 10

SHARE_PASSED_BY_DEFAULT = 0.25
"""A score has no scale of its own, so its default threshold is the one that passes this share of minors."""


@dataclass(frozen=True)
class Outcome:
    name: str
    noun: str
    """What a sentence calls it, as in "the error is 2 years larger"."""
    is_rate: bool
    needs_ages: bool = True
    """Whether the provider must estimate an age, so that a score or a decision will not do."""
    threshold: float = np.nan
    """For `passed`, the answer from which a photo passes."""
    legal_age: int = LEGAL_AGE

    @property
    def unit(self) -> str:
        return "points" if self.is_rate else "years"

    @property
    def margin(self) -> float:
        """Effects nearer to zero than this matter little."""
        return 5.0 if self.is_rate else 0.5

    def values(self, cases: pd.DataFrame) -> Floats:
        """In this outcome's unit, and NaN for the photos that it does not apply to."""
        if self.name == "no_estimate":
            return np.where(has_answer(cases), 0.0, 100.0)
        if self.name == "passed":
            applies = is_minor(cases, self.legal_age) & has_answer(cases)
            return np.where(applies, 100.0 * passes(cases, self.threshold), np.nan)
        values = cases["error" if self.name == "signed" else "absolute"].to_numpy(dtype=float)
        if self.name == "large":
            return np.where(np.isnan(values), np.nan, 100.0 * ~within(cases, LARGE_ERROR).to_numpy())
        return values


OUTCOMES = {
    outcome.name: outcome
    for outcome in (
        Outcome("absolute", "error", is_rate=False),
        Outcome("signed", "estimate", is_rate=False),
        Outcome("large", f"share of errors over {LARGE_ERROR:g} years", is_rate=True),
        Outcome("passed", "share of minors passed", is_rate=True, needs_ages=False),
        Outcome("no_estimate", "share with no estimate", is_rate=True, needs_ages=False),
    )
}


def outcome_named(name: str) -> Outcome:
    if name not in OUTCOMES:
        raise unknown("outcome", name, OUTCOMES)
    return OUTCOMES[name]


def outcome_for(cases: pd.DataFrame, name: str | None, threshold: float | None, legal_age: int) -> Outcome:
    """The outcome to test on one provider's cases.

    By default it is the absolute error, or `passed` if there is a threshold or the provider gives no ages.
    """
    scale = scale_of(cases)
    if name is None:
        name = "absolute" if scale.is_age and threshold is None else "passed"
    outcome = outcome_named(name)
    if name != "passed":
        if threshold is not None:
            raise AuditError(
                f"The outcome {name} has no threshold.", "Leave the threshold out, or use the outcome passed."
            )
        return outcome
    if threshold is None and scale.gives != "decision":
        threshold = legal_age if scale.is_age else _default_score(cases, legal_age)
    return replace(outcome, threshold=scale.threshold(threshold), legal_age=legal_age)


def _default_score(cases: pd.DataFrame, legal_age: int) -> float:
    """The score that about a quarter of the minors reach. It is above the lowest, so that not all pass."""
    scores = answer_of(cases)[is_minor(cases, legal_age)].dropna()
    if scores.empty:
        return 0.0  # There is no minor to test, so any threshold will do.
    usual = scores.quantile(1 - SHARE_PASSED_BY_DEFAULT, interpolation="higher")
    if usual == scores.min() < scores.max():
        return float(scores[scores > usual].min())
    return float(usual)


@dataclass(frozen=True)
class OutcomeSample(Sample):
    """The cases that have the outcome. `rows` picks them from any column of the cases frame."""

    outcome: Outcome
    rows: Mask | slice
    has_subject: Mask

    def take(self, column: pd.Series) -> Floats:
        return column.to_numpy(dtype=float)[self.rows]


def sample_of(
    cases: pd.DataFrame, outcome: Outcome = OUTCOMES["absolute"], *, among: Mask | None = None
) -> OutcomeSample:
    values = outcome.values(cases)
    kept = ~np.isnan(values) if among is None else among & ~np.isnan(values)
    rows = slice(None) if kept.all() else kept
    subject = pd.factorize(cases["subject"].to_numpy()[rows])[0]
    return OutcomeSample(
        is_rate=outcome.is_rate,
        outcome=outcome,
        rows=rows,
        values=values[rows],
        subject=subject,
        has_subject=cases["has_subject"].to_numpy()[rows],
        group=cases["group"].cat.codes.to_numpy()[rows].astype(np.intp),
        age=cases["age_low"].to_numpy(dtype=float)[rows],
        weight=np.minimum(1.0, MOST_PHOTOS / np.bincount(subject))[subject],
    )


def choosing_half(cases: pd.DataFrame, *, seed: int) -> Mask:
    """The photos of a random half of the subjects. What is chosen on them is judged on the others."""
    rank, subjects = pd.factorize(cases["subject"].to_numpy(), sort=True)
    chosen: Mask = np.random.default_rng(seed).permutation(len(subjects)) < len(subjects) // 2
    return chosen[rank]
