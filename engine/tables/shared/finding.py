"""One finding, and the plain sentence that states it with its caveats."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.outcomes import Outcome, OutcomeSample
from ageaudit.engine.cells import Row
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.collinearity import Role
from ageaudit.engine.stats.effects import Effect, Obstacle, Scale
from ageaudit.engine.stats.extremes import End, compare_ends
from ageaudit.engine.tables.shared.catalogue import caveat_of, end_of, everyday_unit_of, title_of
from ageaudit.engine.tables.shared.plain_words import (
    OTHERS,
    THESE,
    against_others,
    bound_in_words,
    comparison,
    end_in_words,
)
from ageaudit.engine.tables.shared.sentences import SYMPTOM, evidence, rounded, smallness
from ageaudit.engine.text import capitalised

OBSTACLES: dict[Obstacle | None, str] = {
    None: "",
    "no_values": "No photo has a value for it.",
    "constant": "It is the same in every photo.",
    "follows_age": "It hardly varies among photos of the same age.",
}
FLAG_COMPARES = "with against without"

_NEVER_HAPPENS = {"no_estimate": "Every photo has an estimate.", "passed": "No minor is passed."}
_END_SHARES = {"linear": (0.25, 0.1, 0.02), "curved": (0.1, 0.25, 0.02)}
"""How much of the photos, at each end of a number, its sentence compares: the first share that shows it."""


@dataclass(frozen=True)
class Finding:
    """One attribute in one shape: its test, and what came of it."""

    attribute: str
    shape: str
    scale: Scale
    effect: Effect
    n: int
    subjects: int
    subjects_with: int | None
    own: bool
    obstacle: str
    """Why this test cannot rule the attribute out."""
    extremes: tuple[End, ...] = ()
    """For a number that may be found or ruled out, the outcome at the far ends of its range."""
    q: float = math.nan
    verdict: str = "unclear"
    withheld: str = ""
    """Why it is `unclear`, although its own test would have found it or ruled it out."""
    small: bool = False
    echo: bool = False
    role: Role | None = None
    leads: bool = False

    @property
    def stands_alone(self) -> bool:
        return self.role is not None and self.role.head == self.attribute and not self.role.stands_in_for


class Wording(NamedTuple):
    sentence: str | None
    claim: str | None = None
    """For a finding that is found, its title and its size alone: no interval, count or caveat."""


class _Compared(NamedTuple):
    """The arguments of one `comparison`."""

    effect: Effect
    mean: float
    here: str
    there: str


def compares(scale: Scale, shape: str) -> str:
    if scale.is_flag:
        return FLAG_COMPARES
    if shape == "linear":
        return f"for each {rounded(scale.step)} more"
    return f"at {rounded(scale.step)} either side of the mean"


def step_in_words(row: Row) -> str:
    """What the `effect` in a row of findings compares, for a paper's table or figure."""
    if row["compares"] == FLAG_COMPARES:
        return FLAG_COMPARES
    if row["shape"] == "curved":
        return "1 SD either way"
    return f"1 SD towards {end_of(row['attribute'], is_high=True)}"


def wording(cases: pd.DataFrame, sample: OutcomeSample, finding: Finding, margin: float) -> Wording:
    """A finding in words: the attribute, a size that a person can picture, how sure it is, and caveats."""
    if finding.verdict != "found":
        return Wording(_why_not_found(sample, finding))
    name, values = finding.attribute, sample.take(column(cases, finding.attribute))
    if finding.subjects_with is not None:
        compared = [_Compared(finding.effect, sample.mean_of(values == 1), THESE, OTHERS)]
        source = evidence(sample, finding.subjects_with, among=finding.subjects)
    else:
        compared = _compared_for_number(sample, finding, values)
        source = f"at the same age, {evidence(sample, finding.subjects)}"

    def claim(*, with_intervals: bool) -> str:
        clauses = (comparison(sample.outcome, *one, with_interval=with_intervals) for one in compared)
        return f"{capitalised(title_of(name))}: the {sample.outcome.noun} is {', and '.join(clauses)}"

    stated = max((one.effect for one in compared), key=lambda effect: abs(effect.effect))
    steeper = _steeper_extreme(sample.outcome, finding, stated, margin)
    size_notes = [steeper] if steeper else smallness(stated, margin)
    parts = [f"{claim(with_intervals=True)}, {source}.", *size_notes, *_caveats(finding)]
    return Wording(" ".join(part for part in parts if part), f"{claim(with_intervals=False)}.")


def _why_not_found(sample: OutcomeSample, finding: Finding) -> str | None:
    if sample.outcome.name in _NEVER_HAPPENS and not sample.values.any():
        return _NEVER_HAPPENS[sample.outcome.name]
    is_hint = finding.verdict == "unclear" and finding.effect.excludes_zero and not math.isnan(finding.q)
    if is_hint and not finding.withheld:
        return "There is a hint of an effect, but it could be chance."
    return finding.withheld or finding.obstacle or None


def _compared_for_number(sample: OutcomeSample, finding: Finding, values: Floats) -> list[_Compared]:
    """Which photos the sentence about a number sets against which.

    A line compares one end with the other. A curve may be a U or a rise that levels off, so it compares each
    end with the middle.
    """
    name, is_curved = finding.attribute, finding.shape == "curved"
    for share in _END_SHARES[finding.shape]:
        low, high = compare_ends(sample, values, share, with_middle=is_curved)
        if is_curved:
            ends, there = [end for end in (low, high) if not math.isnan(end.effect.low)], "the middle"
            direction = finding.effect.effect
        else:
            # The sentence is about the end at which the outcome is higher.
            higher, lower = (high, low) if finding.effect.effect > 0 else (low, high)
            ends, there = [higher], end_in_words(name, is_high=lower.is_high, share=lower.share)
            direction = 1.0
        if not any(end.effect.excludes_zero and end.effect.effect * direction > 0 for end in ends):
            continue
        return [_Compared(end.effect, end.mean, _place(name, end), there) for end in ends]
    # No part of the range shows it alone, so the sentence falls back on the fitted line or curve.
    unit = everyday_unit_of(name)
    step = f"{rounded(finding.scale.step)} {unit}" if unit else "a typical distance"
    here = f"photos {step} {'from' if is_curved else 'above'} the average"
    there = "a straight trend" if is_curved else "average photos"
    mean = min(max(sample.values.mean() + finding.effect.effect, 0), 100)  # Only a rate shows it.
    return [_Compared(finding.effect, mean, here, there)]


def _place(name: str, end: End) -> str:
    bound = bound_in_words(name, ">=" if end.is_high else "<=", end.cut)
    return end_in_words(name, is_high=end.is_high, share=end.share) + bound


def at_extreme(outcome: Outcome, name: str, end: End) -> str:
    """A clause on the photos at one far end of a number's range."""
    return against_others(outcome, end.effect, end.mean, _place(name, end))


def _steeper_extreme(outcome: Outcome, finding: Finding, stated: Effect, margin: float) -> str:
    """A sentence on an extreme that surely matters, and where the effect is over twice the one stated."""
    for end in finding.extremes:
        matters = end.effect.low > margin or end.effect.high < -margin
        if matters and abs(end.effect.effect) > 2 * abs(stated.effect):
            return f"At the extreme, {at_extreme(outcome, finding.attribute, end)}."
    return ""


def _caveats(finding: Finding) -> list[str]:
    if finding.role is None:
        return ["It is worked out from the provider's answer or its error, so it explains nothing."]
    caveats = []
    if finding.role.stands_in_for:
        caveats.append(f"It may only stand in for {_other(finding.role.stands_in_for, finding)}.")
    elif not finding.stands_alone:
        caveats.append(f"It measures nearly the same thing as {_other(finding.role.head, finding)}.")
    return [*caveats, caveat_of(finding.attribute), SYMPTOM if finding.own else "", finding.obstacle]


def _other(name: str, finding: Finding) -> str:
    title = title_of(name)
    return f"another measure of {title}" if title == title_of(finding.attribute) else title
