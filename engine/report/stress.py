"""The section on what degrading the same photos did."""

import pandas as pd

from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Facts, Figure, Heading, Text, plain_table, table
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
        "The same photos were degraded in growing doses, and the provider was asked again. Nothing else "
        "changed, so the degradation caused the change. A dose is borne when, like all smaller ones, it moves "
        "estimates by at most a year on average, up or down, and loses at most 5% of faces. A finding is "
        "confirmed when the strongest dose that keeps most faces changes the error in the same direction."
    )
    for cohort, curves in found:
        yield Heading(f"Among {cohort.name}: {counted(curves['asked'].max(), 'photo')}")
        caption = (
            f"The shift in the estimate at each dose, among {cohort.name}, with 95% intervals. Upwards is "
            "older. A flat line can hide estimates that move both ways, which the tolerance does count."
        )
        yield Figure(caption, _curves(curves, audit))
        borne = audit.study.tolerance(legal_age=audit.legal_age, **cohort.scope())
        for provider, rows in borne.groupby("provider", sort=False):
            yield table("tolerance", rows, f"{provider}, {cohort.name}: tolerance, beside the findings.")
            if cohort is found[0][0]:
                yield Facts(list(zip(rows["factor"], rows["sentence"], strict=True)))
    cohort, curves = found[0]
    yield Heading("Every dose")
    factors = [[name, FACTORS[name].meaning] for name in curves["factor"].unique()]
    yield plain_table("The factors.", ["Factor", "What is done"], factors)
    for provider, rows in curves[curves["dose"] > 0].groupby("provider", sort=False):
        caption = (
            f"{provider}, {cohort.name}: changes from the untouched photo, in years. A minor is made adult "
            f"when the estimate was under {audit.legal_age} and no longer is."
        )
        yield table("dose_response", rows, caption)


def _curves(curves: pd.DataFrame, audit: Audit) -> str:
    names = curves["factor"].unique()
    figure, panels = drawing.panels(1.75, len(names), min(max(len(names), 3), COLUMNS), sharey=True)
    for axes, name in zip(panels, names, strict=True):
        own = curves[curves["factor"] == name]
        doses = sorted(own["dose"].unique())
        for place, provider in enumerate(audit.providers):
            rows, look = own[own["provider"] == provider], drawing.look(place)
            steps = [doses.index(dose) for dose in rows["dose"]]
            axes.fill_between(steps, rows["low"], rows["high"], color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(steps, rows["shift"], **look)
        axes.axhline(0, color=drawing.GREY, linewidth=0.8, zorder=1)
        axes.set_xticks(range(len(doses)), [f"{dose:g}" for dose in doses])
        axes.set(title=name, xlabel=FACTORS[name].unit)
    for axes in panels[::COLUMNS]:
        axes.set_ylabel("Shift, years")
    drawing.name_providers(figure, audit.providers)
    return drawing.svg(figure)
