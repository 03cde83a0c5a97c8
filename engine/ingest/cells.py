"""Read single cells as people type them: blanks, numbers and words."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.text import counted, printable

T = TypeVar("T")
Floats = NDArray[np.float64]

# Missing in any column. "None" and "unknown" are not here, since they are levels of a category.
BLANKS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "-", "\u2013", "\u2014"})
# Missing where a number, a date or a subject is expected.
UNKNOWNS = BLANKS | {"none", "unknown", "missing", "nil", "nat", "?", ".", "--"}
FLAGS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}

_ERROR = re.compile(r"#(?:[A-Z/0_]+[!?]|N/A)|Err:\d{3}")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")  # as accounts write it
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
# Digits in groups of three, with any mark between them, and then decimals after another mark: 1.234,5.
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")


def clean(text: str) -> str:
    """A cell without stray spaces, and with its accents composed."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def word(text: str) -> str:
    """The same for every way of typing one word."""
    return unicodedata.normalize("NFKC", clean(text)).casefold()


def is_unknown(text: str) -> bool:
    return word(text) in UNKNOWNS


def is_error(text: str) -> bool:
    """Whether a cell holds a spreadsheet's error, such as `#REF!`."""
    return _ERROR.fullmatch(text) is not None


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    text = printable(clean(text))
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def number(text: str, decimal: str | None = None) -> float:
    """The number in a cell, or NaN.

    In `1,234` and `1.234` the mark could be either kind: `decimal` says which one is the table's
    decimal mark. Without it, the mark is taken as decimal, as it must be in an age.
    """
    if decimal == "," or not _NUMBER.fullmatch(text):
        text = word(text).replace("\u2212", "-").lstrip("'")
        if negative := _NEGATIVE.fullmatch(text):
            text = f"-{negative[1] or negative[2]}"
        unclear = _DECIMAL_OR_THOUSANDS.fullmatch(text)
        grouped = _GROUPED.fullmatch(text)
        if grouped and not (unclear and decimal in (None, unclear[1])):
            text = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text):
            return math.nan
    value = float(text)
    return value if math.isfinite(value) else math.nan


def could_be_thousands(text: str) -> bool:
    return _DECIMAL_OR_THOUSANDS.fullmatch(text.strip()) is not None


def decimal_mark(cells: list[str]) -> str | None:
    """The decimal mark that these cells show beyond doubt, if any."""
    marks = [
        match[1]
        for cell in cells
        if (match := re.fullmatch(r"\s*[+-]?[\d.,]*\d([.,])\d+\s*", cell))
        and cell.count(match[1]) == 1
        and not could_be_thousands(cell)
    ]
    return max(".,", key=marks.count) if marks else None


def holds_numbers(numbers: Counter[str], words: Counter[str]) -> bool:
    """Whether a column with these cells is one of numbers, its words being slips or marks of failure."""
    if len(numbers) > 20 and len(words) <= 3:
        return True
    return bool(numbers) and 9 * words.total() <= numbers.total()


def words_note(column: str, words: Counter[str]) -> list[str]:
    return [
        f"Column {quoted(column)} holds numbers, so text such as {quoted(text)} is read as missing "
        f"({counted(words.total(), 'row')})."
        for text, _ in words.most_common(1)
    ]


def distinct(column: pd.Series, read: Callable[[str], T]) -> tuple[NDArray[np.intp], list[T]]:
    """Read each different cell once. Gives each row's place in the list of results."""
    codes, cells = pd.factorize(column.to_numpy(dtype=object), use_na_sentinel=False)
    return codes, [read(cell if isinstance(cell, str) else cell_text(cell)) for cell in cells]


def as_numbers(column: pd.Series, decimal: str | None) -> Floats:
    """A column's numbers, with NaN for every other cell."""
    if column.dtype.kind == "f":
        return column.to_numpy(dtype=np.float64)
    codes, values = distinct(column, lambda cell: number(cell, decimal))
    return np.array(values, dtype=np.float64)[codes]


def cell_text(value: object) -> str:
    """A typed cell as it would stand in a text file."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)
