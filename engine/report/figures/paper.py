"""The paper's figures, drawn from one provider's tables."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.tables.correlations import STRONG, subset_title
from ageaudit.engine.tables.shared.titles import distinct_titles

RANKED_AGES, RANKED_ATTRIBUTES = 8, 5
_PALE = {drawing.ORANGE: "#f5c49c", drawing.BLUE: "#a9d0ea"}


def drawn_errors(audit: Audit, cohort: Cohort) -> str:
    """The paper draws the large errors. A provider that makes too few of them is drawn whole."""
    cells = audit.study.correlations(errors="high", **cohort.scope(cohort.providers[0])).dropna(subset="r")
    return "high" if (cells["age"] != "all").any() else "all"


def error_histogram(audit: Audit, cohort: Cohort) -> Figure | None:
    """How many photos have an error of each size: the paper's Figures 1 and 6."""
    bins = audit.study.histogram(**cohort.scope(cohort.providers[0]))
    if bins.empty:
        return None
    figure, [axes] = drawing.panels(1.6)
    axes.bar(bins["low"], bins["n"], width=0.92, align="edge", color=drawing.BLUE)
    axes.set(xlabel="Absolute error, years", ylabel="Photos", xlim=(0, max(bins["high"].max(), 10)))
    drawing.whole_ticks(axes.xaxis, axes.yaxis)
    return figure


def correlations_by_age(audit: Audit, cohort: Cohort) -> Figure | None:
    """The spread of r at each age, and how many are mild or strong: the paper's Figures 2, 5 and 7."""
    scope = cohort.scope(cohort.providers[0])
    errors = drawn_errors(audit, cohort)
    summary = audit.study.correlation_summary(errors=errors, **scope)
    summary = summary[(summary["age"] != "all") & (summary["attributes"] > 0)]
    if summary.empty:
        return None
    figure, (spread, counts) = drawing.panels(1.65, 2, sharex=True)
    places = drawing.age_axis(counts, summary["age"].tolist())
    x = np.array([places[age] for age in summary["age"]])
    spread.vlines(x, summary["lowest"], summary["highest"], color=drawing.GREY, linewidth=0.9, zorder=1)
    lower, upper = summary["lower_quartile"], summary["upper_quartile"]
    spread.bar(
        x, upper - lower, 0.55, lower, color=_PALE[drawing.BLUE], edgecolor=drawing.BLUE, linewidth=0.7
    )
    spread.hlines(summary["median"], x - 0.275, x + 0.275, color="black")
    spread.set_title(f"Spread of r, {subset_title(errors)}")
    spread.set(ylim=(-1.05, 1.05), yticks=(-1, -STRONG, 0, STRONG, 1))
    for side, sign, colour in (("positive", 1, drawing.ORANGE), ("negative", -1, drawing.BLUE)):
        strong, mild = sign * summary[f"strong_{side}"], sign * summary[f"mild_{side}"]
        counts.bar(x, strong, 0.7, color=colour, label=f"strong, {side}")
        counts.bar(x, mild, 0.7, strong, color=_PALE[colour], label=f"mild, {side}")
    counts.axhline(0, color=drawing.GREY, linewidth=0.8)
    counts.use_sticky_edges = False
    counts.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    counts.yaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
    counts.set_title("Attributes")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def strongest_correlations(audit: Audit, cohort: Cohort) -> Figure | None:
    """The strongest correlations at the ages with most photos: the paper's Figures 3 and 4."""
    scope = cohort.scope(cohort.providers[0])
    errors = drawn_errors(audit, cohort)
    tested = audit.study.correlations(errors=errors, **scope)
    strong = tested[(tested["strength"] == "strong") & (tested["age"] != "all")]
    if strong.empty:
        return None
    titles = distinct_titles(strong["attribute"])
    photos = strong.groupby("age", sort=False)["n"].max()
    photos = photos[photos.index.isin(photos.nlargest(RANKED_AGES).index)]
    figure, panels = drawing.panels(1.05, len(photos), 2)
    for axes, (age, count) in zip(panels, photos.items(), strict=True):
        cells = strong[strong["age"] == age].sort_values("r", key=lambda r: -r.abs(), kind="stable")
        cells = cells.head(RANKED_ATTRIBUTES)
        edges = np.where(cells["r"] > 0, drawing.ORANGE, drawing.BLUE)
        fills = np.where(cells["fragile"], "white", edges)
        axes.barh(range(len(cells)), cells["r"], 0.65, color=fills, edgecolor=edges, linewidth=0.9)
        axes.set_yticks(range(len(cells)), cells["attribute"].map(titles).map(drawing.label), fontsize=7)
        axes.axvline(0, color=drawing.GREY, linewidth=0.8)
        axes.set(xlim=(-1.03, 1.03), xticks=(-1, 0, 1), ylim=(RANKED_ATTRIBUTES - 0.4, -0.6))
        axes.set_title(f"Age {age}, {count:,} photos", pad=3)
        axes.grid(False)
    label = f"r with the absolute error, {subset_title(errors)}. A hollow bar rests on very few people."
    figure.supxlabel(label, fontsize="medium")
    return figure
