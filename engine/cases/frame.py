"""The frame that every analysis takes: one row for each photo that a provider was asked about.

The index is the photo's id. Columns:

    subject                      integer code; a photo without a subject has a code of its own
    has_subject                  whether the labels say who is pictured
    age_low, age_high            the true age, equal when it is exact
    age                          the exact age, NaN for a range
    group                        ordered category: the whole year as an int, or a range such as "3-9"
    estimate                     NaN where the provider gave none
    estimate_low, estimate_high  the provider's own range, NaN where it gives none
    error                        estimate minus age, NaN for a range
    absolute                     the distance from the estimate to the age or its range

A provider that gives a score or a decision has no estimates or errors. Instead it has:

    score or decision            the answer, NaN where it gave none; a decision is 1 or 0
    over                         the age that the answer is about

Every column with a dot in its name is an attribute: float64 for numbers and for flags (0 or 1), or
a category of strings.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.answers import has_answer
from ageaudit.engine.stats.arrays import ROUNDING
from ageaudit.engine.text import counted


def age_groups(low: pd.Series, high: pd.Series) -> pd.Series:
    """Group exact ages by whole year, rounded down. A range is a group of its own."""
    exact = low == high
    start = np.floor(low)
    end = np.floor(high).where(~exact, start)
    codes, keys = pd.factorize(start * 1000 + end, sort=True)
    names = [_group_name(*divmod(int(key), 1000)) for key in keys]
    groups = pd.Categorical.from_codes(codes, pd.Index(names, dtype=object), ordered=True)
    return pd.Series(groups, index=low.index)


def _group_name(start: int, end: int) -> int | str:
    if start == end:
        return start
    return f"{start}+" if end == OLDEST else f"{start}-{end}"


def shown_ages(low: pd.Series, high: pd.Series) -> pd.Series:
    """The exact age as a number, or the range as text."""
    ranged = low < high
    if not ranged.any():
        return low
    return low.astype(object).where(~ranged, age_groups(low[ranged], high[ranged]).astype(object))


def with_errors(frame: pd.DataFrame) -> pd.DataFrame:
    """Derive the rest of a cases frame from `subject`, `age_low`, `age_high` and `estimate`."""
    low, high, estimate = frame["age_low"], frame["age_high"], frame["estimate"]
    age = low.where(low == high)
    return frame.assign(
        has_subject=frame.get("has_subject", True),
        age=age,
        group=age_groups(low, high),
        estimate_low=frame.get("estimate_low", np.nan),
        estimate_high=frame.get("estimate_high", np.nan),
        error=estimate - age,
        absolute=np.maximum(np.maximum(low - estimate, estimate - high), 0.0),
    )


def answered(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases that have an estimate, a score or a decision."""
    known = has_answer(cases)
    return cases if known.all() else cases[known]


def counted_subjects(count: int, has_subject: ArrayLike) -> str:
    """Such as `212 people`. Photos without a subject id are never called people: they may show just one."""
    if not np.any(has_subject):
        return counted(count, "photo")
    if np.all(has_subject):
        return counted(count, "person", "people")
    return counted(count, "person or photo without an id", "people or photos without an id")


def attribute_names(cases: pd.DataFrame) -> list[str]:
    return [name for name in cases.columns if "." in name]


def within(cases: pd.DataFrame, years: float) -> pd.Series:
    """Whether each absolute error is at most `years`. False where there is no estimate."""
    return cases["absolute"] <= years + ROUNDING


def photo_list(cases: pd.DataFrame) -> pd.DataFrame:
    """Each case's id as `photo`, and its age as it is shown."""
    ages = shown_ages(cases["age_low"], cases["age_high"])
    return pd.DataFrame({"photo": cases.index, "age": ages.to_numpy()})
