"""How much of each degradation a provider bears, and whether that bears out the matching finding."""

import math
from collections.abc import Hashable
from itertools import takewhile
from typing import Any

import pandas as pd

from ageaudit.engine.analysis.effects import Effect
from ageaudit.engine.analysis.sentences import change
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS, OUTWARDS, Factor

COLUMNS = (
    "factor", "tolerated", "unit", "sure", "breaks_at", "largest", "attribute", "verdict", "experiment",
    "confirmed", "sentence",
)  # fmt: skip
WITHIN = 1.0
"""The years by which the estimate may move, on average and in either direction, at a tolerated dose."""
MOST_LOST = 0.05
"""The share of faces that may be lost at a tolerated dose."""
NOTABLE_DRIFT = 0.25
"""The years by which two answers about one untouched photo may differ before that is pointed out."""

Row = dict[Hashable, Any]

_CONCLUSIONS = {
    "confirmed": "That confirms the finding on {}.",
    "contradicted": "The finding on {} points the other way.",
    "not confirmed": "The finding on {} is not confirmed.",
    "experiment only": "Only the experiment shows this.",
    "neither": "",
    "untested": "Too few subjects have answers to test the error.",
}


def tolerance(curves: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    """A row for each factor in one provider's `dose_response`, beside its findings on the absolute error.

    `tolerated` is the largest dose that, like all smaller ones, keeps the estimate within a year and the
    faces found. It is `sure` when the intervals do too. `confirmed` is missing where there is no finding.
    """
    rows = [
        _row(FACTORS[str(name)], curve[curve["dose"] > 0].sort_values("dose").to_dict("records"), findings)
        for name, curve in curves.groupby("factor", sort=False)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.astype({"tolerated": float, "breaks_at": float, "confirmed": object})


def _row(factor: Factor, curve: list[Row], findings: pd.DataFrame) -> dict[str, object]:
    by_dose = {row["dose"]: row for row in curve if row["asked"]}
    # A dose with no answers yet may be the one that breaks, so nothing past it counts.
    known = [by_dose[dose] for dose in takewhile(by_dose.__contains__, factor.doses)]
    borne = list(takewhile(lambda row: row["moved"] <= WITHIN and row["lost_rate"] <= MOST_LOST, known))
    broken = known[len(borne)] if len(borne) < len(known) else None
    sure = bool(borne) and all(row["moved_high"] <= WITHIN for row in borne)
    attribute, verdict, expected = _matching(factor, findings)
    # One dose is tested, not the best of several: the strongest at which most faces are still found.
    tested = next((row for row in curve[::-1] if row["lost_rate"] <= 0.5), None)
    experiment = _experiment(tested, expected)
    sentences = [f"{factor.name}:", _bearing(factor, borne, broken, sure), _error(factor, tested)]
    sentences.append(_CONCLUSIONS[experiment].format(attribute))
    if broken and broken["drift"] > NOTABLE_DRIFT:
        sentences.append(
            f"Asking again about the untouched photo already moves them {broken['drift']:.1f} years."
        )
    return {
        "factor": factor.name,
        "tolerated": borne[-1]["dose"] if borne else 0.0 if broken else math.nan,
        "unit": factor.unit,
        "sure": sure,
        "breaks_at": broken["dose"] if broken else math.nan,
        "largest": factor.doses[-1],
        "attribute": attribute,
        "verdict": verdict,
        "experiment": experiment,
        "confirmed": experiment == "confirmed" if expected and experiment != "untested" else None,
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


def _experiment(tested: Row | None, expected: int) -> str:
    if tested is None or math.isnan(tested["error_change_low"]):
        return "untested"
    seen = (tested["error_change_low"] > 0) - (tested["error_change_high"] < 0)
    if not expected:
        return "experiment only" if seen else "neither"
    return "not confirmed" if not seen else "confirmed" if seen == expected else "contradicted"


def _bearing(factor: Factor, borne: list[Row], broken: Row | None, sure: bool) -> str:
    parts = []
    if borne:
        limit = factor.amount(borne[-1]["dose"]) + ("" if broken else ", the most that was tried")
        doubt = "" if sure else ", though the sample is too small to be sure"
        parts.append(f"Estimates stay within a year up to {limit}{doubt}.")
    if broken:
        parts.append(f"{'At' if borne else 'Even at'} {factor.amount(broken['dose'])}, {_faults(broken)}.")
    return " ".join(parts) or "The first dose has no answers yet."


def _faults(row: Row) -> str:
    faults = []
    if row["moved"] > WITHIN:
        years = f"{row['moved']:.1f} years" if row["moved"] > 1.05 else "just over a year"
        faults.append(f"estimates move by {years} on average")
    if row["lost_rate"] > MOST_LOST:
        faults.append(f"the face is lost in {row['lost']:,} of {counted(row['asked'], 'photo')}")
    return " and ".join(faults)


def _error(factor: Factor, tested: Row | None) -> str:
    if tested is None or math.isnan(tested["error_change_low"]):
        return ""
    effect = Effect(tested["error_change"], tested["error_change_low"], tested["error_change_high"])
    result = "unchanged" if effect.low == effect.high == 0 else change(effect, "years")
    return f"At {factor.amount(tested['dose'])}, the error is {result}."
