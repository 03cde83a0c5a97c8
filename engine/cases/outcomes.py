"""What a finding can be about: the error, a large error, a minor passing as an adult, or no estimate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.answers import has_answer, passes, scale_of, usual_threshold
from ageaudit.engine.cases.frame import within
from ageaudit.engine.cases.minors import LEGAL_AGE, is_minor
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.stats.arrays import Floats, Integers, Mask
from ageaudit.engine.stats.design import block_order
from ageaudit.engine.stats.samples import Sample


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
    threshold = usual_threshold(cases, legal_age) if threshold is None else scale.threshold(threshold)
    return replace(outcome, threshold=threshold, legal_age=legal_age)


@dataclass(frozen=True)
class OutcomeSample(Sample):
    """The cases that have the outcome. `rows` picks them, in order, from any column of the cases frame."""

    outcome: Outcome
    rows: Integers | slice
    has_subject: Mask
    range_widths: Floats
    """The years that each photo's range label spans, or 0 for an exact age."""

    @cached_property
    def visible_share(self) -> float:
        """How much of a true change in the error shows. An estimate inside its age range has no error."""
        if self.outcome.name != "absolute" or not self.range_widths.any():
            return 1.0
        return float(np.mean((self.range_widths == 0) | (self.values > 0)))

    def take(self, column: pd.Series) -> Floats:
        return column.to_numpy(dtype=float)[self.rows]


def sample_of(
    cases: pd.DataFrame, outcome: Outcome = OUTCOMES["absolute"], *, among: Mask | None = None
) -> OutcomeSample:
    values = outcome.values(cases)
    kept = ~np.isnan(values) if among is None else among & ~np.isnan(values)
    rows: Integers | slice = slice(None) if kept.all() else np.flatnonzero(kept)
    subject, subjects = pd.factorize(cases["subject"].to_numpy()[rows])
    if len(subjects) < len(subject):
        order, subject = block_order(subject)
        rows = order if isinstance(rows, slice) else rows[order]
    group = cases["group"].cat.codes.to_numpy()[rows]
    # Renumbered, so that an age with none of these photos leaves no gap.
    group = (np.cumsum(np.bincount(group) > 0) - 1)[group]
    age, widths = cases["age_low"].to_numpy(dtype=float)[rows], np.zeros(len(subject))
    if cases["age"].hasnans:
        # A range such as 3-9 lasts until the tenth birthday.
        oldest = cases["age_high"].to_numpy(dtype=float)[rows]
        widths = np.where(oldest > age, oldest + 1 - age, 0.0)
    return OutcomeSample(
        is_rate=outcome.is_rate,
        outcome=outcome,
        rows=rows,
        values=values[rows],
        subject=subject,
        has_subject=cases["has_subject"].to_numpy()[rows],
        group=group,
        age=age,
        range_widths=widths,
    )


def thinned(cases: pd.DataFrame, chosen: Mask, *, most: int, seed: int) -> pd.DataFrame:
    """The chosen cases in a fixed order or, of very many, a random part, which bounds a search's cost."""
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(cases.index.to_numpy()[rows], kind="stable")]
    if len(rows) > most:
        rows = rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]
    return cases.iloc[rows]


def choosing_half(cases: pd.DataFrame, *, seed: int) -> Mask:
    """The photos of a random half of the subjects. What is chosen on them is judged on the others."""
    rank, subjects = pd.factorize(cases["subject"].to_numpy(), sort=True)
    chosen: Mask = np.random.default_rng(seed).permutation(len(subjects)) < len(subjects) // 2
    return chosen[rank]
