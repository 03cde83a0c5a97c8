"""Gaps between groups at the same age. Raw figures for groups mostly show their mix of ages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import chosen_threshold, has_answer, passes
from ageaudit.engine.cases.groups import BY_AGE, MISSING, SKIN_TONE, By, groupings, levels_of, split
from ageaudit.engine.cases.minors import LEGAL_AGE, is_adult, is_minor
from ageaudit.engine.cells import (
    TOO_FEW_PEOPLE,
    WIDEST_SHARE,
    Column,
    Row,
    exact,
    is_missing,
    percent,
    signed,
    text,
)
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.stats.arrays import ROUNDING, Floats, Mask
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.gaps import NO_SHARED_AGE, gap_interval
from ageaudit.engine.stats.intervals import says_nothing
from ageaudit.engine.stats.summaries import Summary
from ageaudit.engine.tables.shared.caveats import PER_PERSON, independence, memorised, other_age
from ageaudit.engine.tables.shared.range_labels import has_ranges
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.tables.shared.titles import grouping_title

TITLES = {
    "mae": "MAE",
    "bias": "Bias",
    "minors_passed": "Minors passed",
    "adults_challenged": "Adults challenged",
}
RATES = ("minors_passed", "adults_challenged")
COLUMNS = (
    "metric", "group", "against", "threshold", "n", "subjects", "others_n", "others_subjects", "value",
    "others_value", "gap", "low", "high", "raw_gap", "per_person", "reason",
)  # fmt: skip


def _difference(row: Row, key: str) -> str:
    """Signed years, or signed percentage points."""
    if is_missing(row[key]):
        return ""
    return f"{100 * row[key]:+z.1f}" if row["metric"] in RATES else signed(row[key])


def excludes_zero(row: Row) -> bool:
    """Whether a gap's interval excludes zero, by more than rounding can."""
    return not is_missing(row["low"]) and (row["low"] > ROUNDING or row["high"] < -ROUNDING)


def _interval(row: Row) -> str:
    if row["reason"] == NO_SHARED_AGE:
        return "no shared age"
    if is_missing(row["low"]):
        return TOO_FEW_PEOPLE
    if row["metric"] in RATES and says_nothing(row["low"], row["high"], WIDEST_SHARE):
        return TOO_FEW_PEOPLE
    return f"{_difference(row, 'low')} to {_difference(row, 'high')}"


@dataclass(frozen=True, kw_only=True)
class GapsTable(ProviderTable):
    """How each group differs from the others at the same age, with 95% intervals.

    There is a row for each group and `metric`: `mae`, `bias`, `minors_passed` and `adults_challenged`. `gap`
    is `value` minus `others_value`, with both sides weighted to one mix of ages. The counts are of the photos
    at ages that both sides have. `raw_gap` is the plain difference, which ignores age. `against` names the
    other side, where that is a single group.

    Args:
        by: The groups: those of `skin_tone`, `source` or an attribute. Several are crossed, and may then
            include `age_band`.
        threshold: The gate's threshold. By default the legal age or, for a score, its equal-error point.
        legal_age: The age of adulthood.
        per_person: Count each person once, however many photos they have.
    """

    by: By = SKIN_TONE
    threshold: float | None = None
    legal_age: int = LEGAL_AGE
    per_person: bool = False

    keys = ("provider", *COLUMNS)
    columns = (
        Column("metric", "Metric", lambda row: TITLES[row["metric"]], numeric=False), text("group"),
        Column("gap", "Gap", lambda row: _difference(row, "gap")),
        Column("low", "95% interval", _interval, glued=True),
        Column("raw_gap", "Raw gap", lambda row: _difference(row, "raw_gap")),
    )  # fmt: skip
    empty = "There are not two groups to compare. Name an attribute that these photos have with --by."
    needs_ages = False

    def frame_of(self, request: Request) -> pd.DataFrame:
        name = request.provider
        return request.cached(
            self,
            lambda view: self.rows(
                view.cases(name, request.selection, [self.by]), all_cases=view.cases(name, {}, [])
            ),
        )

    def rows(self, cases: pd.DataFrame, *, all_cases: pd.DataFrame | None = None) -> pd.DataFrame:
        """Where `cases` are filtered, `all_cases` are the provider's cases before that."""
        self._refuse_groups_with_no_gap()
        threshold = chosen_threshold(
            cases if all_cases is None else all_cases, self.threshold, self.legal_age
        )
        groups = split(cases, self.by)
        names, codes = groups.cat.categories.tolist(), groups.cat.codes.to_numpy()
        # A photo whose group is unknown may belong to any, so it is on neither side.
        known = [code for code, name in enumerate(names) if MISSING not in levels_of(name, self.by).values()]
        rows = []
        for metric, values in self._values(cases, threshold).items():
            counts = ~np.isnan(values) & np.isin(codes, known)
            photos = _Photos(values[counts], cases["group"].cat.codes[counts], cases["subject"][counts])
            group_of_photo = codes[counts]
            present = np.unique(group_of_photo)
            if len(present) < 2:
                continue
            for code in present:
                others = present[present != code]
                row = {
                    "metric": metric,
                    "group": names[code],
                    "against": names[others[0]] if len(others) == 1 else None,
                    "threshold": threshold if metric in RATES else np.nan,
                }
                rows.append(row | photos.gap(group_of_photo == code, metric in RATES, self.per_person))
        return pd.DataFrame(rows, columns=COLUMNS)

    def _refuse_groups_with_no_gap(self) -> None:
        advice = "Split by an attribute, skin_tone or source."
        if set(groupings(self.by)) <= set(BY_AGE):
            raise AuditError("A gap is between groups of the same age, so age alone makes none.", advice)
        if "subject" in groupings(self.by):
            raise AuditError("A gap needs several people in each group, and a subject is one.", advice)

    def _values(self, cases: pd.DataFrame, threshold: float) -> dict[str, Floats]:
        """Each metric's value for each photo, and NaN where it does not apply."""
        answered, through = has_answer(cases), passes(cases, threshold).to_numpy()
        return {
            "mae": cases["absolute"].to_numpy(),
            "bias": cases["error"].to_numpy(),
            "minors_passed": np.where(answered & is_minor(cases, self.legal_age), through, np.nan),
            "adults_challenged": np.where(answered & is_adult(cases, self.legal_age), ~through, np.nan),
        }

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        at = "Within the same age range" if has_ranges(request) else "At the same age"
        shown = [row for row in records(rows) if excludes_zero(row)]
        for metric in dict.fromkeys(row["metric"] for row in shown):
            own = [row for row in shown if row["metric"] == metric]
            # The group that is worst off leads, if there is one.
            worst = max(own, key=lambda row: (row["gap"] > 0, abs(row["gap"])))
            yield f"{at}, {_clause(worst, self.by)}."
        if len(rows) and not shown:
            yield f"{at}, no group is shown to fare worse. A gap within the intervals is possible."

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
        yield from other_age(request, self.legal_age)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if rows.empty:
            return
        yield "Each gap is the group minus all the other groups, at the same age. The raw gap ignores age."
        if has_ranges(request):
            yield "Some ages are ranges. If one group is older inside a range, that alone can make a gap."
        thresholds = rows["threshold"].dropna()
        if len(thresholds):
            is_decision = request.scale().gives == "decision"
            setting = (
                "the provider's own decision"
                if is_decision
                else f"a threshold of {exact(thresholds.iloc[0])}"
            )
            yield f"Gaps in minors passed and adults challenged are percentage points, at {setting}."
        if not request.scale().is_age:
            yield f"Errors in years need ages, and the provider gives only {request.scale().description}."
        yield "The intervals are not corrected for their number: up to one in twenty excludes zero by chance."
        if self.per_person:
            yield PER_PERSON
        yield from independence(request)


class _Photos:
    """The photos that one metric applies to."""

    def __init__(self, values: Floats, ages: pd.Series, subjects: pd.Series) -> None:
        self._values, self._ages, self._subjects = values, ages.to_numpy(), subjects.to_numpy()

    def gap(self, own: Mask, is_rate: bool, per_person: bool) -> dict[str, object]:
        values, subjects = self._values, self._subjects
        gap = gap_interval(values, own, self._ages, subjects, is_rate=is_rate, per_person=per_person)
        if per_person:
            raw_others, raw = Summary(
                values, Clusters.of(subjects, own.astype(int), 2), per_person=True
            ).mean()
        else:
            raw_others, raw = values[~own].mean(), values[own].mean()
        return {
            "n": gap.n,
            "subjects": gap.subjects,
            "others_n": gap.others_n,
            "others_subjects": gap.others_subjects,
            "value": gap.own,
            "others_value": gap.others,
            "gap": gap.value,
            "low": gap.low,
            "high": gap.high,
            "raw_gap": raw - raw_others,
            "per_person": per_person,
            "reason": gap.reason,
        }


def _clause(row: Row, by: By) -> str:
    """Such as `the average error is 0.52 years higher (0.31 to 0.74) for “f” than for the others`."""
    is_rate, sign = row["metric"] in RATES, 1 if row["gap"] > 0 else -1
    gap, *ends = (
        f"{sign * row[key] * (100 if is_rate else 1):.{1 if is_rate else 2}f}"
        for key in ("gap", "low", "high")
    )
    low, high = ends[::sign]
    what = {
        "mae": "the average error is",
        "bias": "estimates are",
        "minors_passed": "the share of minors passed is",
        "adults_challenged": "the share of adults challenged is",
    }[row["metric"]]
    size = f"{gap} {'points' if is_rate else 'years'} {'higher' if sign > 0 else 'lower'} ({low} to {high})"
    group = f"“{row['group']}”"
    if re.match(r"-?\d|(yes|no)\b", str(row["group"])):  # Such a group's name does not say what it is of.
        group = f"{' and '.join(map(grouping_title, groupings(by)))} {group}"
    others = "the others" if is_missing(row["against"]) else f"“{row['against']}”"
    clause = f"{what} {size} for {group} than for {others}"
    if is_rate:
        return f"{clause}: {percent(row['value'])} against {percent(row['others_value'])}"
    return clause
