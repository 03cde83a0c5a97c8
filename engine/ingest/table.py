"""What the readers of every format share: the table, finding the header, naming the columns, and limits."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import clean, quoted
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix, mostly_photos
from ageaudit.engine.text import printable

MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 250_000_000
HEAD_ROWS = 500  # enough to tell what a column holds

_TITLE_ROWS = 50
_ENCODING_HINT = "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8."
_SPLIT_HINT = "Remove the rows or columns that the audit does not need, or split the table."


@dataclass(frozen=True)
class Table:
    """Columns of text, or of floats where that loses nothing, indexed by row as a spreadsheet counts."""

    columns: dict[str, pd.Series]
    decimal: str | None = None  # the decimal mark, where the table shows it
    sheet: str | None = None
    notes: tuple[str, ...] = ()
    uncalculated: tuple[tuple[int, str], ...] = ()  # the row and column of each formula with no stored value

    @property
    def index(self) -> pd.Index:
        return next(iter(self.columns.values())).index

    def first_of(self, likeliest: list[str]) -> str:
        """The first of these columns, unless another has the same name and other cells."""
        first, *others = likeliest
        for other in others:
            if headers.key(other) == headers.key(first) and not self.columns[first].equals(
                self.columns[other]
            ):
                raise AuditError(f"Two different columns are named {quoted(first)}.", "Rename or remove one.")
        return first

    def refuse_uncalculated(self, names: Collection[str]) -> None:
        """Stop if one of these columns has a formula with no stored value, which would read as a blank."""
        for row, name in self.uncalculated:
            if name in names and row in self.index:
                raise AuditError(
                    f"Row {row} of column {quoted(name)} is a formula whose value was never stored.",
                    "Open the workbook in a spreadsheet program and save it, which calculates the formulas.",
                )


class HeaderRow(NamedTuple):
    roles: int  # how many of the file and the age it names
    words: int  # how many different names it has
    row: int  # counted from 0

    @property
    def score(self) -> tuple[int, int]:
        return self.roles, self.words


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        stream = path.open(encoding=encoding or "utf-8-sig")
    except LookupError as error:
        raise AuditError(f"There is no encoding {quoted(encoding or '')}.", _ENCODING_HINT) from error
    try:
        with stream:
            yield stream
    except UnicodeError as error:
        expected = printable(encoding or "UTF-8")
        raise AuditError(f"{printable(path)} is not {expected} text.", _ENCODING_HINT) from error


def limit(count: int, most: int, what: str, hint: str = _SPLIT_HINT) -> None:
    if count > most:
        raise AuditError(f"The table is too large: the limit is {most:,} {what}.", hint)


def find_header(rows: Iterable[list[str]], options: LabelOptions) -> HeaderRow:
    """The row near the top that is likeliest to be the header."""
    roles = [
        {headers.key(wanted)} if wanted else set(usual)
        for wanted, usual in ((options.file_column, headers.FILE), (options.age_column, headers.AGE))
    ]
    best = HeaderRow(0, 0, 0)
    for at, row in enumerate(islice(rows, _TITLE_ROWS)):
        if best.roles and any(has_photo_suffix(cell.strip()) for cell in row):
            break
        keys = {headers.key(cell) for cell in row if re.search(r"[^\W\d]", cell)}
        candidate = HeaderRow(sum(not role.isdisjoint(keys) for role in roles), len(keys), at)
        if candidate.score > best.score:
            best = candidate
    return best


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
