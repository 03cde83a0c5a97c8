"""How large a provider's errors are: overall or by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.frame import answered, within
from ageaudit.engine.cases.groups import parts
from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.cells import Row, at_least, interval, is_missing, number, percent, signed, text, years
from ageaudit.engine.export import records
from ageaudit.engine.stats.intervals import mae_interval, mean_interval
from ageaudit.engine.tables.shared.caveats import has_memorised, independence, memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import sample_size
from ageaudit.engine.tables.shared.table import PHOTOS, SUBJECTS, CasesTable

COLUMNS = (
    "group", "n", "subjects", "mae", "mae_low", "mae_high", "bias", "bias_low", "bias_high", "balanced_mae",
    "within_1", "within_3", "within_5", "range_holds", "no_estimate", "lower_bound", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class AccuracyTable(CasesTable):
    """MAE and bias with 95% intervals, overall or by group.

    `n` counts the photos that have an estimate. `balanced_mae` gives each age the same weight. `range_holds`
    is the share of the provider's own ranges that hold the age. `lower_bound` says that some ages are ranges,
    so the true MAE may be higher. `seen_before` says that the provider seems to have memorised the photos.

    Args:
        by: Give a row for each group of `age`, `skin_tone` or an attribute.
    """

    by: str | None = None

    keys = ("provider", *COLUMNS, "seen_before")
    columns = (
        text("group"), PHOTOS, SUBJECTS, at_least("mae", "MAE"), interval("mae_low", "mae_high", years),
        number("bias", form=signed), number("within_1", "Within 1", percent),
        number("within_3", "Within 3", percent), number("within_5", "Within 5", percent),
        at_least("balanced_mae", "Age-balanced"), number("range_holds", form=percent), number("no_estimate"),
    )  # fmt: skip

    def needs(self) -> Sequence[str | None]:
        return [self.by]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        return pd.DataFrame(
            [{"group": name, **_row(part)} for name, part in parts(cases, self.by)], columns=COLUMNS
        )

    def frame_of(self, request: Request) -> pd.DataFrame:
        return super().frame_of(request).assign(seen_before=has_memorised(request))

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        overall = AccuracyTable().frame_of(request) if self.by else rows
        for row in records(overall):
            yield f"{_ages_title(request.ages)}: {error_summary(row, request.has_subject())}"

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from independence(request)


def error_summary(row: Row, has_subject: ArrayLike) -> str:
    """Such as `MAE 2.10 years (1.90 to 2.31), bias +0.52; 300 photos of 150 people`."""
    if not row["n"]:
        return "no estimates"
    summary = f"MAE {mae_figure(row)}"
    if bounds := mae_bounds(row):
        summary += f" ({bounds})"
    if not is_missing(row["bias"]):
        summary += f", bias {signed(row['bias'])}"
    summary += f"; {sample_size(row['n'], row['subjects'], has_subject)}"
    if row["no_estimate"]:
        summary += f", and {row['no_estimate']:,} with no estimate"
    return summary


def mae_figure(row: Row) -> str:
    figure = f"{years(row['mae'])} years"
    return f"at least {figure}" if row["lower_bound"] else figure


def mae_bounds(row: Row) -> str:
    return interval("mae_low", "mae_high", years).show(row)


def _ages_title(ages: str | None) -> str:
    titles = {parse_ages("all"): "All ages", parse_ages(MINORS): "Minors"}
    return titles.get(parse_ages(ages or "all"), f"Ages {ages}")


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
        **{f"within_{limit}": within(cases, limit).mean() for limit in (1, 3, 5)},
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
