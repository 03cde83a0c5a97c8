"""Find and read a table's true ages, and check them against its dates and its paths."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.ages import read_ages, read_ranges
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.ingest.dates import ages_from_dates
from ageaudit.engine.ingest.layouts import ages_in_paths
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.text import counted

# When another source contradicts more than this share of the ages, the column is wrong and not just mistyped.
_MOST_SLIPS = 0.2
_PATH_SAMPLE = 2_000


def age_columns(table: Table, wanted: str | None, estimates: Collection[str]) -> list[str]:
    """The column of ages, or those of birth and photo dates, or those of a range's ends, or none."""
    if wanted:
        name = headers.named(list(table.columns), wanted, "--age-column")
        if name in estimates:
            raise AuditError(
                f"Column {quoted(name)} cannot be both the true age and an estimate.",
                "Give --age-column another column, or a table of the true ages with --labels.",
            )
        return _date_columns(table) if headers.key(name) in headers.BORN else [name]
    names = [name for name in table.columns if name not in estimates]
    usual, longer = headers.usual(names, headers.AGE), list(filter(headers.is_true_age, names))
    if ages := usual or longer:
        return [table.first_of(ages)]
    if dates := _date_columns(table):
        return dates
    low, high = headers.usual(names, headers.AGE_FROM), headers.usual(names, headers.AGE_TO)
    # Beside estimates, such a range is more likely the estimator's own.
    return [table.first_of(low), table.first_of(high)] if low and high and not estimates else []


def _date_columns(table: Table) -> list[str]:
    born, taken = headers.usual(table.columns, headers.BORN), headers.usual(table.columns, headers.TAKEN)
    return [table.first_of(born), table.first_of(taken)] if born and taken else []


def read_true_ages(
    table: Table, names: list[str], files: Sequence[str], options: LabelOptions
) -> tuple[pd.DataFrame, list[str]]:
    """The ages in the columns that `age_columns` chose, as the fields of `ages.Age`; and notes."""
    columns = [table.columns[name] for name in names]
    if not columns:
        return read_ages(pd.Series("", table.index)), []
    if headers.key(names[0]) in headers.BORN:
        return ages_from_dates(columns[0], columns[1], options.date_order), []
    if len(columns) == 2:
        return read_ranges(columns[0], columns[1]), []
    name = names[0]
    ages = read_ages(columns[0], headers.stated_unit(name) or "y")
    if options.age_column:
        return ages, []
    if headers.key(name) in headers.AGE_GROUP and not (ages["age_low"] < ages["age_high"]).any():
        raise AuditError(
            f"Column {quoted(name)} holds no range such as 3-9, so its values may be codes for groups.",
            "Write the ranges out or, if these are ages in years, name the column with --age-column.",
        )
    notes = _check_against_paths(ages, name, files)
    return _checked_against_dates(ages, name, table, options.date_order), notes


def _contradicted(ages: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """For each row that has both ages, whether they differ by more than rounding to whole years explains."""
    gap = np.maximum(ages["age_low"] - other["age_high"], other["age_low"] - ages["age_high"])
    return pd.Series(gap).dropna() >= 1


def _checked_against_dates(ages: pd.DataFrame, name: str, table: Table, order: str | None) -> pd.DataFrame:
    """The ages, with the odd row that its dates contradict marked as a conflict."""
    if not (dates := _date_columns(table)):
        return ages
    born, taken = (table.columns[date] for date in dates)
    readings = []
    try:
        readings.append(ages_from_dates(born, taken, order))
    except AuditError:
        # The order may be unclear, and then either will do. Dates that cannot be read contradict nothing.
        with suppress(AuditError):
            readings += [ages_from_dates(born, taken, either) for either in ("dmy", "mdy")]
    wrong = min((_contradicted(ages, reading) for reading in readings), key=pd.Series.sum, default=None)
    if wrong is None or not wrong.any():
        return ages
    rows = wrong.index[wrong]
    if wrong.mean() > _MOST_SLIPS:
        raise AuditError(
            f"Column {quoted(name)} disagrees with the dates in {quoted(dates[0])} and {quoted(dates[1])} "
            f"in {len(rows):,} of {counted(len(wrong), 'row')}, from row {rows[0]}.",
            f"To work out the ages from the dates, give --age-column {quoted(dates[0])}. "
            f"If the column is the age in the photo, give --age-column {quoted(name)}.",
        )
    ages.loc[rows, ["age_low", "age_high"]] = np.nan
    ages.loc[rows, ["outcome", "reason"]] = ["conflict", "the dates of birth and photo give another age"]
    return ages


def _check_against_paths(ages: pd.DataFrame, name: str, files: Sequence[str]) -> list[str]:
    """Stop if the paths give other ages. A few differences are the table's corrections, and get a note."""
    step = len(files) // _PATH_SAMPLE + 1
    sample = ages.iloc[::step].reset_index(drop=True)
    for layout, in_paths in ages_in_paths(files[::step]).items():
        wrong = _contradicted(sample, in_paths)
        if not wrong.any():
            continue
        disagreement = (
            f"The paths fit the {layout} layout, and disagree with column {quoted(name)} in "
            f"{wrong.sum():,} of {counted(len(wrong), 'row')} compared, "
            f"such as {quoted(files[wrong.index[wrong][0] * step])}."
        )
        if wrong.sum() > 2 and wrong.mean() > _MOST_SLIPS:
            raise AuditError(
                disagreement,
                f"To take the ages from the paths, give --layout {layout} and no --labels. "
                f"If the column is right, give --age-column {quoted(name)}.",
            )
        return [f"{disagreement} The table's ages are used."]
    return []
