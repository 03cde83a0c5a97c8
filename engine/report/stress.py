"""The section on what degrading the same photos did."""

import pandas as pd

from ageaudit.engine.cells import Row, exact
from ageaudit.engine.export import records
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, figure, plain_table, table
from ageaudit.engine.report.figures.effects import stress_curves
from ageaudit.engine.tables.shared.harms import harm_for
from ageaudit.engine.tables.shared.titles import factor_title, spelled_out
from ageaudit.engine.tables.tolerance import LOSING_FACES
from ageaudit.engine.text import counted
from ageaudit.engine.vision.factors import FACTORS


def results(audit: Audit) -> list[tuple[Cohort, pd.DataFrame]]:
    """Each cohort's curves, leaving out a cohort that has none or adds no photo to the one before."""
    found: list[tuple[Cohort, pd.DataFrame]] = []
    for cohort in audit.cohorts:
        curves = audit.doses(cohort)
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
        "The same photos were made worse in growing doses, for example darker or more blurred, and the "
        "provider was asked again. Since nothing else changed, this shows what causes a mistake. The "
        "strongest doses are harsher than most real photos."
    )
    yield Points(_words(audit))
    for cohort, curves in found:
        yield Heading(f"Among {cohort.name}: {counted(curves['asked'].max(), 'photo')}")
        caption = (
            f"The shift in the estimate at each dose, among {cohort.name}, with its likely range shaded. "
            "Upwards is older. Each panel has its own scale, and the grey band is a year each way. A flat "
            "line can hide estimates that move both ways."
        )
        yield from figure(caption, stress_curves(audit, cohort))
        for row in records(curves.drop_duplicates("provider")):
            yield from _tolerance(audit, cohort, row)
    cohort, curves = found[0]
    yield Heading("Every dose")
    factors = [[factor_title(name), FACTORS[name].meaning] for name in curves["factor"].unique()]
    yield plain_table("The factors.", ["Factor", "What is done"], factors)
    for provider, rows in curves[curves["dose"] > 0].groupby("provider", sort=False):
        unit = ", in years" if provider in audit.estimators else ""
        caption = (
            f"{provider!s}, {cohort.name}: changes from the untouched photo{unit}. A minor is “made adult” "
            f"who was stopped at the threshold of {exact(audit.thresholds[str(provider)])}, and now gets "
            "through."
        )
        yield table("dose_response", rows, caption)


def _words(audit: Audit) -> list[tuple[str, str]]:
    harms = ["moves estimates by at most a year on average"] if audit.estimators else []
    if len(audit.estimators) < len(audit.providers):
        harms.append("changes at most 5% of decisions")
    return [
        (
            "Tolerated:",
            f"the largest dose that, like all smaller ones, {' or '.join(harms)}, and loses at most 5% of "
            "faces. A failed call is a lost face.",
        ),
        ("Confirmed:", "the mistakes changed in the way that a finding of the last section suggests."),
        ("Experiment only:", "the mistakes changed, with no finding to match."),
        ("Loses faces:", "the harm is in photos that got no answer."),
        ("Neither:", "no change was shown on average, though single answers may have moved far."),
    ]


def _tolerance(audit: Audit, cohort: Cohort, first_dose: Row) -> Blocks:
    provider = first_dose["provider"]
    rows = audit.study.table("tolerance", audit.passing(provider), **cohort.scope(provider)).rows
    caption = f"{provider}, {cohort.name}: tolerance, beside the findings."
    if len(doubtful := rows["factor"][(rows["tolerated"] > 0) & ~rows["sure"]]):
        caption += f" A larger sample could lower it for {', '.join(map(spelled_out, doubtful))}."
    yield table("tolerance", rows, caption)
    if drift := harm_for(first_dose["gives"]).drift(first_dose):
        yield Text(f"{provider}: {drift} That is part of the change at every dose.", "warning")
    if len(notable := rows[rows["confirmed"].notna() | rows["experiment"].isin(LOSING_FACES)]):
        yield Points([("", sentence) for sentence in notable["sentence"]])
