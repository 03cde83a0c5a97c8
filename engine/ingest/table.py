"""What text tables and workbooks share: finding the header, naming the columns, and limits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import clean
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix, mostly_photos

MAX_COLUMNS = 2_000
HEAD_ROWS = 500  # enough to tell what a column holds

_TITLE_ROWS = 50
_SPLIT_HINT = "Remove the rows or columns that the audit does not need, or split the table."


@dataclass(frozen=True)
class Table:
    """Columns of text, or of floats where that loses nothing, indexed by row as a spreadsheet counts."""

    columns: dict[str, pd.Series]
    decimal: str | None = None  # the decimal mark, where the table shows it
    sheet: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def index(self) -> pd.Index:
        return next(iter(self.columns.values())).index


def limit(count: int, most: int, what: str, hint: str = _SPLIT_HINT) -> None:
    if count > most:
        raise AuditError(f"The table is too large: the limit is {most:,} {what}.", hint)


def find_header(rows: Iterable[list[str]], options: LabelOptions) -> tuple[tuple[int, int], int]:
    """The likeliest header: the roles that it names and the words that it has; and its place."""
    roles = [
        {headers.key(wanted)} if wanted else set(usual)
        for wanted, usual in ((options.file_column, headers.FILE), (options.age_column, headers.AGE))
    ]
    best, place = (0, 0), 0
    for at, row in enumerate(islice(rows, _TITLE_ROWS)):
        if best[0] and any(has_photo_suffix(cell.strip()) for cell in row):
            break
        keys = {headers.key(cell) for cell in row if re.search(r"[^\W\d]", cell)}
        score = (sum(not role.isdisjoint(keys) for role in roles), len(keys))
        if score > best:
            best, place = score, at
    return best, place


def cells_at(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row)]


def column_names(header: list[str], sample: list[list[str]]) -> dict[int, str]:
    """The name at each place. A column with no name is a row counter or a margin, unless it lists photos."""
    names: dict[int, str] = {}
    taken = set()
    for at, name in enumerate(map(clean, header)):
        if not headers.key(name):
            if not mostly_photos(cells_at(sample, at)):
                continue
            name = f"column {at + 1}"
        while name in taken:
            name += "'"
        taken.add(name)
        names[at] = name
    if not names:
        raise AuditError("The table is empty.", "It needs a header row, and a row for each photo.")
    return names
