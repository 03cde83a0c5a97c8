"""Turn a table's other columns into `label.*` attributes, leaving out those that would mislead."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import (
    BLANKS,
    UNKNOWNS,
    Floats,
    clean,
    could_be_thousands,
    decimal_mark,
    distinct,
    number,
    quoted,
)
from ageaudit.engine.text import counted, printable

MAX_LEVELS = 1_000

_FLAGS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_DATE = re.compile(r"\d{1,4}([-/.:])(?:\d\d?|[A-Za-z]{3})\1\d{1,4}(?:[ T].*)?")
_CODE = re.compile(r"0\d+")


class _LeftOut(Exception):
    """A column is no attribute. The argument says what it is instead."""


def read_attributes(
    columns: Iterable[pd.Series], *, categories: Collection[str], decimal: str | None, ages: Floats
) -> tuple[dict[str, pd.Series], list[str]]:
    """The attributes by name, and notes. `ages` serves to recognise columns that restate the age."""
    attributes: dict[str, pd.Series] = {}
    left_out: dict[str, list[str]] = {}
    notes: list[str] = []
    for column in columns:
        name = str(column.name)
        try:
            if name in categories:
                values = _levels(column, *distinct(column, clean))
            else:
                values = _attribute(column, decimal, ages, notes)
        except _LeftOut as why:
            left_out.setdefault(str(why), []).append(name)
            continue
        label = "label." + "_".join(headers.words(name))
        while label in attributes:
            label += "_2"
        attributes[label] = values
    if attributes:
        notes.insert(0, f"Attributes: {headers.listed(list(attributes))}.")
    notes += [f"Left out as {why}: {headers.listed(names)}." for why, names in left_out.items()]
    return attributes, notes


def _attribute(column: pd.Series, decimal: str | None, ages: Floats, notes: list[str]) -> pd.Series:
    name = str(column.name)
    if headers.names_age(name):
        raise _LeftOut("ages or estimates")
    if headers.names_identifier(name):
        raise _LeftOut("identifiers")
    if column.dtype.kind in "iuf":
        values = column.astype(float)
        if np.isinf(values).any():
            values = values.mask(np.isinf(values))
    else:
        values = _from_text(column, decimal, notes)
    if values.isna().all():
        raise _LeftOut("empty")
    if values.dtype == float and (
        (headers.names_estimate(name) and values.max() > 1) or _follows_age(values.to_numpy(), ages)
    ):
        raise _LeftOut("ages or estimates")
    return values


def _from_text(column: pd.Series, decimal: str | None, notes: list[str]) -> pd.Series:
    codes, cells = distinct(column, clean)
    keys = [cell.casefold() for cell in cells]
    known = np.array([key not in UNKNOWNS for key in keys], dtype=bool)
    given = [cell for cell, is_known in zip(cells, known, strict=True) if is_known]
    if given and all(key in _FLAGS or key in BLANKS for key in keys):
        return pd.Series(pd.array([_FLAGS.get(key) for key in keys], dtype="boolean")[codes], column.index)

    decimal = decimal_mark(given[:1000]) or decimal
    numbers = np.array([number(cell.removesuffix("%"), decimal) for cell in cells], dtype=float)
    rows = np.bincount(codes, minlength=len(cells))
    words = known & np.isnan(numbers)
    if given and rows[words].sum() <= 0.1 * rows[known].sum() and not any(map(_CODE.fullmatch, given)):
        if decimal is None and any("," in cell and could_be_thousands(cell) for cell in given):
            raise _LeftOut("unclear, since a comma as in 1,234 could mark decimals or thousands")
        if words.any():
            notes.append(
                f"Column {quoted(str(column.name))} holds numbers, so text such as "
                f"{quoted(cells[np.argmax(words)])} is read as missing ({counted(rows[words].sum(), 'row')})."
            )
        return pd.Series(numbers[codes], column.index)

    if given and all(map(_DATE.fullmatch, given)):
        raise _LeftOut("dates")
    if len(set(keys)) > min(MAX_LEVELS, max(20, rows[known].sum() / 2)):
        raise _LeftOut("identifiers or free text")
    return _levels(column, codes, cells)


def _levels(column: pd.Series, codes: np.ndarray, cells: list[str]) -> pd.Series:
    """One level for all spellings of a word, under its commonest."""
    uses: Counter[str] = Counter()
    for cell, count in zip(cells, np.bincount(codes, minlength=len(cells)), strict=True):
        uses[cell] += count
    spelling: dict[str, str] = {}
    for cell, _ in uses.most_common():
        if cell.casefold() not in BLANKS:
            spelling.setdefault(cell.casefold(), printable(cell))
    levels = pd.Index(sorted(set(spelling.values())), dtype="str")
    places = levels.get_indexer(pd.Index([spelling.get(cell.casefold()) for cell in cells], dtype=object))
    return pd.Series(pd.Categorical.from_codes(places[codes], levels), column.index)


def _follows_age(values: Floats, ages: Floats) -> bool:
    """Whether numbers rise with the age and stay near it, as another model's estimates do."""
    step = math.ceil(len(ages) / 20_000)
    values, ages = values[::step], ages[::step]
    both = ~np.isnan(values + ages)
    values, ages = values[both], ages[both]
    if len(ages) < 10 or np.abs(values - ages).mean() > 8 or not values.std() > 0.4 * ages.std() > 0:
        return False
    return bool(np.corrcoef(values, ages)[0, 1] > 0.6)
