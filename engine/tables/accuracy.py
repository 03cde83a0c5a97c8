"""How large a provider's errors are: overall, by group, and as a distribution."""

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import answered, within
from ageaudit.engine.cases.groups import parts
from ageaudit.engine.stats.arrays import ROUNDING
from ageaudit.engine.stats.intervals import mae_interval, mean_interval

COLUMNS = (
    "group", "n", "subjects", "mae", "mae_low", "mae_high", "bias", "bias_low", "bias_high", "balanced_mae",
    "within_1", "within_3", "within_5", "range_holds", "no_estimate", "lower_bound", "reason",
)  # fmt: skip


def accuracy(cases: pd.DataFrame, *, by: str | None = None) -> pd.DataFrame:
    """A row for each group, or the one row `all`. `n` counts the photos that have an estimate.

    `balanced_mae` gives each age the same weight. `range_holds` is the share of the provider's own ranges
    that hold the age. `lower_bound` says that some ages are ranges, so the true MAE may be higher.
    """
    return pd.DataFrame([{"group": name, **_row(part)} for name, part in parts(cases, by)], columns=COLUMNS)


def _row(asked: pd.DataFrame) -> dict[str, object]:
    cases = answered(asked)
    mae = mae_interval(cases["absolute"], cases["subject"])
    bias = mean_interval(cases["error"], cases["subject"])
    reason = mae.reason or bias.reason
    if not bias.n and len(asked):
        reason = "ages given as ranges have no signed error" if mae.n else "no photo has an estimate"
    return {
        "n": mae.n,
        "subjects": mae.subjects,
        "mae": mae.value,
        "mae_low": mae.low,
        "mae_high": mae.high,
        "bias": bias.value,
        "bias_low": bias.low,
        "bias_high": bias.high,
        "balanced_mae": cases["absolute"].groupby(cases["group"], observed=True).mean().mean(),
        **{f"within_{years}": within(cases, years).mean() for years in (1, 3, 5)},
        "range_holds": _range_holds(cases),
        "no_estimate": len(asked) - mae.n,
        "lower_bound": bias.n < mae.n,
        "reason": reason,
    }


def _range_holds(cases: pd.DataFrame) -> float:
    age, low, high = cases["age"], cases["estimate_low"], cases["estimate_high"]
    # A range of 8 to 12 holds a child of twelve and a half.
    holds = (low <= age) & (np.floor(age) <= high)
    return float(holds[age.notna() & low.notna() & high.notna()].mean())


def error_histogram(cases: pd.DataFrame, *, signed: bool = False) -> pd.DataFrame:
    """Photos by error, in years from `low` up to but not including `high`. Empty bins between are kept."""
    errors = cases["error" if signed else "absolute"].dropna().to_numpy()
    years = np.floor(errors + ROUNDING).astype(int)
    first = years.min() if signed and len(years) else 0
    counts = np.bincount(years - first)
    low = np.arange(len(counts)) + first
    return pd.DataFrame({"low": low, "high": low + 1, "n": counts, "share": counts / max(len(years), 1)})
