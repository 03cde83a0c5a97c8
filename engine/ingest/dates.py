"""Ages from a date of birth and the date of the photo."""

import re
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import Floats, distinct, is_unknown, quoted, word

Days = NDArray[np.datetime64]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r",?[ t]\d\d?:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_IN_WORDS = [
    re.compile(rf"(?:[a-z]+,? )?{first}[-/., ]+{second}[-/., ]+(?P<year>\d{{4}})")
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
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
    codes, cells = distinct(column, lambda cell: _TIME.sub("", word(cell)))
    name = quoted(str(column.name))
    for fault, form in _UNDATED.items():
        if cell := next(filter(form.fullmatch, cells), None):
            raise AuditError(
                f"The date {quoted(cell)} in column {name} {fault}.",
                "Format the column as dates with the whole year, best as 2009-03-25, and save it again.",
            )
    order = order or _shown_order(cells, name)
    dates = [_parse_date(cell, order) for cell in cells]
    problems = [
        None if day or is_unknown(cell) else f"{quoted(cell)} is not a date"
        for cell, day in zip(cells, dates, strict=True)
    ]
    return np.array(dates, dtype="datetime64[D]")[codes], np.array(problems, dtype=object)[codes]


def _shown_order(cells: list[str], name: str) -> str:
    """The one order in which a column can be read."""
    readings = [(cell, _parse_date(cell, "dmy"), _parse_date(cell, "mdy")) for cell in cells]
    day_first = any(dmy and not mdy for _, dmy, mdy in readings)
    month_first = any(mdy and not dmy for _, dmy, mdy in readings)
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    if doubtful := next((cell for cell, dmy, mdy in readings if dmy != mdy), None):
        raise AuditError(
            f"Are the dates in column {name}, such as {quoted(doubtful)}, day-first or month-first?",
            "Say which with --date-order dmy or --date-order mdy.",
        )
    return "dmy"


def _parse_date(text: str, order: str) -> date | None:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif match := _YEAR_LAST.fullmatch(text):
        day, month, year = map(int, match.groups())
        if order == "mdy":
            day, month = month, day
    elif match := _IN_WORDS[0].fullmatch(text) or _IN_WORDS[1].fullmatch(text):
        year, month, day = int(match["year"]), _MONTHS.index(match["month"]) + 1, int(match["day"])
    else:
        return None
    try:
        return date(year, month, day)
    except ValueError:
        return None
