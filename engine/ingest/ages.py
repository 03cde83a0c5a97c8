"""Read ages and age ranges."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import cell_text, distinct, is_unknown, number, quoted, word

# How many of each unit make a year: years, months, weeks and days.
PER_YEAR = {"y": 1.0, "m": 12.0, "w": 365.25 / 7, "d": 365.25}

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_UNIT = r"(y(?:ears?|rs?|\.?o\.?|/o)?|m(?:onths?|ths?|os?)|w(?:eeks?|ks?)|days?)"
_WITH_UNIT = re.compile(rf"(.*?) ?{_UNIT}\.?(?: old)?")
_YEARS_AND_MONTHS = re.compile(r"(\d+) ?y(?:ears?|rs?)?,? ?(?:and )?(\d+) ?m(?:onths?|ths?|os?)?")
# 3-9 with any dash, 3 to 9, or (3, 9).
_RANGE = re.compile(rf"{_NUMBER} ?(?:[-\u2010-\u2015\u2212]|to|\.\.) ?{_NUMBER}|[(\[](\d+), ?(\d+)[)\]]")
_OVER = re.compile(
    rf"(?:more than|over|above|>=?|\u2265) ?{_NUMBER}|{_NUMBER} ?(?:\+|(?:and|or) (?:over|older|above))"
)
_UNDER = re.compile(r"(?:less than|under|below|<) ?([1-9]\d*)")
_UP_TO = re.compile(rf"(?:up to|<=|\u2264) ?{_NUMBER}|{_NUMBER} (?:and|or) (?:under|younger|below)")
_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
# What a spreadsheet makes of a range: 9-Mar, Oct-19, 2024-03-09 or 09/03/2024.
_DATE = re.compile(
    rf"\d+\.?[-/ ]{_MONTH}(?:[-/ ]\d+)?|{_MONTH}[-/ ]\d+"
    r"|(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./](?:\d\d){1,2})(?:[ t]0?0:00.*)?"
)


class Age(NamedTuple):
    age_low: float
    age_high: float
    outcome: str
    reason: str | None


def no_age(outcome: str, reason: str) -> Age:
    return Age(math.nan, math.nan, outcome, reason)


def parse_age(text: str, unit: str = "y") -> Age:
    """One label as an age in years. `unit` is that of a bare number: a key of PER_YEAR."""
    if is_unknown(text):
        return no_age("unlabelled", "no age is given")
    low, high = _bounds(word(text).lstrip("'"), unit)
    if math.isnan(low):
        return no_age("bad_label", f"{quoted(text)} is not an age")
    if low < 0:
        return no_age("bad_label", f"the age {quoted(text)} is negative")
    if max(low, high) > OLDEST:
        return no_age("bad_label", f"the age {quoted(text)} is over {OLDEST}")
    if low > high:
        return no_age("bad_label", f"the range {quoted(text)} is reversed")
    return Age(abs(low), abs(high), "ok", None)  # abs, because "-0" is 0


def _bounds(text: str, unit: str) -> tuple[float, float]:
    """The lowest and highest age that the text allows, in years; NaN if it is no age."""
    if match := _YEARS_AND_MONTHS.fullmatch(text):
        age = number(match[1]) + number(match[2]) / 12
        return age, age
    if match := _WITH_UNIT.fullmatch(text):
        text, unit = match[1], match[2][0]

    def years(match: re.Match[str]) -> list[float]:
        return [number(group) / PER_YEAR[unit] for group in match.groups() if group]

    if match := _RANGE.fullmatch(text):
        low, high = years(match)
        return low, high
    if match := _OVER.fullmatch(text):
        return years(match)[0], OLDEST
    if match := _UP_TO.fullmatch(text):
        return 0, years(match)[0]
    if match := _UNDER.fullmatch(text):
        # Ages count completed units, so "under 18" ends at 17, as "10-17" does.
        return 0, (number(match[1]) - 1) / PER_YEAR[unit]
    age = number(text) / PER_YEAR[unit]
    return age, age


def estimate_of_range(low: float, high: float) -> float:
    """The one age that stands for a provider's range: its middle, or the start of a band such as "70+".

    Such a band has no middle, and leaving it out would hide the children who were put there.
    """
    return low if low > 0 and high == OLDEST else (low + high) / 2


def is_open_ended(text: str) -> bool:
    """Whether a range gives only one of its ends, as "70+" and "under 18" do."""
    text = word(text)
    if match := _WITH_UNIT.fullmatch(text):
        text = match[1]
    return any(form.fullmatch(text) for form in (_OVER, _UP_TO, _UNDER))


def refuse_dates(column: pd.Series, unread: Iterable[str]) -> None:
    """Stop if one of a column's unreadable cells is a date.

    Leaving such rows out would drop just the children, whose ranges are the ones that look like dates.
    """
    for text in unread:
        if _DATE.fullmatch(word(text)):
            raise AuditError(
                f"The age in row {column.index[column == text][0]} is {quoted(text)}: "
                "a spreadsheet has turned a range, such as 3-9, into a date.",
                "Use the original file, or format the column as text and type those ages again.",
            )


def read_ranges(low: pd.Series, high: pd.Series) -> pd.DataFrame:
    """Ranges whose ends have a column each. A blank upper end is open."""
    ends = zip(map(cell_text, low), map(cell_text, high), strict=True)
    ranges = [
        "" if is_unknown(start) else f"{start}+" if is_unknown(end) else f"{start} to {end}"
        for start, end in ends
    ]
    return read_ages(pd.Series(ranges, low.index, dtype=object))


def read_ages(column: pd.Series, unit: str = "y") -> pd.DataFrame:
    """A column of labels as the columns of `Age`."""
    codes, ages = distinct(column, lambda text: (text, parse_age(text, unit)))
    refuse_dates(column, (text for text, age in ages if age.outcome == "bad_label"))
    frame = pd.DataFrame([age for _, age in ages], columns=Age._fields)
    types = {"age_low": float, "age_high": float, "outcome": object, "reason": object}
    return frame.astype(types).take(codes).set_axis(column.index)
