"""The annex that repeats the paper's own figures and tables on this study."""

from collections.abc import Iterable

import pandas as pd

from ageaudit.engine.cases.filters import SUBSETS
from ageaudit.engine.cells import Row
from ageaudit.engine.export import records
from ageaudit.engine.report.audit import Audit
from ageaudit.engine.report.blocks import Blocks, Cell, Heading, Table, Text, figure, plain_table, table
from ageaudit.engine.report.figures import paper as figures
from ageaudit.engine.report.wording import without_ages
from ageaudit.engine.tables.correlations import MILD, STRONG, subset_title
from ageaudit.engine.tables.shared.matrix import cell_text, is_notable, matrix_of
from ageaudit.engine.tables.shared.titles import distinct_titles

MOST_AGES, MOST_ATTRIBUTES = 19, 24
"""What fits on a page."""
MOST_SURVIVORS = 12


def section(audit: Audit) -> Blocks:
    yield Text(
        "This annex is for researchers, and no verdict rests on it. It repeats the analysis of Anda, "
        "Becker, Lillis, Le-Khac and Scanlon, “Assessing the Influencing Factors on the Accuracy of "
        f"Underage Facial Age Estimation” (2020), among {audit.lead.name}: Pearson's r between each "
        f"attribute and the absolute error, at each age. An r is mild from {MILD} and strong from {STRONG}, "
        "in either direction."
    )
    yield Text(
        "These correlations are many, uncorrected, and often rest on a few photos, so strong ones arise by "
        "chance. Draw conclusions from “What goes with the mistakes” instead.",
        "warning",
    )
    yield from without_ages(audit, "no correlations with the error")
    for provider in audit.estimators:
        yield Heading(f"{provider}, {audit.lead.name}")
        yield from _provider(audit, provider)


def _provider(audit: Audit, provider: str) -> Blocks:
    study, cohort = audit.study, audit.lead.only(provider)
    scope = cohort.scope()
    caption = f"{provider}: the distribution of the absolute error (the paper's Figures 1 and 6)."
    yield from figure(caption, figures.error_histogram(audit, cohort))
    cells = {errors: study.correlations(errors=errors, **scope).dropna(subset="r") for errors in SUBSETS}
    if cells["all"].empty:
        yield Text("There are no correlations: no attribute varies among three or more photos.")
        return
    yield from _tally(audit, provider, cells)
    errors = figures.drawn_errors(audit, cohort)
    about = f"{provider}, {subset_title(errors)}"
    caption = (
        f"{about}: the quartiles and extremes of r at each age (the paper's Figure 2), and how many "
        "are mild or strong (its Figures 5 and 7). Negative ones are counted downwards."
    )
    yield from figure(caption, figures.correlations_by_age(audit, cohort))
    caption = (
        f"{about}: the strongest correlations, at up to {figures.RANKED_AGES} ages with most "
        "photos (the paper's Figures 3 and 4). Hollow bars are fragile."
    )
    yield from figure(caption, figures.strongest_correlations(audit, cohort))
    for shown in dict.fromkeys((errors, "all")):
        result = study.table("correlations", {"errors": shown}, **scope)
        yield _matrix(cells[shown], f"{provider}, {subset_title(shown)}")
        yield Text(" ".join(statement.text for statement in (*result.headline, *result.notes)), "note")


def _tally(audit: Audit, provider: str, cells: dict[str, pd.DataFrame]) -> Blocks:
    tested = {
        errors: audit.study.strong_cells(errors=errors, **audit.lead.scope(provider)) for errors in cells
    }
    rows: list[list[str | int]] = [
        [
            subset_title(errors).capitalize(),
            len(part),
            int((part["strength"] == "mild").sum()),
            len(tested[errors]),
            int((part["fragile"] & (part["strength"] == "strong")).sum()),
            int(tested[errors]["survives"].sum()),
        ]
        for errors, part in cells.items()
    ]
    headings = ["Photos with", "Correlations", "Mild", "Strong", "Strong but fragile", "Strong and surviving"]
    caption = f"{provider}: how many strong correlations survive the tests that a finding must pass."
    yield plain_table(caption, headings, rows)
    for errors, part in tested.items():
        survivors = part[part["survives"].astype(bool)].head(MOST_SURVIVORS)
        if len(survivors):
            caption = f"{provider}, {subset_title(errors)}: strong correlations that survive."
            yield table("strong_cells", survivors, caption, without=["survives"])


def _matrix(cells: pd.DataFrame, about: str) -> Table | Text:
    whole = matrix_of(records(cells)).only(is_notable)
    if not whole.cells:
        return Text(f"{about}: no correlation is mild or strong, so the paper's Table III would be empty.")
    ages = [age for age in whole.photos if any(age in row for row in whole.cells.values())]
    fullest = sorted(ages, key=lambda age: -whole.photos[age])[:MOST_AGES]
    kept = [age for age in ages if age in fullest]
    matrix = whole.only(lambda cell: cell["age"] in kept)
    attributes = sorted(matrix.cells, key=lambda name: (-_weight(matrix.cells[name].values()), name))[
        :MOST_ATTRIBUTES
    ]
    rows = [[Cell("Photos"), *(Cell(f"{matrix.photos[age]:,}", "number") for age in kept)]]
    titles = distinct_titles(attributes)
    rows += [
        [Cell(titles[name]), *(_cell(matrix.cells[name].get(age)) for age in kept)] for name in attributes
    ]
    caption = f"{about}: mild and strong (bold) r by attribute and age, as in the paper's Table III."
    if len(attributes) < len(whole.cells):
        caption += f" It shows the leading {len(attributes)} of {len(whole.cells)} attributes."
    if len(kept) < len(ages):
        caption += f" It shows the {len(kept)} of {len(ages)} ages with most photos."
    return Table(caption, [Cell("Age"), *(Cell(str(age), "number") for age in kept)], rows, "matrix")


def _weight(cells: Iterable[Row]) -> float:
    """Firm correlations decide an attribute's place, and fragile ones only break ties."""
    return float(sum(abs(cell["r"]) * (0.001 if cell["fragile"] else 1) for cell in cells))


def _cell(cell: Row | None) -> Cell:
    if cell is None:
        return Cell("", "number")
    return Cell(cell_text(cell), f"number {cell['strength']} {'up' if cell['r'] > 0 else 'down'}")
