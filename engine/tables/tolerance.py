"""How much of each degradation a provider tolerates, and whether that confirms the matching finding."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cells import Row, number, text
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from ageaudit.engine.tables.dose_response import DoseResponseTable
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.tables.shared.harms import Harm, harm_for
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.text import capitalised, counted
from ageaudit.engine.vision.factors import FACTORS, OUTWARDS, Factor

COLUMNS = (
    "factor", "tolerated", "unit", "sure", "breaks_at", "largest", "attribute", "verdict", "experiment",
    "confirmed", "q", "sentence",
)  # fmt: skip
MOST_LOST = 0.05
"""The share of faces that may be lost at a tolerated dose."""
LOSING_FACES = ("loses faces", "may lose faces")
"""The verdicts on a factor whose harm is in the faces that it loses."""


_MONOCHROME = "image.greyscale"
_TITLES = {
    "blur": "Blur, by its radius",
    "darken": "Darkening",
    "brighten": "Brightening",
    "resolution": "Low resolution, by the width of one pixel",
    "jpeg": "JPEG compression",
    "roll": "Tilting",
    "cover_eyes": "A bar over the eyes",
    "cover_mouth": "A bar over the mouth",
    "glasses": "Drawn glasses, by the thickness of their rims",
    "moustache": "A drawn moustache",
}
"""What a sentence calls a factor, where its name would not say what was done or what the dose measures."""
_CONCLUSIONS = {
    "confirmed": "That confirms the finding on {attribute}.",
    "contradicted": "The finding on {attribute} points the other way.",
    "not confirmed": "The finding on {attribute} is not confirmed.",
    "experiment only": "No finding on the untouched photos shows this.",
    "neither": "",
    "untested": "There are too few answers to test {tested}.",
    "loses faces": "The harm is in the lost faces, whose error cannot be measured.",
    "may lose faces": "A larger sample would show whether it loses more than 5% of faces.",
}
_DECIDES_FINDING = ("confirmed", "contradicted", "not confirmed")


@dataclass(frozen=True, kw_only=True)
class ToleranceTable(ProviderTable):
    """For each stress factor: the dose that a provider tolerates, and whether that confirms a finding.

    `tolerated` is the largest dose that, like all smaller ones, keeps the estimate within a year and the
    faces found. It is `sure` when the intervals do too. `q` tests the change in error, corrected for the
    doses and factors tried. `confirmed` is missing where there is no finding, or no fair test of it.

    For a provider that gives a score or a decision, a tolerated dose changes at most 5% of decisions, and the
    test is of the share of minors who pass.

    Args:
        legal_age: The age of adulthood.
        threshold: What counts as a pass, for a score. By default, its equal-error point.
    """

    legal_age: int = LEGAL_AGE
    threshold: float | None = None

    keys = ("provider", *COLUMNS)
    columns = (
        text("factor"), number("tolerated"), text("unit"), text("attribute"),
        text("verdict", "Finding"), text("experiment"),
    )  # fmt: skip
    empty = "No experiment has been run on these photos with this provider."
    needs_ages = False

    def frame_of(self, request: Request) -> pd.DataFrame:
        curves = DoseResponseTable(legal_age=self.legal_age, threshold=self.threshold).frame_of(request)
        unchanged = request.reader.read(lambda view: _changing_nothing(view, request))
        if curves.empty:
            return pd.DataFrame(columns=COLUMNS)
        findings = FindingsTable()
        if not request.scale().is_age:
            threshold = float(curves["threshold"].iloc[0])
            findings = FindingsTable(outcome="passed", threshold=threshold, legal_age=self.legal_age)
        return self.rows(curves, findings.frame_of(request), unchanged)

    def rows(
        self, curves: pd.DataFrame, findings: pd.DataFrame, unchanged: Collection[str] = ()
    ) -> pd.DataFrame:
        """`unchanged` are the factors that could do nothing to these photos, and so were not tested."""
        by_factor = {str(name): _doses(curve) for name, curve in curves.groupby("factor", sort=False)}
        tests = [_clearest_dose([] if name in unchanged else curve) for name, curve in by_factor.items()]
        q_values = benjamini_hochberg(np.array([p for _, p in tests]))
        rows = [
            _already_monochrome(FACTORS[name], findings)
            if name in unchanged
            else _row(FACTORS[name], curve, tested, float(q), findings)
            for (name, curve), (tested, _), q in zip(by_factor.items(), tests, q_values, strict=True)
        ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table.astype({"tolerated": float, "breaks_at": float, "confirmed": object, "q": float})


def _changing_nothing(view: View, request: Request) -> list[str]:
    """Only `greyscale` can be such a factor: it is, when every photo that it was tried on is monochrome."""
    if _MONOCHROME not in view.snapshot.contents.kinds:
        return []
    answers = view.experiments(request.provider)
    monochrome = view.cases(request.provider, request.selection, [_MONOCHROME])[_MONOCHROME]
    tried = monochrome[monochrome.index.isin(answers["photo"][answers["factor"] == "greyscale"])]
    return ["greyscale"] if len(tried) and (tried == 1).all() else []


def _already_monochrome(factor: Factor, findings: pd.DataFrame) -> dict[str, object]:
    attribute, verdict, _ = _matching(factor, findings)
    return {
        "factor": factor.name,
        "unit": factor.unit,
        "sure": False,
        "largest": factor.doses[-1],
        "attribute": attribute,
        "verdict": verdict,
        "experiment": "untested",
        "confirmed": None,
        "sentence": f"{_title(factor)}: Every photo in the sample is already monochrome, so it is untested.",
    }


def _title(factor: Factor) -> str:
    return _TITLES.get(factor.name, capitalised(title_of(factor.name)))


def _harm(row: Row) -> Harm:
    return harm_for(row["gives"])


def _is_tolerated(row: Row) -> bool:
    return _harm(row).is_tolerated(row) and bool(row["lost_rate"] <= MOST_LOST)


def _doses(curve: pd.DataFrame) -> list[Row]:
    """One factor's rows in order of dose, without the control. A missing figure stays NaN."""
    degraded = curve[curve["dose"] > 0].sort_values("dose")
    return [{str(key): value for key, value in row.items()} for row in degraded.to_dict("records")]


def _clearest_dose(curve: list[Row]) -> tuple[Row | None, float]:
    """The dose that most clearly changes the error, and its p-value times the number of doses (Bonferroni).

    The strongest dose alone would not do: a mask can mislead an estimator less than a narrow bar does.
    A dose that loses most faces is not tested, since those that remain are no fair sample.
    """
    testable = [
        row for row in curve if row["lost_rate"] <= 0.5 and not math.isnan(_harm(row).effect(row).low)
    ]
    if not testable:
        return None, math.nan
    p_value = _harm(testable[0]).p_value
    clearest = min(reversed(testable), key=p_value)
    return clearest, min(p_value(clearest) * len(testable), 1.0)


def _row(
    factor: Factor, curve: list[Row], tested: Row | None, q: float, findings: pd.DataFrame
) -> dict[str, object]:
    by_dose = {row["dose"]: row for row in curve if row["asked"]}
    # A dose with no answers yet may be the one that breaks, so nothing past it counts.
    known = [by_dose[dose] for dose in takewhile(by_dose.__contains__, factor.doses)]
    tolerated = list(takewhile(_is_tolerated, known))
    broken = known[len(tolerated)] if len(tolerated) < len(known) else None
    sure = bool(tolerated) and all(
        _harm(row).is_tolerated(row, surely=True) and row["lost_high"] <= MOST_LOST for row in tolerated
    )
    attribute, verdict, expected = _matching(factor, findings)
    losses = [row for row in curve if row["lost_rate"] > MOST_LOST]
    experiment = _experiment(tested, q, expected, losses)

    sentences = [f"{_title(factor)}:", _limit(factor, tolerated, broken, sure)]
    worst_loss = max(losses, key=lambda row: row["lost_rate"], default=None)
    if worst_loss and worst_loss is not broken:
        sentences.append(f"At {factor.amount(worst_loss['dose'])}, {_loss(worst_loss)}.")
    if tested:
        sentences.append(_error(factor, tested, q))
    about = _harm(curve[0]).tested if curve else "it"
    sentences.append(_CONCLUSIONS[experiment].format(attribute=title_of(attribute or ""), tested=about))
    if broken:
        sentences.append(_harm(broken).drift(broken) or "")
    return {
        "factor": factor.name,
        "tolerated": tolerated[-1]["dose"] if tolerated else 0.0 if broken else math.nan,
        "unit": factor.unit,
        "sure": sure,
        "breaks_at": broken["dose"] if broken else math.nan,
        "largest": factor.doses[-1],
        "attribute": attribute,
        "verdict": verdict,
        "experiment": experiment,
        "confirmed": experiment == "confirmed" if experiment in _DECIDES_FINDING else None,
        "q": q,
        "sentence": " ".join(filter(None, sentences)),
    }


def _matching(factor: Factor, findings: pd.DataFrame) -> tuple[str | None, str | None, int]:
    """The attribute, its verdict and, if found, whether it predicts more error (1) or less (-1)."""
    closest = next(iter(factor.attributes), None)
    matches: list[tuple[str | None, str | None, int]] = []
    for attribute, direction in factor.attributes.items():
        shape = "curved" if direction == OUTWARDS else "linear"
        rows = findings[(findings["attribute"] == attribute) & (findings["shape"] == shape)]
        for verdict, effect in zip(rows["verdict"], rows["effect"], strict=True):
            sign = 1 if effect * (direction or 1) > 0 else -1
            # Less error in brighter faces is a finding about darkness, which brightening cannot contradict.
            if sign > 0 or attribute == closest:
                matches.append((attribute, verdict, sign if verdict == "found" else 0))
    return min(matches, key=lambda match: not match[2], default=(closest, None, 0))


def _experiment(tested: Row | None, q: float, expected: int, losses: list[Row]) -> str:
    """The verdict. `losses` are the doses that lost more faces than is tolerated."""
    direction = int(np.sign(_harm(tested).effect(tested).effect)) if tested and q < LEVEL else 0
    # The faces that are still found may be the easy ones, so their error cannot clear the factor.
    if losses and direction <= 0:
        return "loses faces" if any(row["lost_low"] > MOST_LOST for row in losses) else "may lose faces"
    if tested is None:
        return "untested"
    if not expected:
        return "experiment only" if direction else "neither"
    if not direction:
        return "not confirmed"
    return "confirmed" if direction == expected else "contradicted"


def _limit(factor: Factor, tolerated: list[Row], broken: Row | None, sure: bool) -> str:
    parts = []
    if tolerated:
        limit = factor.amount(tolerated[-1]["dose"]) + ("" if broken else ", the most that was tried")
        doubt = "" if sure else ", though the sample is too small to be sure"
        parts.append(f"{_harm(tolerated[-1]).steady} up to {limit}{doubt}.")
    if broken:
        parts.append(
            f"{'At' if tolerated else 'Even at'} {factor.amount(broken['dose'])}, {_faults(broken)}."
        )
    return " ".join(parts) or "The first dose has no answers yet."


def _faults(row: Row) -> str:
    faults = [_harm(row).fault(row), _loss(row) if row["lost_rate"] > MOST_LOST else None]
    return " and ".join(filter(None, faults))


def _loss(row: Row) -> str:
    text = f"the face is lost in {row['lost']:,} of {counted(row['asked'], 'photo')}"
    return f"{text} (counting {counted(row['failed'], 'failed call')})" if row["failed"] else text


def _error(factor: Factor, tested: Row, q: float) -> str:
    harm = _harm(tested)
    effect = harm.effect(tested)
    whose = f"{harm.tested} on the faces still found" if tested["lost"] else harm.tested
    sentence = f"At {factor.amount(tested['dose'])}, {whose} is {harm.effect_in_words(tested)}"
    if q >= LEVEL and (effect.low > 0 or effect.high < 0):
        return f"{sentence}, which could still be chance."
    return f"{sentence}."
