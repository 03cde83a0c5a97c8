"""How large a provider's errors are: overall or by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.frame import within
from ageaudit.engine.cases.groups import By, clusters_of
from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.cells import (
    Column,
    Row,
    at_least,
    interval,
    is_missing,
    number,
    percent,
    signed,
    text,
    years,
)
from ageaudit.engine.export import records
from ageaudit.engine.stats.arrays import Mask
from ageaudit.engine.stats.intervals import TOO_FEW, Intervals, mae_intervals, mean_intervals
from ageaudit.engine.stats.summaries import Summary, balanced_mean, spread_within_people
from ageaudit.engine.tables.shared.caveats import PER_PERSON, has_memorised, independence, memorised
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import sample_size
from ageaudit.engine.tables.shared.table import PHOTOS, SUBJECTS, CasesTable, interval_cells

COLUMNS = (
    "group", "n", "subjects", "mae", "mae_low", "mae_high", "bias", "bias_low", "bias_high", "balanced_mae",
    "within_1", "within_3", "within_5", "range_holds", "no_estimate", "lower_bound", "reason", "seen_before",
    "error_sd", "absolute_sd", "median_absolute", "rmse", "person_sd", "per_person",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class AccuracyTable(CasesTable):
    """MAE and bias with 95% intervals, overall or by group.

    `n` counts the photos that have an estimate. `balanced_mae` gives each age the same weight. `range_holds`
    is the share of the provider's own ranges that hold the age. `error_sd` and `absolute_sd` are the standard
    deviations of the signed and the absolute error, and `person_sd` is that of one person's estimates at one
    age. `lower_bound` says that some ages are ranges, so the true MAE may be higher. `seen_before` says that
    the provider seems to have memorised the photos.

    Args:
        by: Give a row for each group of `age`, `age_band`, `skin_tone`, `source`, `subject` or an attribute.
            Several are crossed.
        per_person: Count each person once, however many photos they have.
    """

    by: By = None
    per_person: bool = False

    keys = ("provider", *COLUMNS)
    optional = (
        "balanced_mae",
        "person_sd",
        "within_1",
        "rmse",
        "within_3",
        "range_holds",
        "error_sd",
        "median_absolute",
        "within_5",
    )
    columns = (
        text("group"), PHOTOS, SUBJECTS, at_least("mae", "MAE"),
        interval("mae_low", "mae_high", years, of="mae"), number("bias", form=signed),
        number("error_sd", "SD", years), at_least("median_absolute", "Median"),
        at_least("rmse", "RMSE"), number("within_1", "Within 1", percent),
        number("within_3", "Within 3", percent), number("within_5", "Within 5", percent),
        at_least("balanced_mae", "Age-balanced"), number("person_sd", "One person's SD", years),
        number("range_holds", form=percent), number("no_estimate"),
    )  # fmt: skip

    def needs(self) -> Sequence[By]:
        return [self.by]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        names, asked = clusters_of(cases, self.by)
        has_estimate = cases["estimate"].notna().to_numpy()
        known = cases[["age", "group", "estimate", "estimate_low", "estimate_high", "error", "absolute"]]
        known, clusters = known if has_estimate.all() else known[has_estimate], asked.among(has_estimate)
        per_person, ages = self.per_person, known["group"].cat.codes

        def summary(values: pd.Series) -> Summary:
            return Summary(values, clusters, per_person=per_person)

        mae = mae_intervals(known["absolute"], clusters, per_person=per_person)
        bias = mean_intervals(known["error"], clusters, per_person=per_person)
        absolute = summary(known["absolute"])
        at_exact_age = known["estimate"].where(known["age"].notna())
        figures = {
            "group": names,
            "n": mae.n,
            "subjects": mae.subjects,
            **interval_cells(mae, "mae", "mae"),
            **interval_cells(bias, "bias", "bias"),
            "balanced_mae": balanced_mean(known["absolute"], ages, clusters, per_person=per_person),
            **{f"within_{limit}": summary(within(known, limit)).mean() for limit in (1, 3, 5)},
            "range_holds": summary(_range_holds(known)).mean(),
            "no_estimate": asked.photos.astype(int) - mae.n,
            "lower_bound": bias.n < mae.n,
            "reason": _reasons(asked.photos > 0, mae, bias),
            "error_sd": summary(known["error"]).standard_deviation(),
            "absolute_sd": absolute.standard_deviation(),
            "median_absolute": absolute.median(),
            "rmse": absolute.root_mean_square(),
            "person_sd": spread_within_people(at_exact_age, ages, clusters, per_person=per_person),
            "per_person": per_person,
        }
        return pd.DataFrame(figures)

    def frame_of(self, request: Request) -> pd.DataFrame:
        return super().frame_of(request).assign(seen_before=has_memorised(request))[list(COLUMNS)]

    @classmethod
    def columns_for(cls, rows: pd.DataFrame) -> list[Column]:
        columns = super().columns_for(rows)
        if "per_person" in rows and rows["per_person"].any():
            columns = [replace(one, heading="MAE per person") if one.key == "mae" else one for one in columns]
        if "subjects" in rows and len(rows) > 1 and (rows["subjects"] <= 1).all():
            # Each row is one person, so these would say the same all the way down.
            columns = [one for one in columns if one.key not in ("subjects", "mae_low")]
        return columns

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        overall = replace(self, by=None).frame_of(request) if self.by else rows
        title = _ages_title(request.ages) + (", each person once" if self.per_person else "")
        for row in records(overall):
            yield f"{title}: {error_summary(row, request.has_subject())}"

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if self.per_person:
            yield PER_PERSON
        yield from independence(request)


def error_summary(row: Row, has_subject: ArrayLike) -> str:
    """Such as `2.10 years off on average (MAE, 1.9 to 2.3), leaning 0.52 years too old; 300 photos`."""
    if not row["n"]:
        return "no estimates"
    bounds = interval("mae_low", "mae_high", years).show(row) or TOO_FEW
    size = f"{'at least ' if row['lower_bound'] else ''}{years(row['mae'])} years"
    summary = f"{size} off on average (MAE, {bounds})"
    if not is_missing(row["bias"]) and round(row["bias"], 2):
        summary += f", leaning {years(abs(row['bias']))} years too {'old' if row['bias'] > 0 else 'young'}"
    summary += f"; {sample_size(row['n'], row['subjects'], has_subject)}"
    if row["no_estimate"]:
        summary += f", and {row['no_estimate']:,} with no estimate"
    return summary


def _ages_title(ages: str | None) -> str:
    titles = {parse_ages("all"): "All ages", parse_ages(MINORS): "Minors"}
    return titles.get(parse_ages(ages or "all"), f"Ages {ages}")


def _reasons(any_asked: Mask, mae: Intervals, bias: Intervals) -> list[str | None]:
    """For each group, why a figure or an interval is missing."""
    reasons = np.where(pd.isna(mae.reason), bias.reason, mae.reason)
    reasons[(mae.n > 0) & (bias.n == 0)] = "ages given as ranges have no signed error"
    reasons[(mae.n == 0) & any_asked] = "no photo has an estimate"
    return list(reasons)


def _range_holds(cases: pd.DataFrame) -> pd.Series:
    """Whether the provider's own range holds the age, and NaN where either is unknown."""
    age, low, high = cases["age"], cases["estimate_low"], cases["estimate_high"]
    # A range of 8 to 12 holds a child of twelve and a half.
    holds: pd.Series = (low <= age) & (np.floor(age) <= high)
    return holds.astype(float).where(age.notna() & low.notna() & high.notna())
