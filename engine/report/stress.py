"""The section on what degrading the same photos did."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Figure, Heading, Points, Text, plain_table, table
from ageaudit.engine.tables.tolerance import LOSING_FACES, NOTABLE_DRIFT, WITHIN
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS

COLUMNS = 5


def results(audit: Audit) -> list[tuple[Cohort, pd.DataFrame]]:
    """Each cohort's curves, leaving out a cohort that has none or adds no photo to the one before."""
    found: list[tuple[Cohort, pd.DataFrame]] = []
    for cohort in audit.cohorts:
        curves = audit.study.dose_response(legal_age=audit.legal_age, **cohort.scope())
        if curves["asked"].sum() > sum(earlier["asked"].sum() for _, earlier in found):
            found.append((cohort, curves))
    return found


def section(audit: Audit) -> Blocks:
    found = results(audit)
    if not found:
        yield Text(
            "No experiment has been run on these photos, so no finding has been tested as a cause. "
            "“ageaudit stress” runs one; it needs the photos and a provider that can be asked again."
        )
        return
    yield Text(
        "The same photos were degraded in growing doses, and the provider was asked again. A dose is "
        "tolerated when, like all smaller ones, it moves estimates by at most a year on average, up or down, "
        "and loses at most 5% of faces; a failed call is a lost face. The change in error is tested at every "
        "dose, and corrected for the number of doses and factors. A finding is confirmed when the error "
        "changes in the same direction. “Experiment only” means that the error changed with no finding to "
        "match, and “loses faces” that the harm is in photos that got no estimate. “Neither” means that no "
        "change in the average error was shown, though single estimates may have moved far. The strongest "
        "doses are harsher than most real photos."
    )
    for cohort, curves in found:
        yield Heading(f"Among {cohort.name}: {counted(curves['asked'].max(), 'photo')}")
        caption = (
            f"The shift in the estimate at each dose, among {cohort.name}, with 95% intervals. Upwards is "
            "older. Each panel has its own scale, and the grey band is a year each way. A flat line can "
            "hide estimates that move both ways."
        )
        yield Figure(caption, _curves(curves, audit))
        for provider, drift in curves.groupby("provider", sort=False)["drift"].max().items():
            yield from _tolerance(audit, cohort, str(provider), drift)
    cohort, curves = found[0]
    yield Heading("Every dose")
    factors = [[name, FACTORS[name].meaning] for name in curves["factor"].unique()]
    yield plain_table("The factors.", ["Factor", "What is done"], factors)
    for provider, rows in curves[curves["dose"] > 0].groupby("provider", sort=False):
        caption = (
            f"{provider!s}, {cohort.name}: changes from the untouched photo, in years. A minor is made adult "
            f"when the estimate was under {audit.legal_age} and no longer is."
        )
        yield table("dose_response", rows, caption)


def _tolerance(audit: Audit, cohort: Cohort, provider: str, drift: float) -> Blocks:
    rows = audit.study.tolerance(legal_age=audit.legal_age, **cohort.scope(provider))
    caption = f"{provider}, {cohort.name}: tolerance, beside the findings."
    if len(doubtful := rows["factor"][(rows["tolerated"] > 0) & ~rows["sure"]]):
        caption += f" A larger sample could lower it for {', '.join(doubtful)}."
    yield table("tolerance", rows.replace({"verdict": {"ruled_out": "ruled out"}}), caption)
    if drift > NOTABLE_DRIFT:
        again = f"Merely asking {provider} again moves its estimates by {drift:.1f} years on average."
        yield Text(f"{again} That is part of the movement at every dose.", "warning")
    if len(notable := rows[rows["confirmed"].notna() | rows["experiment"].isin(LOSING_FACES)]):
        yield Points([("", sentence) for sentence in notable["sentence"]])


def _curves(curves: pd.DataFrame, audit: Audit) -> str:
    names = curves["factor"].unique()
    figure, panels = drawing.panels(1.75, len(names), min(max(len(names), 3), COLUMNS))
    for axes, name in zip(panels, names, strict=True):
        own = curves[curves["factor"] == name]
        doses = sorted(own["dose"].unique())
        for place, provider in enumerate(audit.providers):
            rows, look = own[own["provider"] == provider], drawing.look(place)
            steps = [doses.index(dose) for dose in rows["dose"]]
            axes.fill_between(steps, rows["low"], rows["high"], color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(steps, rows["shift"], **look)
        axes.axhspan(-WITHIN, WITHIN, color=drawing.WASH, zorder=0)
        axes.update_datalim([(0, -2 * WITHIN), (0, 2 * WITHIN)])
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.axhline(0, color=drawing.GREY, linewidth=0.8, zorder=1)
        axes.set_xticks(range(len(doses)), [f"{dose:g}" for dose in doses])
        axes.set(title=name, xlabel=FACTORS[name].unit)
    for axes in panels[::COLUMNS]:
        axes.set_ylabel("Shift, years")
    drawing.name_providers(figure, audit.providers)
    return drawing.svg(figure)
