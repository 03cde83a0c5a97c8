"""Figures of how far the estimates lie from the true ages."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.minors import is_minor_group
from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.stats.intervals import FEW_SUBJECTS

OUTCOMES: dict[str, dict[str, Any]] = {
    "Minor passed": {"color": drawing.ORANGE, "marker": "D"},
    "Adult challenged": {"color": drawing.BLUE, "marker": "s"},
    "Other photos": {"color": "#aab3bd", "marker": "o"},
}
SMALLEST_MARK, LARGEST_MARK = 2.5, 7.0
"""Widths in points."""


def estimate_against_age(audit: Audit, cohort: Cohort) -> Figure | None:
    """Each estimate against the true age, with the legal age and the threshold that divide them."""
    counts = audit.study.table("estimates", **cohort.scope()).rows
    providers = list(dict.fromkeys(counts["provider"]))
    if not providers:
        return None
    several = len(providers) > 1
    figure, panels = drawing.panels(
        2.7 if several else 3.3, len(providers), 2 if several else 1, sharex=True, sharey=True
    )
    for axes, provider in zip(panels, providers, strict=True):
        _estimates(axes, counts[counts["provider"] == provider], audit.legal_age, audit.thresholds[provider])
        if several:
            axes.set_title(drawing.label(provider))
    marks = [Line2D([], [], linestyle="", markersize=4, **look) for look in OUTCOMES.values()]
    marks.append(Line2D([], [], color=drawing.INK, linewidth=0.8))
    figure.legend(marks, [*OUTCOMES, "Estimate equals age"], loc="outside upper right", ncols=4)
    return figure


def _estimates(axes: Axes, counts: pd.DataFrame, legal_age: int, threshold: float) -> None:
    spans = {group: parse_ages(str(group))[0] for group in counts["group"].unique()}
    first, last = np.array([spans[group] for group in counts["group"]]).T
    ages = np.where(last == OLDEST, first, (first + last) / 2)
    estimates = counts["estimate"].to_numpy()
    # Estimates are rounded down, so the year that a threshold of 20.5 falls in is on neither side.
    passed = (last < legal_age) & (estimates >= threshold)
    challenged = (first >= legal_age) & (estimates + 1 <= threshold)
    area = counts["n"].to_numpy() / max(counts["n"].max(), 8)
    # Marks of one size share one shape in the SVG, so rounding the sizes keeps the file small.
    widths = np.round(2 * np.maximum(LARGEST_MARK * np.sqrt(area), SMALLEST_MARK)) / 2
    for look, chosen in zip(OUTCOMES.values(), (passed, challenged, ~passed & ~challenged), strict=True):
        for width in np.unique(widths[chosen]):
            drawn = chosen & (widths == width)
            axes.plot(
                ages[drawn], estimates[drawn], linestyle="", markersize=width, markeredgewidth=0, **look
            )
    axes.update_datalim([(legal_age - 3, threshold - 3), (legal_age + 3, threshold + 3)])
    axes.axline((legal_age, legal_age), slope=1, color=drawing.INK, linewidth=0.8)
    # Each line runs between two whole years, so that no mark sits on it.
    axes.axvline(legal_age - 0.5, **drawing.DASHED)
    axes.axhline(threshold - 0.5, **drawing.DASHED)
    _name_line(axes, f"Legal age {legal_age}", (legal_age - 0.5, 1), ("data", "axes fraction"), va="top")
    _name_line(
        axes,
        f"Threshold {threshold:g}",
        (1, threshold - 0.5),
        ("axes fraction", "data"),
        va="center",
    )
    axes.set(xlabel="True age", ylabel="Estimated age")
    axes.tick_params(labelbottom=True)
    axes.grid(False)
    drawing.whole_ticks(axes.xaxis, axes.yaxis)


def _name_line(
    axes: Axes, name: str, place: tuple[float, float], coordinates: tuple[str, str], **alignment: Any
) -> None:
    axes.annotate(name, place, (3, 2), coordinates, "offset points", fontsize=7.5, **alignment)


def error_by_age(audit: Audit, cohort: Cohort) -> Figure | None:
    """The average error and the bias at each age."""
    by_age = audit.study.accuracy(by="age", **cohort.scope())
    if not by_age["n"].any():
        return None
    measures = {"mae": "Average error (MAE), years"}
    if by_age["bias"].count():
        measures["bias"] = "Bias, years: above zero is too old, and below it too young"
    figure, panels = drawing.panels(1.6, len(measures), sharex=True)
    firm, looks = by_age["subjects"] >= FEW_SUBJECTS, audit.looks(list(by_age["provider"].unique()))
    for axes, (measure, title) in zip(panels, measures.items(), strict=True):
        places = drawing.age_axis(axes, by_age["group"].tolist())
        for age, at in places.items():
            if is_minor_group(age, audit.legal_age):
                axes.axvspan(at - 0.5, at + 0.5, color=drawing.WASH, zorder=0)
        keys = measure, f"{measure}_low", f"{measure}_high"
        drawing.dots(axes, by_age[firm], places, looks, keys)
        drawing.dots(axes, by_age[~firm], places, looks, keys[:1], markerfacecolor="white")
        axes.axhline(0, color=drawing.GREY, linewidth=0.8)
        axes.set_title(title)
        axes.label_outer()
    drawing.name_providers(figure, looks)
    return figure
