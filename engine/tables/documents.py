"""A table as a file: CSV and JSON for programs, and Markdown and LaTeX for papers."""

from collections.abc import Iterator

import pandas as pd

from ageaudit.engine.cases.outcomes import OUTCOMES
from ageaudit.engine.cells import chance, exact, number, plain
from ageaudit.engine.errors import unknown
from ageaudit.engine.export import WRITERS, records
from ageaudit.engine.markup import MARKUPS, Grid
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.tables.correlations import CorrelationsTable, subset_title
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.shared.finding import step_in_words
from ageaudit.engine.tables.shared.matrix import Matrix, cell_text, is_notable, matrix_of
from ageaudit.engine.tables.shared.table import EFFECT, PHOTOS, Table
from ageaudit.engine.tables.shared.titles import distinct_titles
from ageaudit.engine.text import counted

SUFFIXES = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
AGES_ACROSS = 7
"""How many columns of correlations a printed page has room for."""


def written(
    table: Table | str | None,
    rows: pd.DataFrame,
    form: str,
    *,
    weak_cells: bool = False,
    leads_only: bool = False,
) -> Iterator[str]:
    """Pieces of the file. CSV and JSON have every key in full, and the others what a person is shown.

    Correlations are laid out as the paper's Table III, which has only the mild and strong ones unless
    `weak_cells` is set. With `leads_only`, findings are just the distinct ones, with a count of the rest.
    """
    if form in WRITERS:
        yield from WRITERS[form](rows)
        return
    if form not in MARKUPS:
        raise unknown("format", form, SUFFIXES.values())
    if table == "correlations" or isinstance(table, CorrelationsTable):
        grids = [
            grid
            for name, part in rows.groupby("provider", sort=False)
            for grid in _correlations(table, part, name, weak_cells)
        ]
    elif table == "findings" or isinstance(table, FindingsTable):
        grids = [_findings(part, name, leads_only) for name, part in rows.groupby("provider", sort=False)]
    else:
        grids = [_listing(table, rows)] if len(rows) else []
    for place, grid in enumerate(grids):
        if place:
            yield "\n"
        yield from MARKUPS[form](grid)


def _listing(table: Table | str | None, rows: pd.DataFrame) -> Grid:
    if table is None:
        cells = [list(map(plain, row.values())) for row in records(rows)]
        return Grid(list(map(plain, rows.columns)), [False] * len(rows.columns), cells)
    text = shown(table, rows)
    return Grid([one.heading for one in text.columns], [one.numeric for one in text.columns], text.rows)


def _findings(tests: pd.DataFrame, provider: object, leads_only: bool) -> Grid:
    rows = list(records(tests[tests["leads"].astype(bool)] if leads_only else tests))
    columns = [*EFFECT, number("q", "q", chance), PHOTOS]
    titles = distinct_titles(row["attribute"] for row in rows)
    cells = [
        [titles[row["attribute"]], step_in_words(row), *(column.show(row) for column in columns)]
        for row in rows
    ]
    headings = ["Attribute", "Comparison", *(column.heading for column in columns)]
    numeric = [False, False, *(column.numeric for column in columns)]
    note = (
        "Effects are among photos of the same age. SD is the attribute's standard deviation, and “either "
        "way” is against a straight trend. q is the p-value after Benjamini and Hochberg's correction."
    )
    if leads_only:
        found = (tests["verdict"] == "found").sum()
        note += f" Found: {found:,} of {counted(len(tests), 'test')}."
        if found > len(rows):
            note += f" Left out, as they repeat or follow from others: {found - len(rows):,}."
    else:
        headings.append("Verdict")
        numeric.append(False)
        for line, row in zip(cells, rows, strict=True):
            line.append(row["verdict"].replace("_", " "))
    outcome, threshold = OUTCOMES[tests["outcome"].iloc[0]], tests["threshold"].iloc[0]
    tested = "absolute error" if outcome.name == "absolute" else outcome.noun
    if pd.notna(threshold):
        tested += f" at a threshold of {exact(threshold)}"
    unit = "percentage points" if outcome.is_rate else "years"
    return Grid(headings, numeric, cells, title=f"{plain(provider)}: the {tested}, in {unit}", note=note)


def _correlations(
    table: Table | str | None, correlations: pd.DataFrame, provider: object, weak_cells: bool
) -> Iterator[Grid]:
    """A grid for each run of ages. The title says which photos they rest on, if the table is at hand."""
    matrix = matrix_of(records(correlations))
    matrix = matrix.only((lambda cell: cell["r"] is not None) if weak_cells else is_notable)
    about = "r with the absolute error"
    if isinstance(table, CorrelationsTable):
        about = f"{table.method.capitalize()}'s {about}, {subset_title(table.errors, table.split)}"
    ages = list(matrix.photos)
    for start in range(0, len(ages), AGES_ACROSS):
        yield _block(matrix, ages[start : start + AGES_ACROSS], f"{plain(provider)}: {about}")


def _block(matrix: Matrix, ages: list[object], title: str) -> Grid:
    rows = [["Photos (n)", *(plain(matrix.photos[age]) for age in ages)]]
    strong, titles = set(), distinct_titles(matrix.cells)
    for attribute, cells in matrix.only(lambda cell: cell["age"] in ages).cells.items():
        for column, age in enumerate(ages, 1):
            if age in cells and cells[age]["strength"] == "strong" and not cells[age]["fragile"]:
                strong.add((len(rows), column))
        rows.append([titles[attribute], *(cell_text(cells[age]) if age in cells else "" for age in ages)])
    note = f"Bold is strong. ? marks an r that rests on under {FEW_SUBJECTS} subjects, or turns on one."
    numeric = [False] + [True] * len(ages)
    return Grid(["Age", *map(plain, ages)], numeric, rows, frozenset(strong), title, note)
