"""Attributes as numbers: a category becomes a 0/1 column for each level, named `attribute=level`."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import attribute_names
from ageaudit.engine.errors import AuditError, choose_from, unknown
from ageaudit.engine.text import natural, printable

MOST_LEVELS = 24
"""Only a category's commonest levels get a column, so that free text cannot make thousands."""


def is_category(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def column_names(cases: pd.DataFrame) -> list[str]:
    """The names of `expand`'s columns, for callers that take them a few at a time with `column`."""
    attributes = attribute_names(cases)
    names = []
    for attribute in attributes:
        if is_category(cases[attribute]):
            levels = commonest_levels(cases[attribute], MOST_LEVELS)
            # Two levels mirror each other. The later one is kept, which reads well for no and yes.
            named = (f"{attribute}={level}" for level in (levels[1:] if len(levels) == 2 else levels))
            names += [name for name in named if source_of(name, attributes) == attribute]
        else:
            names.append(attribute)
    return names


def commonest_levels(values: pd.Series, most: int) -> list[str]:
    """Up to `most` of the levels that occur, in alphabetical order."""
    counts = values.value_counts(sort=False)
    commonest = sorted((-count, str(level)) for level, count in counts.items() if count)[:most]
    return sorted((level for _, level in commonest), key=natural)


def column(cases: pd.DataFrame, name: str) -> pd.Series:
    """One float column: a number, a flag, or any level of a category as `attribute=level`."""
    attribute = source_of(name, attribute_names(cases))
    values = cases[attribute]
    if not is_category(values):
        if name != attribute:
            raise AuditError(f"{printable(attribute)} is a number and has no levels.", "Name it without `=`.")
        return values
    levels = values.cat.categories
    level = name[len(attribute) + 1 :]
    if level not in levels:
        choices = [f"{attribute}={level}" for level in levels]
        if name == attribute:
            raise AuditError(f"{printable(name)} is a category: name a level.", choose_from(choices))
        raise unknown("level", name, choices)
    codes = values.cat.codes.to_numpy()
    flags = np.where(codes < 0, np.nan, codes == levels.get_loc(level))
    return pd.Series(flags, index=cases.index, name=name, copy=False)


def source_of(name: str, attributes: Collection[str]) -> str:
    """The attribute behind a column's name. Attributes and levels may both hold `=`: the longest wins."""
    for end in range(len(name), 0, -1):
        if name[end : end + 1] in ("", "=") and name[:end] in attributes:
            return name[:end]
    raise unknown("attribute", name, attributes)
