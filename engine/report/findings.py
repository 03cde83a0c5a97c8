"""The section on which attributes go with the error."""

from dataclasses import replace

import pandas as pd

from ageaudit.engine.report import drawing
from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Figure, Heading, Points, Text, table
from ageaudit.engine.tables.shared.rough import marked

MOST_SENTENCES = 8
MOST_ROWS = 14
MOST_SLICES = 3
DRAWN = 10


def section(audit: Audit) -> Blocks:
    yield Text(
        "Each attribute is tested against the absolute error, among photos of the same age, and all tests "
        "are corrected together. An effect is found when its corrected q is under 0.05, ruled out when its "
        "interval lies within half a year of zero, among minors alone too, and otherwise unclear. "
        "The last table of the report says what each attribute means."
    )
    for cohort in audit.cohorts:
        for provider in audit.providers:
            yield Heading(f"{provider}, {cohort.name}")
            yield from _tests(audit, cohort, provider)


def _tests(audit: Audit, cohort: Cohort, provider: str) -> Blocks:
    scope = cohort.scope(provider)
    result = audit.study.table("findings", **scope)
    tests = result.rows
    if tests.empty:
        yield Text(result.table.empty)
        return
    found = tests[tests["verdict"] == "found"]
    yield Text(" ".join(statement.text for statement in (*result.headline, *result.notes)))
    points = [("", sentence) for sentence in tests["sentence"][tests["leads"]].head(MOST_SENTENCES)]
    if cohort is audit.lead:
        slices = audit.study.slices(**scope)["sentence"].dropna().head(MOST_SLICES)
        points += [
            ("Worst combination." if not n else "Another.", marked(text)) for n, text in enumerate(slices)
        ]
        whatif = audit.study.whatif(**scope)
        if len(whatif) and whatif["rules"].iloc[0]:
            points.append(("If poor photos were refused.", marked(whatif["sentence"].iloc[0])))
    if points:
        yield Points(points)
    drawn = tests[~tests["echo"].astype(bool)].dropna(subset=["low", "high"]).head(DRAWN)
    if len(drawn) and cohort is audit.lead:
        caption = (
            f"{provider}, {cohort.name}: the leading effects, with 95% intervals before correction. Filled "
            "marks are found. A number's effect is for one standard deviation, and a flag's is with against "
            "without. The band is half a year each way."
        )
        yield Figure(caption, _forest(drawn, audit.providers.index(provider)))
    if len(found):
        which = f"the first {MOST_ROWS} of {len(found)} effects" if len(found) > MOST_ROWS else "the effects"
        caption = f"{provider}, {cohort.name}: {which} found, in years."
        listed = table("findings", found.head(MOST_ROWS), caption, without=["verdict"])
        if any(heading.text == "Adjusted" for heading in listed.headings):
            listed = replace(listed, caption=f"{caption} “Adjusted” allows for the others.")
        yield listed


def _forest(tests: pd.DataFrame, place: int) -> str:
    figure, [axes] = drawing.panels(0.55 + 0.17 * len(tests))
    look = drawing.look(place)
    for row, test in enumerate(tests.to_dict("records")):
        found = test["verdict"] == "found"
        axes.hlines(row, test["low"], test["high"], color=look["color"], alpha=1 if found else 0.5)
        axes.plot(test["effect"], row, markersize=4.5, markerfacecolor=None if found else "white", **look)
    curved = tests["shape"].map({"linear": "", "curved": " (curve)"})
    axes.set_yticks(range(len(tests)), tests["attribute"].map(drawing.label) + curved)
    axes.axvspan(-0.5, 0.5, color=drawing.WASH, zorder=0)
    axes.axvline(0, color=drawing.GREY, linewidth=0.8, zorder=1)
    axes.set(ylim=(len(tests) - 0.4, -0.6), xlabel="Change in the absolute error, years")
    axes.grid(False)
    return drawing.svg(figure)
