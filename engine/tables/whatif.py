"""What rejecting badly captured photos would do to the error, and whose photos it would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import Fault
from ageaudit.engine.cases.columns import is_category
from ageaudit.engine.cases.filters import Condition, meets, parse_condition
from ageaudit.engine.cases.frame import attribute_names
from ageaudit.engine.cases.groups import SKIN_TONE, age_bands, split
from ageaudit.engine.cases.outcomes import Outcome, OutcomeSample, choosing_half, sample_of, thinned
from ageaudit.engine.cells import Column, interval, number, percent, plain, text, years
from ageaudit.engine.stats.age_ranges import flag_may_be_age
from ageaudit.engine.stats.arrays import Mask
from ageaudit.engine.stats.effects import Effect, flag_effect, scale_of
from ageaudit.engine.stats.intervals import mae_interval, rate_interval
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.shared.age_doubts import MAY_BE_AGE
from ageaudit.engine.tables.shared.catalogue import fault_of, is_described, title_of
from ageaudit.engine.tables.shared.caveats import independence
from ageaudit.engine.tables.shared.cuts import tail_conditions
from ageaudit.engine.tables.shared.outcome_table import OutcomeTable, outcome_cells
from ageaudit.engine.tables.shared.plain_words import against_others, condition_in_words
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import amount, evidence
from ageaudit.engine.tables.shared.table import PHOTOS, effect_cells
from ageaudit.engine.text import capitalised, listed

COLUMNS = (
    "by", "group", "n", "subjects", "lost", "lost_share", "lost_low", "lost_high", "mae_before", "mae_after",
    "mae_after_low", "mae_after_high", "effect", "low", "high", "rules", "held_out", "sentence",
    "rate_before", "rate_after", "rate_after_low", "rate_after_high", "unit", "outcome", "threshold",
)  # fmt: skip

_ENDS = {"high": (">=",), "low": ("<=",), "either": ("<=", ">=")}
"""For each kind of fault, the comparisons that pick out the faulty photos."""

MOST_LOST = 0.3
_SHARES = (0.05, 0.1, 0.2)
_MOST_SEARCHED = 100_000
"""So many photos are enough to tell whether a fault stands in for something else."""


_SPLIT = Column(
    "by", "By", lambda row: "face in photo" if row["by"] == SKIN_TONE else row["by"], numeric=False
)
_RULES = Column(
    "rules", "Rules", lambda row: plain(row["rules"]) if row.get("by") == "all" else "", numeric=False
)


@dataclass(frozen=True, kw_only=True)
class WhatIfTable(OutcomeTable):
    """The error, and the photos lost, if those that meet any rule were rejected.

    There is a row for all photos, for each age band, and for each third of how light the face appears.
    `effect` compares rejected photos with kept ones of the same age, since a rule can also lower the MAE
    just by losing the ages that are hardest.

    Args:
        outcome: `absolute`, `large`, `passed` or `no_estimate`, as in `findings` and with the same default.
        threshold: For the outcome `passed`, as in `findings`.
        legal_age: The age of adulthood.
        reject: Conditions such as `face.blur > 0.5`, which are judged on every photo. Without any, rules
            on capture faults are chosen on half of the subjects and judged on the others.
        seed: Chooses that half.
    """

    reject: tuple[str, ...] = ()
    seed: int = 0

    keys = ("provider", *COLUMNS)
    columns = (
        _SPLIT, text("group"), PHOTOS, number("lost_share", "Lost", percent),
        interval("lost_low", "lost_high", percent), number("mae_before", "MAE before", years),
        number("mae_after", "MAE after", years), number("rate_before", "Rate before", percent),
        number("rate_after", "Rate after", percent), _RULES,
    )  # fmt: skip
    optional = ("rules", "by", "lost_low", "n")

    def rows(self, cases: pd.DataFrame, provider: str, discarded: int = 0) -> pd.DataFrame:
        outcome = self.harm_for(cases)
        rules = [parse_condition(given, attribute_names(cases)) for given in self.reject]
        judged = np.ones(len(cases), dtype=bool)
        if not rules:
            choosing = choosing_half(cases, seed=self.seed)
            rules, judged = _choose(cases, sample_of(cases, outcome, among=choosing), discarded), ~choosing
        rejected = _rejected(cases, rules)
        shared = {"rules": [str(rule) for rule in rules], "held_out": not self.reject, "unit": outcome.unit}
        rows = []
        for by, group, members in _groups(cases):
            sample = sample_of(cases, outcome, among=judged & members)
            if not len(sample):
                continue
            lost = rejected[sample.rows]
            effect = flag_effect(sample, lost.astype(float), test=by == "all")
            sentence = None
            if by == "all" and not rules:
                sentence = _why_no_rule(cases, outcome)
            elif by == "all":
                # A rule on a described flag is the last of several tries, and any might have shown a gain.
                tries = 1 + discarded if any(is_described(rule.attribute) for rule in rules) else 1
                parts = [_trade(cases, sample, lost, rules), _gain(sample, lost, effect, tries)]
                sentence = " ".join(part for part in (*parts, *self._proxies(cases, outcome, rules)) if part)
            figures = _figures(sample, lost) | effect_cells(effect) | outcome_cells(outcome)
            rows.append({"by": by, "group": group, **figures, **shared, "sentence": sentence})
        table = pd.DataFrame(rows, columns=COLUMNS)
        # With no rule, no group can lose a photo, and an interval would suggest otherwise.
        return table if rules else table.head(1).assign(lost_low=np.nan, lost_high=np.nan)

    def _proxies(self, cases: pd.DataFrame, outcome: Outcome, rules: list[Condition]) -> list[str]:
        """A fault can be a mere sign of a fact about the person, as narrow eyes are of glasses."""
        faults = _faults(cases)
        used = sorted(faults.keys() & {rule.attribute for rule in rules})
        facts = [
            name
            for name in attribute_names(cases)
            if name.startswith(("label.", "skin.")) and name not in faults
        ]
        if not used or not facts:
            return []
        findings = FindingsTable(
            outcome=self.outcome, threshold=self.threshold, legal_age=self.legal_age, only=(*used, *facts)
        )
        searched = thinned(cases, ~np.isnan(outcome.values(cases)), most=_MOST_SEARCHED, seed=self.seed)
        strongest = findings.rows(searched, provider="").drop_duplicates("attribute")
        causes = strongest.set_index("attribute")["stands_in_for"][used].dropna()
        return [
            f"{capitalised(title_of(str(name)))} may only stand in for {title_of(cause)}, which a retake may "
            "not change."
            for name, cause in causes.items()
            if cause not in used
        ]

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from rows["sentence"].dropna()
        yield from self.who_passes(request, rows)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from independence(request)


def _figures(sample: OutcomeSample, lost: Mask) -> dict[str, float]:
    """The cells on what is lost, and those on the MAE or on the rate, whichever the outcome has."""
    share = rate_interval(lost, sample.subject)
    if sample.is_rate:
        measure, before = "rate", float(sample.values.mean()) / 100
        after = rate_interval(sample.values[~lost] > 0, sample.subject[~lost])
    else:
        measure, before = "mae", float(sample.values.mean())
        after = mae_interval(sample.values[~lost], sample.subject[~lost])
    return {
        "n": len(sample),
        "subjects": len(sample.photos),
        "lost": int(lost.sum()),
        "lost_share": share.value,
        "lost_low": share.low,
        "lost_high": share.high,
        f"{measure}_before": before,
        f"{measure}_after": after.value,
        f"{measure}_after_low": after.low,
        f"{measure}_after_high": after.high,
    }


def _rejected(cases: pd.DataFrame, rules: Sequence[Condition]) -> Mask:
    rejected = np.zeros(len(cases), dtype=bool)
    for rule in rules:
        rejected |= meets(cases, rule).to_numpy()
    return rejected


def _groups(cases: pd.DataFrame) -> Iterator[tuple[str, str, Mask]]:
    yield "all", "all", np.ones(len(cases), dtype=bool)
    for by, groups in (("age", age_bands(cases)), (SKIN_TONE, split(cases, SKIN_TONE))):
        for code, group in enumerate(groups.cat.categories):
            yield by, str(group), groups.cat.codes.to_numpy() == code


def _why_no_rule(cases: pd.DataFrame, outcome: Outcome) -> str:
    if not _faults(cases):
        return "These photos have no measure of a capture fault, so nothing is rejected."
    reason = f"On half of the study, no capture fault was shown to raise the {outcome.noun}"
    return f"{reason}, so nothing is rejected."


def _trade(cases: pd.DataFrame, sample: OutcomeSample, lost: Mask, rules: list[Condition]) -> str:
    """What the rules cost, and the figure before and after."""
    start = f"Rejecting photos {listed([condition_in_words(cases, rule) for rule in rules], 'or')} loses"
    photos = "the minors' photos" if sample.outcome.name == "passed" else "the photos"
    if lost.all() or not lost.any():
        return f"{start} {'all' if lost.all() else 'none'} of {photos}."
    before, after = sample.values.mean(), sample.values[~lost].mean()
    if sample.is_rate:
        change = f"{sample.outcome.noun} from {amount(before)}% to {amount(after)}%"
    else:
        change = f"mean error from {before:.2f} to {after:.2f} years"
    source = evidence(sample, len(sample.photos))
    return f"{start} {lost.mean():.1%} of {photos} and takes the {change}, {source}."


def _gain(sample: OutcomeSample, lost: Mask, effect: Effect, tries: int) -> str:
    """Whether the rejected photos are worse than kept ones of the same age."""
    if lost.all() or not lost.any():
        return ""
    if np.isnan(effect.effect):
        return "The rejected and the kept photos share no age, so age may be the whole reason."
    claim = capitalised(
        against_others(sample.outcome, effect, sample.values[lost].mean(), "the rejected photos")
    )
    if effect.low > 0 and flag_may_be_age(sample, sample.range_widths, lost.astype(float), effect):
        return f"{claim}. {MAY_BE_AGE}"
    if effect.low > 0 and effect.p * tries < LEVEL:
        return f"{claim}."
    if effect.low > 0:
        return f"{claim}, but that could be chance, so no gain is shown."
    return f"{claim}, so no gain is shown."


def _choose(cases: pd.DataFrame, sample: OutcomeSample, discarded: int) -> list[Condition]:
    """Add the surest rule, then the surest among the photos that it keeps, until none is left."""
    options = {rule: _rejected(cases, rule) for rule in _options(cases, sample)}
    chosen: list[Condition] = []
    kept = np.zeros(len(cases), dtype=bool)
    kept[sample.rows] = True
    while options:
        rest = sample_of(cases, sample.outcome, among=kept)
        effects = [flag_effect(rest, lost[rest.rows].astype(float)) for lost in options.values()]
        p_values = np.array([effect.p for effect in effects])
        q_values = benjamini_hochberg(p_values, discarded=discarded)
        worthy = {
            rule: float(f"{effect.explained:.9g}")
            for (rule, lost), effect, q in zip(options.items(), effects, q_values, strict=True)
            if q < LEVEL
            and effect.effect >= sample.outcome.margin
            and np.count_nonzero(kept & ~lost) >= (1 - MOST_LOST) * len(sample)
        }
        if not worthy:
            break
        best = max(worthy, key=worthy.__getitem__)
        chosen += best
        kept &= ~options[best]
        options = {rule: lost for rule, lost in options.items() if rule[0].attribute != best[0].attribute}
    return chosen


def _faults(cases: pd.DataFrame) -> dict[str, Fault]:
    """The attributes that a retake could mend."""
    return {
        name: fault
        for name in sorted(attribute_names(cases))
        if (fault := fault_of(name)) and not is_category(cases[name])
    }


def _options(cases: pd.DataFrame, sample: OutcomeSample) -> Iterator[tuple[Condition, ...]]:
    """Each rule that could be tried: one end of a fault, or both ends of a pose."""
    for name, fault in _faults(cases).items():
        ends, values = _ENDS[fault], sample.take(cases[name])
        if scale_of(values).is_flag:
            yield (Condition(name, "=", float(fault == "high")),)
            continue
        for op in ends:
            yield from ((rule,) for rule in tail_conditions(name, values, op, _SHARES))
        if fault == "either":
            halves = tuple(share / 2 for share in _SHARES)
            yield from zip(*(tail_conditions(name, values, op, halves) for op in ends), strict=False)
