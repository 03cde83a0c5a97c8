"""Ages from a date of birth and the date of the photo."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import Floats, distinct, is_unknown, quoted, word

Days = NDArray[np.datetime64]

_TIME = re.compile(r",?[ t]\d\d?:\d\d.*")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)")
_FIELD = re.compile(r"\d+|[^\W\d]+")
# The formats are listed because a parser that guesses would fill in a missing day, or swap day and month.
_YEAR_FIRST = "%Y %m %d"
_PLAIN_FORMATS = (_YEAR_FIRST, "%d %b %Y", "%b %d %Y")
_BY_ORDER = {"dmy": "%d %m %Y", "mdy": "%m %d %Y"}
_UNDATED = {
    "has a year of two digits": re.compile(r"\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d\d"),
    "is a spreadsheet's day number": re.compile(r"[1-7]\d{4}(?:[.,]\d+)?"),
}


def ages_from_dates(born: pd.Series, taken: pd.Series, order: str | None) -> pd.DataFrame:
    """The columns of `ages.Age`, from two columns of dates."""
    start, start_problem = _read_dates(born, order)
    end, end_problem = _read_dates(taken, order)
    dated = ~(np.isnat(start) | np.isnat(end))
    age = np.full(len(born), np.nan)
    age[dated] = _years_between(start[dated], end[dated])
    reason = np.where(pd.notna(start_problem), start_problem, end_problem)
    reason[age < 0] = "the photo is dated before the birth"
    reason[age > OLDEST] = f"the dates give an age over {OLDEST}"
    bad = pd.notna(reason)
    age[bad] = np.nan
    reason[~dated & ~bad] = "a date is not given"
    outcome = np.select([bad, dated], ["bad_label", "ok"], "unlabelled")
    words = pd.DataFrame({"outcome": outcome, "reason": reason}, index=born.index, dtype=object)
    return words.assign(age_low=age, age_high=age)


def _years_between(born: Days, taken: Days) -> Floats:
    """Whole birthdays plus the part of a year since the last, so the 18th birthday is exactly 18."""
    month = born.astype("datetime64[M]")

    def birthday(years: NDArray[np.int64]) -> Days:
        days: Days = (month + 12 * years).astype("datetime64[D]") + (born - month)
        return days

    years = (taken.astype("datetime64[Y]") - born.astype("datetime64[Y]")).astype(np.int64)
    years -= birthday(years) > taken
    last = birthday(years)
    return np.asarray(years + (taken - last) / (birthday(years + 1) - last), dtype=float)


def _read_dates(column: pd.Series, order: str | None) -> tuple[Days, NDArray[np.object_]]:
    """Each row's date, and its problem if it has one."""
    row_codes, dates_as_written = distinct(column, lambda cell: _TIME.sub("", word(cell)))
    # Without their times, far fewer cells differ.
    date_codes, cells = pd.factorize(np.array(dates_as_written, dtype=object))
    name = quoted(str(column.name))
    for fault, form in _UNDATED.items():
        if cell := next(filter(form.fullmatch, cells), None):
            raise AuditError(
                f"The date {quoted(cell)} in column {name} {fault}.",
                "Format the column as dates with the whole year, best as 2009-03-25, and save it again.",
            )
    spaced = pd.Series([_spaced(cell) for cell in cells], dtype=object)
    readings = pd.DataFrame({form: _parse(spaced, form) for form in (*_PLAIN_FORMATS, *_BY_ORDER.values())})
    readings = readings.set_axis(pd.Index(cells, dtype=object))
    _refuse_half_converted(readings, name)
    dates = readings[_BY_ORDER[order or _shown_order(readings, name)]]
    for plain in _PLAIN_FORMATS:
        dates = dates.fillna(readings[plain])
    problems = [
        f"{quoted(cell)} is not a date" if is_unread and not is_unknown(cell) else None
        for cell, is_unread in zip(cells, dates.isna(), strict=True)
    ]
    codes = date_codes[row_codes]
    return dates.to_numpy().astype("datetime64[D]")[codes], np.array(problems, dtype=object)[codes]


def _spaced(cell: str) -> str:
    """A date's three fields with spaces between, and the month's name cut to three letters; or nothing."""
    fields = _FIELD.findall(_WEEKDAY_OR_ORDINAL.sub("", cell))
    if len(cell) == 8 and cell.isdigit():
        fields = [cell[:4], cell[4:6], cell[6:]]
    return " ".join(field if field.isdigit() else field[:3] for field in fields) if len(fields) == 3 else ""


def _parse(spaced: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(spaced, format=form, errors="coerce").astype("datetime64[s]")


def _refuse_half_converted(readings: pd.DataFrame, name: str) -> None:
    """Stop if a spreadsheet has swapped the day and month of some dates.

    One that expects the month first turns 01/12/2002 into 12 January, and leaves 25/03/2003 as text. So every
    converted date has a day up to 12, and no text can be read in both orders.
    """
    converted = readings[_YEAR_FIRST].dropna().dt
    orders_that_fit = readings[list(_BY_ORDER.values())].notna().sum(axis=1)
    left_as_text = orders_that_fit.index[orders_that_fit == 1]
    could_be_swapped = (converted.day <= 12).all() and (converted.day != converted.month).any()
    if could_be_swapped and len(left_as_text) and not (orders_that_fit == 2).any():
        raise AuditError(
            f"A spreadsheet seems to have swapped day and month in column {name}: it turned some cells "
            f"into dates, such as {quoted(converted.day.index[0])}, and left others as text, "
            f"such as {quoted(left_as_text[0])}.",
            "Use the original file, or check those dates and write them all as 2009-03-25.",
        )


def _shown_order(readings: pd.DataFrame, name: str) -> str:
    """The one order in which a column can be read."""
    dmy, mdy = readings[_BY_ORDER["dmy"]], readings[_BY_ORDER["mdy"]]
    day_first = (dmy.notna() & mdy.isna()).any()
    month_first = (mdy.notna() & dmy.isna()).any()
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    doubtful = readings.index[(dmy != mdy) & (dmy.notna() | mdy.notna())]
    if len(doubtful):
        raise AuditError(
            f"Are the dates in column {name}, such as {quoted(doubtful[0])}, day-first or month-first?",
            "Say which with --date-order dmy or --date-order mdy.",
        )
    return "dmy"
