"""Turn a table's other columns into `label.*` attributes, leaving out those that would mislead."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import (
    BLANKS,
    UNKNOWNS,
    Floats,
    clean,
    could_be_thousands,
    decimal_mark,
    distinct,
    holds_numbers,
    number,
    word,
    words_note,
)
from ageaudit.engine.text import printable

MAX_LEVELS = 1_000

_FLAGS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_DATE = re.compile(r"\d{1,4}([-/.:])(?:\d\d?|[A-Za-z]{3})\1\d{1,4}(?:[ T].*)?")
_CODE = re.compile(r"0\d+")
_UNIT = re.compile(r"(?<=\d) ?(?:%|°|deg|[mc]?m|kg|lbs?|in|px|[km]b|m?s|lu?x)$")


class _LeftOut(Exception):
    """A column is no attribute. The argument says what it is instead."""


@dataclass(frozen=True)
class Context:
    """What the rest of the table says about a column."""

    categories: Collection[str]  # the columns that the user marked as such
    estimates: Collection[str]  # the columns that are being imported
    decimal: str | None
    ages: Floats


def read_attributes(columns: Iterable[pd.Series], context: Context) -> tuple[dict[str, pd.Series], list[str]]:
    """The attributes by name, and notes on what was kept and left out."""
    attributes: dict[str, pd.Series] = {}
    left_out: dict[str, list[str]] = {}
    notes: list[str] = []
    for column in columns:
        name = str(column.name)
        try:
            if name in context.categories:
                values = _levels(column, *distinct(column, clean))
            else:
                values = _attribute(column, context, notes)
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


def _attribute(column: pd.Series, context: Context, notes: list[str]) -> pd.Series:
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
        values = _from_text(column, context.decimal, notes)
    if values.isna().all():
        raise _LeftOut("empty")
    if values.dtype == float and _is_estimate(name, np.asarray(values, dtype=np.float64), context):
        raise _LeftOut("ages or estimates")
    return values


def _from_text(column: pd.Series, decimal: str | None, notes: list[str]) -> pd.Series:
    codes, cells = distinct(column, clean)
    keys = list(map(_level_key, cells))
    known = np.array([key not in UNKNOWNS for key in keys], dtype=bool)
    given = [cell for cell, is_known in zip(cells, known, strict=True) if is_known]
    if given and all(key in _FLAGS or key in BLANKS for key in keys):
        return pd.Series(pd.array([_FLAGS.get(key) for key in keys], dtype="boolean")[codes], column.index)

    decimal = decimal_mark(given[:1000]) or decimal
    units = {end[0].strip() for cell in given if not cell[-1].isdigit() and (end := _UNIT.search(cell))}
    unit = units.pop() if len(units) == 1 else ""
    values = np.array([number(cell.removesuffix(unit), decimal) for cell in cells], dtype=float)
    numbers, words = (_uses(codes, cells, known & (np.isnan(values) == is_word)) for is_word in (False, True))
    if holds_numbers(numbers, words) and not any(map(_CODE.fullmatch, numbers)):
        if decimal is None and any("," in cell and could_be_thousands(cell) for cell in numbers):
            raise _LeftOut("unclear, since a comma as in 1,234 could mark decimals or thousands")
        notes += words_note(str(column.name), words)
        return pd.Series(values[codes], column.index)

    if given and all(map(_DATE.fullmatch, given)):
        raise _LeftOut("dates")
    if len(set(keys)) > min(MAX_LEVELS, max(20, known[codes].sum() / 2)):
        raise _LeftOut("identifiers or free text")
    return _levels(column, codes, cells)


def _uses(codes: np.ndarray, cells: list[str], wanted: np.ndarray) -> Counter[str]:
    """How many rows have each of the wanted cells."""
    uses: Counter[str] = Counter()
    for cell, count in compress(zip(cells, np.bincount(codes).tolist(), strict=True), wanted):
        uses[cell] += count
    return uses


def _level_key(cell: str) -> str:
    key = word(cell)
    return key[:-1] if key.endswith(".") and key[:-1].isalpha() else key


def _levels(column: pd.Series, codes: np.ndarray, cells: list[str]) -> pd.Series:
    """One level for all spellings of a word, under its commonest."""
    uses = _uses(codes, cells, np.ones(len(cells), dtype=bool))
    spelling: dict[str, str] = {}
    # Of two spellings that are as common, the shorter has no stray full stop.
    for cell in sorted(uses, key=lambda cell: (-uses[cell], len(cell.encode(errors="replace")), cell)):
        if _level_key(cell) not in BLANKS:
            spelling.setdefault(_level_key(cell), printable(cell))
    levels = pd.Index(sorted(set(spelling.values())), dtype="str")
    places = levels.get_indexer(pd.Index([spelling.get(_level_key(cell)) for cell in cells], dtype=object))
    return pd.Series(pd.Categorical.from_codes(places[codes], levels), column.index)


def _is_estimate(name: str, values: Floats, context: Context) -> bool:
    """Whether numbers are some model's ages: by their name, or since they follow the age closely."""
    step = math.ceil(len(values) / 20_000)
    values, ages = values[::step], context.ages[::step]
    known = values[~np.isnan(values)]
    if not len(known) or known.max() <= 1 or np.mean((known < 0) | (known > OLDEST)) > 0.2:
        return False
    if headers.names_estimate(name):
        return True
    both = ~np.isnan(values + ages)
    if not both.any():
        return False
    values, ages = values[both], ages[both]
    distance = np.abs(values - ages).mean()
    if distance <= 15 and any(headers.are_siblings(name, other) for other in context.estimates):
        return True
    if len(ages) < 10 or distance > 8 or not values.std() > 0.4 * ages.std() > 0:
        return False
    return bool(np.corrcoef(values, ages)[0, 1] > 0.6)
