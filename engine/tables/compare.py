"""Two providers on the photos that both answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import scale_of
from ageaudit.engine.cases.groups import By, clusters_of, groupings
from ageaudit.engine.cases.minors import is_minor
from ageaudit.engine.cells import at_least, if_any, interval, number, signed, text, years
from ageaudit.engine.export import records
from ageaudit.engine.stats.intervals import mean_intervals
from ageaudit.engine.tables.shared.caveats import has_memorised
from ageaudit.engine.tables.shared.pairs import PairTable, aligned
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS

COLUMNS = (
    "group", "n", "subjects", "mae_a", "mae_b", "mae_difference", "low", "high", "better", "bias_a", "bias_b",
    "lowest_a", "highest_a", "lowest_b", "highest_b", "only_a", "only_b", "lower_bound", "reason",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class CompareTable(PairTable):
    """Two providers on the photos that both answered: rows for `minors` and `all`, or for each group.

    `mae_difference` is A minus B, photo by photo. `better` names `a` or `b` only when the interval excludes
    zero. `only_a` counts the photos that A alone answered, and which are therefore left out.

    Args:
        a: One provider's name. An earlier version is named like `NAME@1`.
        b: The other's.
        legal_age: The age of adulthood.
        by: Give a row for each group, as `accuracy` does. Several are crossed.
    """

    by: By = None

    keys = ("a", "b", *COLUMNS, "seen_before_a", "seen_before_b")
    optional = ("lowest_b", "lowest_a", "only_b", "only_a")
    columns = (
        text("group"), PHOTOS, at_least("mae_a", "MAE A"), at_least("mae_b", "MAE B"),
        number("mae_difference", "A minus B", signed),
        interval("low", "high", signed, of="mae_difference"), text("better", "Lower MAE"),
        interval("lowest_a", "highest_a", "{:.3g}".format, "Estimates of A"),
        interval("lowest_b", "highest_b", "{:.3g}".format, "Estimates of B"),
        if_any("only_a", "Only A answered"), if_any("only_b", "Only B answered"),
    )  # fmt: skip

    def needs(self) -> Sequence[str | None]:
        return groupings(self.by)

    def rows(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        if not (scale_of(a).is_age and scale_of(b).is_age):
            return pd.DataFrame(columns=COLUMNS)
        a, b = aligned(a, b)
        paired = a.assign(estimate_b=b["estimate"], error_b=b["error"], absolute_b=b["absolute"])
        rows = _rows(paired, self.by)
        if self.by:
            return rows
        minors = _rows(paired[is_minor(paired, self.legal_age)], None).assign(group="minors")
        return pd.DataFrame([*minors.to_dict("records"), *rows.to_dict("records")])

    def frame(self, request: Request) -> pd.DataFrame:
        rows = super().frame(request)
        seen_a, seen_b = (has_memorised(request.about(name)) for name in (self.a, self.b))
        return rows.assign(seen_before_a=seen_a, seen_before_b=seen_b)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for name in (self.a, self.b):
            if not (scale := request.about(name).scale()).is_age:
                yield f"This table needs ages, and {name} gives only {scale.description}."
                return
        *_, overall = records(replace(self, by=None).frame(request) if self.by else rows)
        if reason := self.why_not_comparable(request):
            yield reason
        elif overall["better"]:
            better, worse = (self.a, self.b) if overall["better"] == "a" else (self.b, self.a)
            gap = years(abs(overall["mae_difference"]))
            yield f"The average error of {better} is {gap} years lower than that of {worse}."
        elif overall["n"]:
            yield f"Neither {self.a} nor {self.b} is shown to be more accurate."


def _rows(asked: pd.DataFrame, by: By) -> pd.DataFrame:
    """Every group at once, so that a table by subject stays quick."""
    names, clusters = clusters_of(asked, by)
    has_a, has_b = asked["estimate"].notna(), asked["estimate_b"].notna()
    both = has_a & has_b
    difference = mean_intervals(asked["absolute"] - asked["absolute_b"], clusters)
    better = np.full(len(names), None)
    better[difference.high < 0], better[difference.low > 0] = "a", "b"
    figures = {
        "group": names,
        "n": difference.n,
        "subjects": difference.subjects,
        "mae_difference": difference.value,
        "low": difference.low,
        "high": difference.high,
        "better": better.tolist(),
        "only_a": clusters.count(has_a & ~has_b),
        "only_b": clusters.count(has_b & ~has_a),
        "lower_bound": clusters.count(both & asked["age"].isna()) > 0,
        "reason": np.where(difference.n > 0, difference.reason, "no photo that both answered").tolist(),
    }
    group_of_photo = pd.Categorical.from_codes(clusters.group[clusters.of_photo], pd.RangeIndex(len(names)))
    for side, suffix in (("a", ""), ("b", "_b")):
        own = asked[[f"absolute{suffix}", f"error{suffix}", f"estimate{suffix}"]].where(both)
        by_group = own.groupby(pd.CategoricalIndex(group_of_photo), observed=False)
        figures[f"mae_{side}"] = by_group[f"absolute{suffix}"].mean().to_numpy()
        figures[f"bias_{side}"] = by_group[f"error{suffix}"].mean().to_numpy()
        figures[f"lowest_{side}"] = by_group[f"estimate{suffix}"].min().to_numpy()
        figures[f"highest_{side}"] = by_group[f"estimate{suffix}"].max().to_numpy()
    return pd.DataFrame(figures, columns=COLUMNS)
