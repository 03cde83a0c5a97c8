"""How much of each degradation a provider tolerates, and whether that confirms the matching finding."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
import scipy

from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cells import Row, number, text
from ageaudit.engine.reading.reader import View
from ageaudit.engine.stats.effects import Effect
from ageaudit.engine.stats.intervals import NO_SPREAD, TAIL
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from ageaudit.engine.tables.dose_response import DoseResponseTable
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import change
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS, OUTWARDS, Factor

COLUMNS = (
    "factor", "tolerated", "unit", "sure", "breaks_at", "largest", "attribute", "verdict", "experiment",
    "confirmed", "q", "sentence",
)  # fmt: skip
WITHIN = 1.0
"""The years by which the estimate may move, on average and in either direction, at a tolerated dose."""
MOST_LOST = 0.05
"""The share of faces that may be lost at a tolerated dose."""
NOTABLE_DRIFT = 0.25
"""The years by which two answers about one untouched photo may differ before that is pointed out."""
LOSING_FACES = ("loses faces", "may lose faces")
"""The verdicts on a factor whose harm is in the faces that it loses."""


_MONOCHROME = "image.greyscale"
_CONCLUSIONS = {
    "confirmed": "That confirms the finding on {}.",
    "contradicted": "The finding on {} points the other way.",
    "not confirmed": "The finding on {} is not confirmed.",
    "experiment only": "Only the experiment shows this.",
    "neither": "",
    "untested": "There are too few answers to test the error.",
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

    Args:
        legal_age: The age of adulthood.
    """

    legal_age: int = LEGAL_AGE

    keys = ("provider", *COLUMNS)
    columns = (
        text("factor"), number("tolerated"), text("unit"), text("attribute"),
        text("verdict", "Finding"), text("experiment"),
    )  # fmt: skip
    empty = "No experiment has been run on these photos with this provider."

    def frame_of(self, request: Request) -> pd.DataFrame:
        curves = DoseResponseTable(legal_age=self.legal_age).frame_of(request)
        unchanged = request.reader.read(lambda view: _changing_nothing(view, request))
        return self.rows(curves, FindingsTable().frame_of(request), unchanged)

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
        "sentence": f"{factor.name}: Every photo in the sample is already monochrome, so nothing was tested.",
    }


def _doses(curve: pd.DataFrame) -> list[Row]:
    """One factor's rows in order of dose, without the control. A missing figure stays NaN."""
    degraded = curve[curve["dose"] > 0].sort_values("dose")
    return [{str(key): value for key, value in row.items()} for row in degraded.to_dict("records")]


def _clearest_dose(curve: list[Row]) -> tuple[Row | None, float]:
    """The dose that most clearly changes the error, and its p-value times the number of doses (Bonferroni).

    The strongest dose alone would not do: a mask can mislead an estimator less than a narrow bar does.
    A dose that loses most faces is not tested, since those that remain are no fair sample.
    """
    testable = [row for row in curve if row["lost_rate"] <= 0.5 and not math.isnan(row["error_change_low"])]
    if not testable:
        return None, math.nan
    clearest = min(reversed(testable), key=_p_value)
    return clearest, min(_p_value(clearest) * len(testable), 1.0)


def _p_value(row: Row) -> float:
    """The level at which the interval of the change in error would just reach zero.

    That interval is Student's, with one arm lengthened by a Cornish-Fisher term for skew. The term grows
    with the square of t, which matters at the small levels that a correction asks for.
    """
    mean, freedom = row["error_change"], row["subjects"] - 1
    if abs(mean) <= NO_SPREAD:
        return 1.0
    below, above = mean - row["error_change_low"], row["error_change_high"] - mean
    margin, towards_zero = min(below, above), below if mean > 0 else above
    t_95 = scipy.special.stdtrit(freedom, 1 - TAIL)
    standard_error = max(margin, NO_SPREAD) / t_95
    skew_term = (towards_zero - margin) / (2 * t_95**2 + 1)
    # The positive root of: standard_error * t + skew_term * (2 * t**2 + 1) = abs(mean).
    distance = max(abs(mean) - skew_term, 0.0)
    t = 2 * distance / (standard_error + math.sqrt(standard_error**2 + 8 * skew_term * distance))
    return float(2 * scipy.special.stdtr(freedom, -t))


def _row(
    factor: Factor, curve: list[Row], tested: Row | None, q: float, findings: pd.DataFrame
) -> dict[str, object]:
    by_dose = {row["dose"]: row for row in curve if row["asked"]}
    # A dose with no answers yet may be the one that breaks, so nothing past it counts.
    known = [by_dose[dose] for dose in takewhile(by_dose.__contains__, factor.doses)]
    tolerated = list(takewhile(lambda row: row["moved"] <= WITHIN and row["lost_rate"] <= MOST_LOST, known))
    broken = known[len(tolerated)] if len(tolerated) < len(known) else None
    sure = bool(tolerated) and all(
        row["moved_high"] <= WITHIN and row["lost_high"] <= MOST_LOST for row in tolerated
    )
    attribute, verdict, expected = _matching(factor, findings)
    losses = [row for row in curve if row["lost_rate"] > MOST_LOST]
    experiment = _experiment(tested, q, expected, losses)

    sentences = [f"{factor.name}:", _limit(factor, tolerated, broken, sure)]
    worst_loss = max(losses, key=lambda row: row["lost_rate"], default=None)
    if worst_loss and worst_loss is not broken:
        sentences.append(f"At {factor.amount(worst_loss['dose'])}, {_loss(worst_loss)}.")
    if tested:
        sentences.append(_error(factor, tested, q))
    sentences.append(_CONCLUSIONS[experiment].format(attribute))
    if broken and broken["drift"] > NOTABLE_DRIFT:
        sentences.append(
            f"Asking again about the untouched photo already moves estimates by {broken['drift']:.1f} years."
        )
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
    direction = int(np.sign(tested["error_change"])) if tested and q < LEVEL else 0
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
        parts.append(f"Estimates stay within a year up to {limit}{doubt}.")
    if broken:
        parts.append(
            f"{'At' if tolerated else 'Even at'} {factor.amount(broken['dose'])}, {_faults(broken)}."
        )
    return " ".join(parts) or "The first dose has no answers yet."


def _faults(row: Row) -> str:
    faults = []
    if row["moved"] > WITHIN:
        distance = f"{row['moved']:.1f} years" if row["moved"] > 1.05 else "just over a year"
        faults.append(f"estimates move by {distance} on average")
    if row["lost_rate"] > MOST_LOST:
        faults.append(_loss(row))
    return " and ".join(faults)


def _loss(row: Row) -> str:
    text = f"the face is lost in {row['lost']:,} of {counted(row['asked'], 'photo')}"
    return f"{text} (counting {counted(row['failed'], 'failed call')})" if row["failed"] else text


def _error(factor: Factor, tested: Row, q: float) -> str:
    effect = Effect(tested["error_change"], tested["error_change_low"], tested["error_change_high"])
    result = "unchanged" if effect.low == effect.high == 0 else change(effect, "years")
    whose = "the error on the faces still found" if tested["lost"] else "the error"
    sentence = f"At {factor.amount(tested['dose'])}, {whose} is {result}"
    if q >= LEVEL and (effect.low > 0 or effect.high < 0):
        return f"{sentence}, which could still be chance."
    return f"{sentence}."
