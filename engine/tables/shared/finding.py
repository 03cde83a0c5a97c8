"""One finding, and the plain sentence that states it with its caveats."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.outcomes import OutcomeSample
from ageaudit.engine.stats.collinearity import Role
from ageaudit.engine.stats.effects import Effect, Obstacle, Scale
from ageaudit.engine.tables.shared.catalogue import caveat_of
from ageaudit.engine.tables.shared.rough import marked
from ageaudit.engine.tables.shared.sentences import SYMPTOM, change, difference, evidence, rounded, smallness

OBSTACLES: dict[Obstacle | None, str] = {
    None: "",
    "no_values": "No photo has a value for it.",
    "constant": "It is the same in every photo.",
    "follows_age": "It hardly varies among photos of the same age.",
}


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
    q: float = math.nan
    verdict: str = "unclear"
    withheld: str = ""
    """Why it is `unclear`, although its own test would have found it."""
    small: bool = False
    echo: bool = False
    role: Role | None = None
    leads: bool = False

    @property
    def stands_alone(self) -> bool:
        return self.role is not None and self.role.head == self.attribute and not self.role.stands_in_for


def compares(scale: Scale, shape: str) -> str:
    if scale.is_flag:
        return "with against without"
    if shape == "linear":
        return f"for each {rounded(scale.step)} more"
    return f"at {rounded(scale.step)} either side of the mean"


def sentence(cases: pd.DataFrame, sample: OutcomeSample, finding: Finding, margin: float) -> str | None:
    effect, name = finding.effect, finding.attribute
    if finding.withheld:
        return finding.withheld
    if finding.verdict != "found":
        if finding.verdict == "unclear" and (effect.low > 0 or effect.high < 0):
            return "Its interval excludes zero, but among so many tests that could be chance."
        if sample.outcome.name == "no_estimate" and not sample.values.any():
            return "Every photo has an estimate."
        return finding.obstacle or None
    result = f"{sample.outcome.noun} {change(effect, sample.outcome.unit)}"
    source, step = evidence(sample, finding.subjects), compares(finding.scale, finding.shape)
    if finding.subjects_with is not None:
        source = evidence(sample, finding.subjects_with, among=finding.subjects)
        parts = [f"Photos with {marked(name)}: {result} than others of the same age, {source}."]
    elif finding.shape == "linear":
        parts = [f"Higher {name}: {result} {step}, at the same age, {source}."]
    else:
        parts = [f"A curve in {name}: {result} than a straight trend gives, {step}, {source}."]
        parts += _ends(sample, column(cases, name))
    return " ".join(parts + _caveats(finding, margin))


def _ends(sample: OutcomeSample, attribute: pd.Series) -> list[str]:
    """A curve may be a U or a rise that levels off. The outer tenths show which."""
    values = sample.take(attribute)
    low, high = np.quantile(values[np.isfinite(values)], (0.1, 0.9), method="nearest")
    parts = (values <= low, (low < values) & (values < high), values >= high)
    if not parts[1].any():
        return []
    under, middle, over = (np.average(sample.adjusted[part], weights=sample.weight[part]) for part in parts)
    unit = sample.outcome.unit
    return [
        f"Against the middle values, it is {difference(under - middle, unit)} at {rounded(low)} or less, "
        f"and {difference(over - middle, unit)} at {rounded(high)} or more."
    ]


def _caveats(finding: Finding, margin: float) -> list[str]:
    if finding.role is None:
        return ["It is worked out from the estimate or the error, so it explains nothing."]
    # A curve that is slight one step out can be steep at its ends, which the sentence has given.
    caveats = smallness(finding.effect, margin) if finding.shape == "linear" else []
    if finding.role.stands_in_for:
        caveats.append(f"It may only stand in for {marked(finding.role.stands_in_for)}.")
    elif not finding.stands_alone:
        caveats.append(f"It is a near-copy of {marked(finding.role.head)}.")
    caveats.append(caveat_of(finding.attribute))
    return [note for note in (*caveats, SYMPTOM if finding.own else "", finding.obstacle) if note]
