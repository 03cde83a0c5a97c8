"""A table as a file: CSV and JSON for programs, and Markdown and LaTeX for papers."""

from collections.abc import Iterator

import pandas as pd

from ageaudit.engine.cells import plain
from ageaudit.engine.errors import unknown
from ageaudit.engine.export import WRITERS, records
from ageaudit.engine.markup import MARKUPS, Grid
from ageaudit.engine.tables.correlations import CorrelationsTable
from ageaudit.engine.tables.display import shown
from ageaudit.engine.tables.shared.matrix import cell_text, is_notable, matrix_of
from ageaudit.engine.tables.shared.table import Table

SUFFIXES = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}


def written(
    table: Table | str | None, rows: pd.DataFrame, form: str, *, weak_cells: bool = False
) -> Iterator[str]:
    """Pieces of the file. CSV and JSON have every key in full, and the others what a person is shown.

    Correlations are laid out as the paper's Table III, which has only the mild and strong ones unless
    `weak_cells` is set.
    """
    if form in WRITERS:
        yield from WRITERS[form](rows)
        return
    if form not in MARKUPS:
        raise unknown("format", form, SUFFIXES.values())
    if table == "correlations" or isinstance(table, CorrelationsTable):
        grids = [_matrix(part, name, weak_cells) for name, part in rows.groupby("provider", sort=False)]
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


def _matrix(correlations: pd.DataFrame, provider: object, weak_cells: bool) -> Grid:
    matrix = matrix_of(records(correlations))
    matrix = matrix.only((lambda cell: cell["r"] is not None) if weak_cells else is_notable)
    ages = list(matrix.photos)
    rows = [["Photos (n)", *(plain(matrix.photos[age]) for age in ages)]]
    strong = set()
    for attribute, cells in matrix.cells.items():
        for column, age in enumerate(ages, 1):
            if age in cells and cells[age]["strength"] == "strong" and not cells[age]["fragile"]:
                strong.add((len(rows), column))
        rows.append([plain(attribute), *(cell_text(cells[age]) if age in cells else "" for age in ages)])
    title = f"{plain(provider)}: r with the absolute error. Bold is strong, and ? is fragile."
    return Grid(["Age", *map(plain, ages)], [False] + [True] * len(ages), rows, frozenset(strong), title)
