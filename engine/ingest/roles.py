"""Decide which columns of a table hold the file, the age, the subject and the estimates."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import cell_text, clean, distinct, is_unknown, quoted
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix, mostly_photos
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.text import printable

ROW_NUMBERS = "#"


def may_have_role(name: str, options: LabelOptions, estimates: Sequence[str]) -> bool:
    """Whether a column may be more than an attribute, and so must be read just as it is spelled."""
    named = [options.file_column, options.age_column, options.subject_column, *options.categories, *estimates]
    subjects = headers.SUBJECT_ID + headers.SUBJECT_NAME + headers.MAYBE_SUBJECT
    usual = headers.FILE + headers.AGE + headers.BORN + headers.TAKEN + subjects
    return headers.key(name) in {*usual, *(headers.key(given) for given in named if given)}


def file_column(table: Table, wanted: str | None) -> str:
    names = list(table.columns)
    if wanted:
        return headers.named(names, wanted, "--file-column")
    if photo := next(filter(has_photo_suffix, names), None):
        raise AuditError(
            f"The table has no header row: its first row already names a photo, {quoted(photo)}.",
            "Add a first row that names the columns, such as: file,age",
        )
    usual = headers.usual(names, headers.FILE)
    photos = [name for name in names if mostly_photos(map(cell_text, table.columns[name].iloc[:200]))]
    if found := [name for name in usual if name in photos] or (photos if len(photos) == 1 else usual):
        return _only(table, found)
    raise AuditError(
        "The table has no column of file names.",
        f"Give --file-column one of: {headers.listed(names)}. "
        f"To import rows that name no file, give --file-column '{ROW_NUMBERS}'.",
    )


def age_columns(table: Table, wanted: str | None, estimates: Collection[str]) -> list[str]:
    """The column of ages, or those of birth and photo dates, or those of a range's ends, or none."""
    if wanted:
        name = headers.named(list(table.columns), wanted, "--age-column")
        if name in estimates:
            raise AuditError(
                f"Column {quoted(name)} cannot be both the true age and an estimate.",
                "Give --age-column and --estimate different columns.",
            )
        if headers.key(name) not in headers.BORN:
            return [name]
    names = [name for name in table.columns if name not in estimates]
    ages, born, taken = (headers.usual(names, keys) for keys in (headers.AGE, headers.BORN, headers.TAKEN))
    ages = ages or list(filter(headers.names_true_age, names))
    if ages and not wanted:
        return [_only(table, ages)]
    if born and taken:
        return [_only(table, born), _only(table, taken)]
    low, high = headers.usual(names, headers.AGE_FROM), headers.usual(names, headers.AGE_TO)
    # Beside estimates, such a range is more likely the estimator's own.
    return [_only(table, low), _only(table, high)] if low and high and not (estimates or wanted) else []


def subject_column(table: Table, wanted: str | None, used: Collection[str]) -> str | None:
    if wanted:
        return headers.named(list(table.columns), wanted, "--subject-column")
    names = [name for name in table.columns if name not in used]

    def repeats(name: str) -> bool:
        return bool(subjects(table.columns[name]).dropna().duplicated().any())

    ids, people = headers.usual(names, headers.SUBJECT_ID), headers.usual(names, headers.SUBJECT_NAME)
    # Beside a name, an id that never repeats numbers the rows, as in AgeDB.
    if people and not (ids and repeats(ids[0])):
        return people[0]
    return ids[0] if ids else next(filter(repeats, headers.usual(names, headers.MAYBE_SUBJECT)), None)


def subjects(column: pd.Series) -> pd.Series:
    codes, cells = distinct(column, clean)
    known = [None if is_unknown(cell) else printable(cell) for cell in cells]
    return pd.Series(np.array(known, dtype=object)[codes], column.index, dtype=object)


def _only(table: Table, likeliest: list[str]) -> str:
    first, *others = likeliest
    for other in others:
        if headers.key(other) == headers.key(first) and not table.columns[first].equals(table.columns[other]):
            raise AuditError(f"Two different columns are named {quoted(first)}.", "Rename or remove one.")
    return first
