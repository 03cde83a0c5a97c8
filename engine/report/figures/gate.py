"""Figures of the two mistakes of an age gate: minors passed, and adults challenged."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort

CURVE_POINTS = 150
OLDEST_DRAWN = 22
"""Adults are drawn up to this many years past the legal age. More would crowd out the ages that matter."""


def rates_by_age(audit: Audit, cohort: Cohort) -> Figure | None:
    """Minors passed and adults challenged at each age, at the provider's threshold."""
    rates = audit.rates(cohort, by="age")
    is_young = rates["group"].map(lambda age: isinstance(age, str) or age <= audit.legal_age + OLDEST_DRAWN)
    sides = [
        ("Minors passed as adults", "passed", rates[rates["minors"] > 0]),
        ("Adults challenged", "challenged", rates[(rates["adults"] > 0) & is_young]),
    ]
    sides = [side for side in sides if len(side[2])]
    if not sides:
        return None
    figure, panels = drawing.panels(2.0, len(sides), len(sides), sharey=True)
    looks = audit.looks(cohort.providers)
    for axes, (title, key, rows) in zip(panels, sides, strict=True):
        places = drawing.age_axis(axes, rows["group"].tolist(), 1 / len(sides))
        drawing.shares(axes, rows, places, looks, key)
        axes.set(title=title, ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.name_providers(figure, looks)
    return figure


def rates_by_threshold(audit: Audit, cohort: Cohort) -> Figure | None:
    """Each rate as the threshold rises, for the providers that give ages."""
    providers = [name for name in cohort.providers if name in audit.estimators]
    if not providers:
        return None
    threshold, legal_age = audit.thresholds[providers[0]], audit.legal_age
    rates = audit.rates_at_every_threshold(cohort.only(*providers))
    titles = {
        "passed": "Minors passed",
        "oldest": f"Minors aged {legal_age - 1} passed",
        "challenged": "Adults challenged",
    }
    titles = {key: title for key, title in titles.items() if rates[f"{key}_rate"].count()}
    if not titles:
        return None
    figure, panels = drawing.panels(2.0, len(titles), len(titles), sharey=True)
    looks = audit.looks(providers)
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for provider, look in looks.items():
            rows = rates[rates["provider"] == provider]
            ends = rows[f"{key}_low"], rows[f"{key}_high"]
            firm = ~drawing.is_vague(rows, key)
            axes.fill_between(
                rows["threshold"], *ends, where=firm, color=look["color"], alpha=0.13, linewidth=0
            )
            axes.plot(rows["threshold"], rows[f"{key}_rate"], clip_on=False, **look)
        axes.axvline(threshold, **drawing.DASHED)
        axes.set(title=title, xlabel="Threshold", ylim=(0, 1))
        drawing.whole_ticks(axes.xaxis)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.name_providers(figure, looks)
    return figure


def tradeoff(audit: Audit, cohort: Cohort) -> Figure | None:
    """Minors passed against adults challenged over all thresholds, with the one in use marked."""
    options = {"legal_age": audit.legal_age, "points": CURVE_POINTS}
    curves = audit.study.table("tradeoff", options, **cohort.scope()).rows
    curves = curves.dropna(subset=["passed_rate", "challenged_rate"])
    if curves["threshold"].nunique() < 2:
        return None
    figure, [axes] = drawing.panels(2.3)
    looks, in_use = audit.looks(list(curves["provider"].unique())), audit.rates(cohort)
    for provider, look in looks.items():
        curve, point = (rows[rows["provider"] == provider] for rows in (curves, in_use))
        axes.plot(curve["challenged_rate"], curve["passed_rate"], color=look["color"], clip_on=False)
        axes.plot(point["challenged_rate"], point["passed_rate"], markersize=7, clip_on=False, **look)
    axes.set(
        xlabel="Adults challenged (false negative rate)",
        ylabel="Minors passed\n(false positive rate)",
        xlim=(0, 1),
        ylim=(0, 1),
    )
    axes.grid(True, axis="both")
    for ruler in (axes.xaxis, axes.yaxis):
        ruler.set_major_formatter(PercentFormatter(1))
    drawing.name_providers(figure, looks)
    return figure
