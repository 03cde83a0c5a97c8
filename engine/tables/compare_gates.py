"""Two providers as age gates, at equal cost to adults."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import answer_of, has_answer, scale_of
from ageaudit.engine.cases.minors import Sides, sides
from ageaudit.engine.cells import number, percent
from ageaudit.engine.export import records
from ageaudit.engine.stats.arrays import ROUNDING
from ageaudit.engine.tables.shared.pairs import PairTable, aligned
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import short_percent
from ageaudit.engine.tables.shared.table import NOTE

CHALLENGED_RATES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.65, 0.8)
HEADLINE_RATE = 0.1
COLUMNS = (
    "challenged_rate", "minors", "oldest", "adults", "threshold_a", "threshold_b", "passed_rate_a",
    "passed_rate_b", "oldest_rate_a", "oldest_rate_b", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class CompareGatesTable(PairTable):
    """Minors passed when each provider's threshold is set to challenge the same share of adults.

    Whole-year estimates seldom allow that share exactly. Photos right at the threshold are then challenged
    in just the proportion that does, minors and adults alike. A decision has no threshold to move, so
    it gives one row, at its own share.

    Args:
        a: One provider's name. An earlier version is named like `NAME@1`.
        b: The other's.
        legal_age: The age of adulthood.
    """

    keys = ("a", "b", *COLUMNS)
    columns = (
        number("challenged_rate", "Adults challenged", percent),
        number("passed_rate_a", "Minors passed A", percent),
        number("passed_rate_b", "Minors passed B", percent),
        number("oldest_rate_a", "Oldest A", percent), number("oldest_rate_b", "Oldest B", percent), NOTE,
    )  # fmt: skip

    def rows(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        a, b = aligned(a, b)
        both = has_answer(a) & has_answer(b)
        people = a.loc[both, ["subject", "age_low", "age_high"]]
        # Only the order of the answers matters here, so any kind can stand in for an estimate.
        side_a, side_b = (sides(people.assign(estimate=answer_of(one)), self.legal_age) for one in (a, b))
        decided = [side for side, one in ((side_a, a), (side_b, b)) if scale_of(one).gives == "decision"]
        if len(decided) == 2:
            return pd.DataFrame(columns=COLUMNS)
        rates = [float((decided[0].adults["estimate"] == 0).mean())] if decided else CHALLENGED_RATES
        counts = {"minors": len(side_a.minors), "oldest": len(side_a.oldest), "adults": len(side_a.adults)}
        rows = []
        for rate in rates:
            row: dict[str, float | None] = {"challenged_rate": rate, **counts}
            reason = _too_thin(side_a, rate)
            if not reason:
                row |= _at(side_a, rate, "a") | _at(side_b, rate, "b")
                for letter, one in (("a", a), ("b", b)):
                    if scale_of(one).gives == "decision":
                        row[f"threshold_{letter}"] = scale_of(one).over
                reason = f"nobody aged {self.legal_age - 1}" if side_a.oldest.empty else None
            rows.append({**row, "reason": reason})
        return pd.DataFrame(rows, columns=COLUMNS)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if reason := self.why_not_comparable(request):
            yield reason
            return
        if rows.empty:
            yield "Two decisions cannot be set to an equal cost to adults."
        known = records(rows.dropna(subset=["passed_rate_a", "passed_rate_b"]))
        if row := min(known, key=lambda row: abs(row["challenged_rate"] - HEADLINE_RATE), default=None):
            adults, a, b = (
                short_percent(row[key]) for key in ("challenged_rate", "passed_rate_a", "passed_rate_b")
            )
            yield f"When both challenge {adults} of adults, {self.a} passes {a} of minors, and {self.b} {b}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows):
            yield "These rates are interpolated between thresholds. The gate table gives exact ones."


def _too_thin(side: Sides, rate: float) -> str | None:
    if side.minors.empty or side.adults.empty:
        return "no minors" if side.minors.empty else "no adults"
    return (
        f"too few adults to challenge {short_percent(rate)}"
        if 0 < round(len(side.adults) * rate, 9) < 1
        else None
    )


def _at(side: Sides, rate: float, letter: str) -> dict[str, float]:
    """The threshold that challenges this share of adults, and the shares of minors and oldest it passes."""
    adults = side.adults["estimate"]
    # A share that was counted from these adults must not reach the next of them through rounding.
    threshold = float(np.quantile(adults, max(rate - ROUNDING, 0), method="inverted_cdf"))
    tied_passing = ((adults <= threshold).mean() - rate) / (adults == threshold).mean()
    minors, oldest = (
        float((estimates > threshold).mean() + tied_passing * (estimates == threshold).mean())
        for estimates in (side.minors["estimate"], side.oldest["estimate"])
    )
    return {
        f"threshold_{letter}": threshold,
        f"passed_rate_{letter}": minors,
        f"oldest_rate_{letter}": oldest,
    }
