"""Figures of what goes with the mistakes, and of what degrading the photos did."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ageaudit.engine.cells import Row
from ageaudit.engine.export import records
from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.tables.shared.catalogue import title_of
from ageaudit.engine.tables.shared.finding import FLAG_COMPARES, step_in_words
from ageaudit.engine.tables.shared.harms import WITHIN
from ageaudit.engine.tables.shared.titles import factor_title
from ageaudit.engine.vision.factors import FACTORS

MOST_EFFECTS = 10
COLUMNS = 5


def leading_effects(audit: Audit, cohort: Cohort) -> Figure | None:
    """The attributes that go most with the error or, for a provider that gives no ages, with passing."""
    provider = cohort.providers[0]
    gives_ages = provider in audit.estimators
    result = audit.error_findings(cohort, provider) if gives_ages else audit.passing_findings(provider)
    tests = result.rows
    tests = tests[tests["leads"].astype(bool) | (tests["verdict"] != "found")].dropna(subset=["low", "high"])
    # Several measures of the skin share one title, and the first stands for them all.
    tests = tests[~tests["attribute"].map(title_of).duplicated()].head(MOST_EFFECTS)
    if tests.empty:
        return None
    figure, [axes] = drawing.panels(0.55 + 0.17 * len(tests))
    look = audit.looks([provider])[provider]
    for row, test in enumerate(tests.to_dict("records")):
        found = test["verdict"] == "found"
        axes.hlines(row, test["low"], test["high"], color=look["color"], alpha=1 if found else 0.5)
        axes.plot(test["effect"], row, markersize=4.5, markerfacecolor=None if found else "white", **look)
    axes.set_yticks(range(len(tests)), [_label(test) for test in records(tests)])
    axes.axvline(0, color=drawing.GREY, linewidth=0.8, zorder=1)
    change = "the average error, years" if gives_ages else "the share of minors passed, points"
    axes.set(ylim=(len(tests) - 0.4, -0.6), xlabel=f"Change in {change}: to the right is worse")
    axes.grid(False)
    return figure


def _label(test: Row) -> str:
    title = drawing.label(title_of(test["attribute"]))
    return title if test["compares"] == FLAG_COMPARES else f"{title}, {step_in_words(test)}"


def stress_curves(audit: Audit, cohort: Cohort) -> Figure | None:
    """The shift in the estimate at each dose of each degradation, for the providers that give ages."""
    curves = audit.doses(cohort)
    curves = curves[curves["provider"].isin(audit.estimators)]
    if curves.empty:
        return None
    names, looks = curves["factor"].unique(), audit.looks(list(curves["provider"].unique()))
    figure, panels = drawing.panels(1.75, len(names), min(max(len(names), 3), COLUMNS))
    for axes, name in zip(panels, names, strict=True):
        own = curves[curves["factor"] == name]
        doses = sorted(own["dose"].unique())
        for provider, look in looks.items():
            rows = own[own["provider"] == provider]
            steps = [doses.index(dose) for dose in rows["dose"]]
            axes.fill_between(steps, rows["low"], rows["high"], color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(steps, rows["shift"], **look)
        axes.axhspan(-WITHIN, WITHIN, color=drawing.WASH, zorder=0)
        axes.update_datalim([(0, -2 * WITHIN), (0, 2 * WITHIN)])
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.axhline(0, color=drawing.GREY, linewidth=0.8, zorder=1)
        axes.set_xticks(range(len(doses)), [f"{dose:g}" for dose in doses])
        axes.set(title=factor_title(name), xlabel=FACTORS[name].unit)
    for axes in panels[::COLUMNS]:
        axes.set_ylabel("Shift, years")
    drawing.name_providers(figure, looks)
    return figure
