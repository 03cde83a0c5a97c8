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
from ageaudit.engine.ingest import headers, people
from ageaudit.engine.ingest.ages import PER_YEAR, parse_age
from ageaudit.engine.ingest.cells import (
    BLANKS,
    FLAGS,
    UNKNOWNS,
    Floats,
    clean,
    could_be_thousands,
    decimal_mark,
    distinct,
    holds_numbers,
    is_error,
    number,
    word,
    words_note,
)
from ageaudit.engine.ingest.paths import mostly_photos
from ageaudit.engine.ingest.subjects import SUBJECT_HEADERS
from ageaudit.engine.text import printable

MAX_LEVELS = 1_000

_DATE = re.compile(r"\d{1,4}([-/.:])(?:\d\d?|[A-Za-z]{3})\1\d{1,4}(?:[ T].*)?")
_CODE = re.compile(r"0\d+")
_UNIT = re.compile(r"(?<=\d) ?(?:%|°|deg|[mc]?m|kg|lbs?|in|px|[km]b|m?s|lu?x)$")
_FREE_TEXT_WORDS = headers.word_list(
    "note notes comment comments remark remarks description details caption text reason address postcode"
)
_LIFE_STAGES = frozenset(
    headers.word_list(
        "baby infant toddler child kid teen teenager adolescent youth minor adult senior elderly"
    )
)
_AGES = "ages or estimates"
_NAMES = "people's names"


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
            values = _category(column) if name in context.categories else _attribute(column, context, notes)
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


def _category(column: pd.Series) -> pd.Series:
    """A column that the user asked for. Even so, it must not name anyone."""
    values = _levels(column, *distinct(column, clean))
    levels = [
        level for level in values.cat.categories if word(level) not in UNKNOWNS and word(level) not in FLAGS
    ]
    if people.holds_names(str(column.name), levels):
        raise _LeftOut(_NAMES)
    return values


def _attribute(column: pd.Series, context: Context, notes: list[str]) -> pd.Series:
    name = str(column.name)
    if headers.is_about_age(name):
        raise _LeftOut(_AGES)
    if headers.is_identifier(name):
        raise _LeftOut("identifiers")
    if column.dtype.kind in "iuf":
        values = column.astype(float)
        if np.isinf(values).any():
            values = values.mask(np.isinf(values))
    else:
        values = _from_text(column, context, notes)
    if values.isna().all():
        raise _LeftOut("empty")
    if values.dtype == float and _is_estimate(name, np.asarray(values, dtype=np.float64), context):
        raise _LeftOut(_AGES)
    if (
        values.dtype != "boolean"
        and people.classify(name) in SUBJECT_HEADERS
        and not values.dropna().isin([0, 1]).all()
    ):
        raise _LeftOut("identifiers")
    if values.dtype == "category":
        _leave_out_text(name, values, context)
    return values


def _from_text(column: pd.Series, context: Context, notes: list[str]) -> pd.Series:
    codes, cells = distinct(column, clean)
    keys = list(map(_level_key, cells))
    known = np.array([key not in UNKNOWNS for key in keys], dtype=bool)
    given = [cell for cell, is_known in zip(cells, known, strict=True) if is_known]
    if given and all(key in FLAGS or key in BLANKS or is_error(key.upper()) for key in keys):
        return pd.Series(pd.array([FLAGS.get(key) for key in keys], dtype="boolean")[codes], column.index)
    if given and all(map(_DATE.fullmatch, given)):
        raise _LeftOut("dates")

    decimal = decimal_mark(given[:1000]) or context.decimal
    units = {end[0].strip() for cell in given if not cell[-1].isdigit() and (end := _UNIT.search(cell))}
    unit = units.pop() if len(units) == 1 else ""
    values = np.array([number(cell.removesuffix(unit), decimal) for cell in cells], dtype=float)
    numbers, words = (
        _row_counts(codes, cells, known & (np.isnan(values) == is_word)) for is_word in (False, True)
    )
    if holds_numbers(numbers, words) and not any(map(_CODE.fullmatch, numbers)):
        if decimal is None and any("," in cell and could_be_thousands(cell) for cell in numbers):
            raise _LeftOut("unclear, since a comma as in 1,234 could mark decimals or thousands")
        notes += words_note(str(column.name), words)
        return pd.Series(values[codes], column.index)

    if len(set(keys)) > min(MAX_LEVELS, max(20, known[codes].sum() / 2)):
        raise _LeftOut("identifiers or free text")
    return _levels(column, codes, cells)


def _leave_out_text(name: str, values: pd.Series, context: Context) -> None:
    """Leave out a column of words that restates the age, or that could tell a reader who someone is."""
    levels = [level for level in values.cat.categories if word(level) not in UNKNOWNS]
    if _restates_age(name, values, levels, context):
        raise _LeftOut(_AGES)
    if mostly_photos(levels):
        raise _LeftOut("identifiers")
    if people.holds_names(name, levels):
        raise _LeftOut(_NAMES)
    if people.may_hold_names(name, levels):
        raise _LeftOut("possibly people's names, unless given to --category")
    if people.classify(name) is not people.Header.THING:
        is_mostly_different = len(levels) > max(5, values.count() / 2)
        has_sentences = any(level.count(" ") >= 4 or "@" in level for level in levels)
        if is_mostly_different or has_sentences:
            raise _LeftOut("identifiers or free text")
    if headers.mentions(name, _FREE_TEXT_WORDS):
        raise _LeftOut("identifiers or free text")


def _restates_age(name: str, values: pd.Series, levels: list[str], context: Context) -> bool:
    """Whether text such as "18 Years, 3 Months", "10-19" or "teen" gives the age again."""
    if len(levels) > 1 and _LIFE_STAGES.issuperset(map(word, levels)):
        return True
    read = [parse_age(level) for level in values.cat.categories]
    if sum(age.outcome == "ok" for age in read) <= len(levels) / 2:
        return False
    # A blank has the code -1, which picks the NaN at the end.
    low = np.array([*(age.age_low for age in read), np.nan])[values.cat.codes]
    high = np.array([*(age.age_high for age in read), np.nan])[values.cat.codes]
    both = ~np.isnan(low + context.ages)
    agrees = (low - 1 < context.ages) & (context.ages < high + 1)
    return bool(both.any() and agrees[both].mean() > 0.8) or _is_estimate(name, (low + high) / 2, context)


def _row_counts(codes: np.ndarray, cells: list[str], wanted: np.ndarray) -> Counter[str]:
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
    uses = _row_counts(codes, cells, np.ones(len(cells), dtype=bool))
    spelling: dict[str, str] = {}
    # Of two spellings that are as common, the shorter has no stray full stop.
    for cell in sorted(uses, key=lambda cell: (-uses[cell], len(cell.encode(errors="replace")), cell)):
        if _level_key(cell) not in BLANKS and not is_error(cell):
            spelling.setdefault(_level_key(cell), printable(cell))
    levels = pd.Index(sorted(set(spelling.values())), dtype="str")
    places = levels.get_indexer(pd.Index([spelling.get(_level_key(cell)) for cell in cells], dtype=object))
    return pd.Series(pd.Categorical.from_codes(places[codes], levels), column.index)


def _is_estimate(name: str, values: Floats, context: Context) -> bool:
    """Whether numbers are some model's ages: by their name, or since they follow the age closely."""
    step = math.ceil(len(values) / 20_000)
    values, ages = values[::step], context.ages[::step]
    if _is_age_in_other_unit(values, ages):
        return True
    known = values[~np.isnan(values)]
    if not len(known) or known.max() <= 1 or np.mean((known < 0) | (known > OLDEST)) > 0.2:
        return False
    if headers.is_estimate(name):
        return True
    both = ~np.isnan(values + ages)
    if not both.any():
        return False
    values, ages = values[both], ages[both]
    distance = np.abs(values - ages).mean()
    # A header that shares a word with an imported one, as `model_b` does with `model_a`.
    if distance <= 15 and any(headers.mentions(name, headers.parts(other)) for other in context.estimates):
        return True
    if len(ages) < 10 or distance > 8 or not values.std() > 0.4 * ages.std() > 0:
        return False
    return bool(np.corrcoef(values, ages)[0, 1] > 0.6)


def _is_age_in_other_unit(values: Floats, ages: Floats) -> bool:
    both = ~np.isnan(values + ages)
    values, ages = values[both], ages[both]
    if len(ages) < 10 or ages.std() < 1:
        return False
    return any(np.mean(np.abs(values / per_year - ages) < 1) > 0.9 for per_year in PER_YEAR.values())
