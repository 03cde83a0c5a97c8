"""Two providers on the photos that both answered."""

import math

import numpy as np
import pandas as pd

from ageaudit.engine.cases.groups import parts
from ageaudit.engine.cases.minors import Sides, is_minor, sides
from ageaudit.engine.stats.intervals import mean_interval
from ageaudit.engine.tables.shared.sentences import short_percent

CHALLENGED_RATES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.65, 0.8)
COLUMNS = (
    "group", "n", "subjects", "mae_a", "mae_b", "mae_difference", "low", "high", "better", "bias_a", "bias_b",
    "lowest_a", "highest_a", "lowest_b", "highest_b", "only_a", "only_b", "lower_bound", "reason",
)  # fmt: skip
GATE_COLUMNS = (
    "challenged_rate", "minors", "oldest", "adults", "threshold_a", "threshold_b", "passed_rate_a",
    "passed_rate_b", "oldest_rate_a", "oldest_rate_b", "reason",
)  # fmt: skip


def compare(a: pd.DataFrame, b: pd.DataFrame, *, legal_age: int = 18, by: str | None = None) -> pd.DataFrame:
    """Rows for `minors` and `all`, or for each group. `mae_difference` is A minus B, photo by photo.

    `better` names `a` or `b` only when the interval excludes zero. `only_a` counts the photos in both
    frames that A alone answered, and which are therefore left out.
    """
    a, b = _aligned(a, b)
    paired = a.assign(estimate_b=b["estimate"], error_b=b["error"], absolute_b=b["absolute"])
    groups = list(parts(paired, by))
    if by is None:
        everyone = groups[0][1]
        groups.insert(0, ("minors", everyone[is_minor(everyone, legal_age)]))
    return pd.DataFrame([{"group": name, **_row(part)} for name, part in groups], columns=COLUMNS)


def _aligned(a: pd.DataFrame, b: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    shared = a.index.isin(b.index)
    a = a if shared.all() else a[shared]
    return a, b[["estimate", "error", "absolute"]].reindex(a.index)


def _row(asked: pd.DataFrame) -> dict[str, object]:
    has_a, has_b = asked["estimate"].notna(), asked["estimate_b"].notna()
    both = asked[has_a & has_b]
    difference = mean_interval(both["absolute"] - both["absolute_b"], both["subject"])
    row: dict[str, object] = {
        "n": difference.n,
        "subjects": difference.subjects,
        "mae_difference": difference.value,
        "low": difference.low,
        "high": difference.high,
        "better": "a" if difference.high < 0 else "b" if difference.low > 0 else None,
        "only_a": (has_a & ~has_b).sum(),
        "only_b": (has_b & ~has_a).sum(),
        "lower_bound": both["age"].isna().any(),
        "reason": difference.reason if difference.n else "no photo that both answered",
    }
    for side, suffix in (("a", ""), ("b", "_b")):
        row[f"mae_{side}"] = both[f"absolute{suffix}"].mean()
        row[f"bias_{side}"] = both[f"error{suffix}"].mean()
        row[f"lowest_{side}"] = both[f"estimate{suffix}"].min()
        row[f"highest_{side}"] = both[f"estimate{suffix}"].max()
    return row


def compare_gates(a: pd.DataFrame, b: pd.DataFrame, *, legal_age: int = 18) -> pd.DataFrame:
    """Minors passed when each provider's threshold is set to challenge the same share of adults.

    Whole-year estimates seldom allow that share exactly. Photos right at the threshold are then challenged
    in just the proportion that does, minors and adults alike.
    """
    a, b = _aligned(a, b)
    both = a["estimate"].notna() & b["estimate"].notna()
    side_a, side_b = (sides(a.assign(estimate=one["estimate"].where(both)), legal_age) for one in (a, b))
    counts = [len(side_a.minors), len(side_a.oldest), len(side_a.adults)]
    rows = []
    for rate in CHALLENGED_RATES:
        reason = _too_thin(side_a, rate)
        if reason:
            values = [math.nan] * 6
        else:
            values = [
                value for pair in zip(_at(side_a, rate), _at(side_b, rate), strict=True) for value in pair
            ]
            reason = f"nobody aged {legal_age - 1}" if side_a.oldest.empty else None
        rows.append([rate, *counts, *values, reason])
    return pd.DataFrame(rows, columns=GATE_COLUMNS)


def _too_thin(side: Sides, rate: float) -> str | None:
    if side.minors.empty or side.adults.empty:
        return "no minors" if side.minors.empty else "no adults"
    return f"too few adults to challenge {short_percent(rate)}" if len(side.adults) * rate < 1 else None


def _at(side: Sides, rate: float) -> tuple[float, float, float]:
    """The threshold that challenges this share of adults, and the shares of minors and oldest it passes."""
    adults = side.adults["estimate"]
    threshold = float(np.quantile(adults, rate, method="inverted_cdf"))
    tied_passing = ((adults <= threshold).mean() - rate) / (adults == threshold).mean()
    minors, oldest = (
        float((estimates > threshold).mean() + tied_passing * (estimates == threshold).mean())
        for estimates in (side.minors["estimate"], side.oldest["estimate"])
    )
    return threshold, minors, oldest
