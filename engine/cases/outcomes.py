"""What a finding can be about: the error, a large error, or getting no estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.frame import within
from ageaudit.engine.errors import unknown
from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.samples import Sample

MOST_PHOTOS = 10
"""However many photos a subject has, together they weigh no more than this many."""


@dataclass(frozen=True)
class Outcome:
    name: str
    noun: str
    is_rate: bool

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
            return np.where(cases["estimate"].isna(), 100.0, 0.0)
        values = cases["error" if self.name == "signed" else "absolute"].to_numpy(dtype=float)
        if self.name == "large":
            return np.where(np.isnan(values), np.nan, 100.0 * ~within(cases, LARGE_ERROR).to_numpy())
        return values


OUTCOMES = {
    outcome.name: outcome
    for outcome in (
        Outcome("absolute", "error", is_rate=False),
        Outcome("signed", "estimate", is_rate=False),
        Outcome("large", "share of large errors", is_rate=True),
        Outcome("no_estimate", "share with no estimate", is_rate=True),
    )
}


@dataclass(frozen=True)
class OutcomeSample(Sample):
    """The cases that have the outcome. `rows` picks them from any column of the cases frame."""

    outcome: Outcome
    rows: Mask | slice
    has_subject: Mask

    def take(self, column: pd.Series) -> Floats:
        return column.to_numpy(dtype=float)[self.rows]


def sample_of(cases: pd.DataFrame, outcome: str = "absolute", *, among: Mask | None = None) -> OutcomeSample:
    if outcome not in OUTCOMES:
        raise unknown("outcome", outcome, OUTCOMES)
    values = OUTCOMES[outcome].values(cases)
    kept = ~np.isnan(values) if among is None else among & ~np.isnan(values)
    rows = slice(None) if kept.all() else kept
    subject = pd.factorize(cases["subject"].to_numpy()[rows])[0]
    return OutcomeSample(
        is_rate=OUTCOMES[outcome].is_rate,
        outcome=OUTCOMES[outcome],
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
