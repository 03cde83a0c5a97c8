"""The section on which attributes go with the mistakes."""

from dataclasses import replace

from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.blocks import Blocks, Heading, Points, Text, figure, table
from ageaudit.engine.report.figures.effects import leading_effects
from ageaudit.engine.report.wording import without_ages
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.caveats import INDEPENDENT
from ageaudit.engine.tables.shared.titles import in_words

MOST_SENTENCES = 8
MOST_ROWS = 14
MOST_SLICES = 3
FEWEST_DRAWN = 3


def section(audit: Audit) -> Blocks:
    yield Text(
        "Each attribute, such as blur or a smile, is tested for whether it goes with mistakes among photos "
        "of the same age. An effect is “found” only if chance is an unlikely reason for it, given how many "
        "tests were made. It is “ruled out” if it is surely small, and otherwise “unclear”. The table of "
        "attributes in “Provenance” says what each one means."
    )
    yield from without_ages(audit, "no error in years to explain")
    for provider in audit.providers:
        gives_ages = provider in audit.estimators
        passing = audit.passing_findings(provider)
        if len(passing.rows):
            yield Heading(f"{provider}: which minors get through")
            yield from _who_passes(audit, provider, passing)
        elif not gives_ages:
            yield Text(
                f"{provider}: there is nothing to test, since no minor has an answer and an attribute."
            )
        for cohort in audit.cohorts if gives_ages else ():
            yield Heading(f"{provider}: the error among {cohort.name}")
            yield from _errors(audit, cohort, provider)


def _who_passes(audit: Audit, provider: str, result: TableResult) -> Blocks:
    if not audit.passes_a_minor(provider):
        yield Text("No minor got through in this test, so it cannot show which would.")
        return
    yield from _statements(result)
    if provider not in audit.estimators:
        yield from _figure(audit, audit.lead, provider, result)
    yield from _found(result, f"{provider}, minors passed", "points")


def _errors(audit: Audit, cohort: Cohort, provider: str) -> Blocks:
    result = audit.error_findings(cohort, provider)
    if result.rows.empty:
        yield Text(result.table.empty)
        return
    yield from _statements(result)
    if cohort is audit.lead:
        scope = cohort.scope(provider)
        slices = audit.study.slices(**scope)["sentence"].dropna().head(MOST_SLICES)
        points = [
            ("Another." if place else "Worst combination.", in_words(text))
            for place, text in enumerate(slices)
        ]
        whatif = audit.study.whatif(**scope)
        if len(whatif) and whatif["rules"].iloc[0]:
            points.append(("If poor photos were refused.", in_words(whatif["sentence"].iloc[0])))
        if points:
            yield Points(points)
        yield from _figure(audit, cohort, provider, result)
    yield from _found(result, f"{provider}, {cohort.name}", "years")


def _statements(result: TableResult) -> Blocks:
    yield Text(" ".join(statement.text for statement in result.headline))
    tests = result.rows
    if len(sentences := tests["sentence"][tests["leads"]].head(MOST_SENTENCES)):
        yield Points([("", sentence) for sentence in sentences])
    # The cautions have already said that photos without a subject id count as separate people.
    if notes := [note.text for note in result.notes if note.text != INDEPENDENT]:
        yield Text(" ".join(notes), "note")


def _figure(audit: Audit, cohort: Cohort, provider: str, result: TableResult) -> Blocks:
    """Only where something is found: a reader would take the largest of many chance effects for real."""
    if len(result.rows) < FEWEST_DRAWN or not (result.rows["verdict"] == "found").any():
        return
    caption = (
        f"{provider}, {cohort.name}: the leading effects, with their likely ranges. Only a filled mark is "
        "found; a hollow one may be chance. An effect is that of having the attribute or, for a "
        "measurement, of a typical step up in it (one standard deviation)."
    )
    yield from figure(caption, leading_effects(audit, cohort.only(provider)))


def _found(result: TableResult, about: str, unit: str) -> Blocks:
    found = result.rows[result.rows["verdict"] == "found"]
    if found.empty:
        return
    which = f"the first {MOST_ROWS} of {len(found)} effects" if len(found) > MOST_ROWS else "the effects"
    caption = (
        f"For specialists. {about}: {which} found, in {unit}. A measurement's effect is for one standard "
        "deviation, unlike in the sentences above. The smaller q is, the less likely is chance."
    )
    rows = found.head(MOST_ROWS)
    listed = table("findings", rows, caption, without=["shape", "verdict", "detectable"])
    titled = [
        [replace(title, text=f"{title.text} (extremes)") if shape == "curved" else title, *figures]
        for (title, *figures), shape in zip(listed.rows, rows["shape"], strict=True)
    ]
    listed = replace(listed, rows=titled)
    if any(heading.text == "Adjusted" for heading in listed.headings):
        listed = replace(listed, caption=f"{caption} “Adjusted” allows for the others.")
    yield listed
