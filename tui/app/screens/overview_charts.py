"""The Overview's pictures: estimate against true age, and the share that passes at each age."""

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.minors import is_minor_group
from ageaudit.tui.app.detail import Chart, Detail, Series
from ageaudit.tui.app.screens.panel_parts import legend
from ageaudit.tui.app.screens.passing import threshold_of
from ageaudit.tui.app.table_model import records_of
from ageaudit.tui.app.view import View

OPEN_RANGE_YEARS = 10
"""How wide to draw a range with no upper end, such as 70+."""


def overview_charts(view: View) -> Detail:
    threshold = threshold_of(view)
    passing = _passing_by_age(view, threshold)
    return Detail(chart=_estimates(view, threshold) if view.scale.is_age else None, second_chart=passing)


def _years(group: object) -> range:
    [(first, last)] = parse_ages(str(group))
    return range(first, first + OPEN_RANGE_YEARS if last == OLDEST else last + 1)


def _estimates(view: View, threshold: float) -> Chart:
    rows = view.table("estimates").rows
    layers: dict[str, list[tuple[int, int, float]]] = {"primary": [], "error": []}
    for group, part in rows.groupby("group", sort=False):
        years, is_minor = _years(group), is_minor_group(group, view.legal_age)
        for estimate, count in zip(part["estimate"].tolist(), part["n"].tolist(), strict=True):
            colour = "error" if is_minor and estimate >= threshold else "primary"
            layers[colour] += [(year, estimate, count / len(years)) for year in years]
    series = [Series([0, OLDEST], [0, OLDEST], "foreground", "guide")]
    for colour, cells in layers.items():
        if cells:
            ages, estimates, counts = zip(*cells, strict=True)
            series.append(Series(ages, estimates, colour, "density", counts))
    return Chart(
        legend("Estimate", *([("minors passed", "error")] if layers["error"] else [])), series, "true age"
    )


def _passing_by_age(view: View, threshold: float) -> Chart:
    rows = records_of(view.table("gate", by="age", thresholds=(threshold,), legal_age=view.legal_age).rows)
    minors = [
        (year, 100 * row["passed_rate"]) for row in rows if row["minors"] for year in _years(row["group"])
    ]
    adults = [
        (year, 100 - 100 * row["challenged_rate"])
        for row in rows
        if row["adults"]
        for year in _years(row["group"])
    ]
    series = [
        Series([year + 0.5 for year, _ in bars], [share for _, share in bars], colour, "bars")
        for bars, colour in ((adults, "primary"), (minors, "error"))
    ]
    return Chart(legend("Passed, %", ("minors", "error"), ("adults", "primary")), series, "true age")
