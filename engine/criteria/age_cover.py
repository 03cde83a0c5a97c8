"""Whether some photos stand for the ages that a limit is about. A set of ages is a set of whole years."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.filters import parse_ages

LONGEST_HOLE = 4
"""This many years in a row may have no photos, where every single year is not called for."""
HARDEST_YEARS = 5
"""The oldest years of a span of minors, which younger children must not outweigh."""


def years_in(ages: object) -> set[int]:
    """For ages as `--ages` takes them, or for one of a table's age groups."""
    return {year for first, last in parse_ages(str(ages)) for year in range(first, last + 1)}


def years_seen(cases: pd.DataFrame) -> set[int]:
    """A range label stands for every year in it."""
    return set().union(*(years_in(group) for group in cases["group"].unique()))


def years_promised(ages: str, legal_age: int) -> set[int]:
    """The years that a limit's ages claim were tested. An open end, as in `25+`, claims only its start.

    People write `0-17` for all minors, and many labels call every baby 1, so it does not claim age 0.
    """
    *closed, (first, last) = parse_ages(ages)
    if last == OLDEST:
        last = min(max(first + LONGEST_HOLE, legal_age - 1), OLDEST)
    return {year for start, end in (*closed, (first, last)) for year in range(max(start, 1), end + 1)}


def holes(promised: set[int], seen: set[int], *, essential: set[int]) -> set[int]:
    """The promised years with no photos, except for short runs that hold no essential year."""
    return {
        year
        for run in _runs(promised - seen)
        if len(run) > LONGEST_HOLE or essential.intersection(run)
        for year in run
    }


def written(years: Iterable[int]) -> str:
    """As `ages` takes them, such as `13-15,17,25+`."""
    return ",".join(
        str(run[0]) if len(run) == 1 else f"{run[0]}+" if run[-1] == OLDEST else f"{run[0]}-{run[-1]}"
        for run in _runs(years)
    )


def _runs(years: Iterable[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(sorted(years)), key=lambda pair: pair[1] - pair[0]):
        yield [year for _, year in run]


def straddling(cases: pd.DataFrame, ages: str) -> pd.DataFrame:
    """The cases whose range label lies partly inside these ages, and which so enter no figure on them."""
    span = years_in(ages)
    labels = [group for group in cases["group"].unique() if years_in(group) & span and years_in(group) - span]
    return cases[cases["group"].isin(labels)]


def oldest_years(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases in the `HARDEST_YEARS` that end with the oldest of them."""
    first_year = int(cases["age_high"].max()) - HARDEST_YEARS + 1
    return cases[cases["age_high"] >= first_year]
