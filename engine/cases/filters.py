"""Choosing cases: `--ages 1-18` and `--where 'face.blur > 0.5'`. Text is parsed, never evaluated."""

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.cases.columns import is_category
from ageaudit.engine.cases.frame import attribute_names, within
from ageaudit.engine.cells import exact
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.text import double_quoted, finite_number, printable

BUILT_IN = ("age", "estimate", "error", "absolute", "score", "decision")
"""What a condition may name besides the attributes."""
SUBSETS = ("all", "low", "high")

_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATOR = re.compile(r"==|!=|<=|>=|=|<|>")
_QUOTED = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'""")
_PLAIN = re.compile(r"[\w.+-]+")
_SPAN = re.compile(r"\s*([0-9]{1,3})\s*(?:(\+)|[-\u2013]\s*([0-9]{1,3}))?\s*")
_FLAG_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_FORM = "Write ATTRIBUTE OP VALUE, such as 'face.blur > 0.5', with one of = != < <= > >=."


def parse_ages(text: str) -> tuple[tuple[int, int], ...]:
    """Spans of whole years with both ends included, sorted, and joined where they touch."""
    if text.strip().casefold() == "all":
        return ((0, OLDEST),)
    spans: list[tuple[int, int]] = []
    for first, last in sorted(_span(part, text) for part in text.split(",")):
        if spans and first <= spans[-1][1] + 1:
            spans[-1] = (spans[-1][0], max(last, spans[-1][1]))
        else:
            spans.append((first, last))
    return tuple(spans)


def _span(part: str, text: str) -> tuple[int, int]:
    match = _SPAN.fullmatch(part)
    if not match:
        raise AuditError(
            f"Cannot read the ages '{printable(text)}'.", "Give whole years, such as 7, 1-18, 18+ or 1-5,17."
        )
    first = int(match[1])
    last = max(first, OLDEST) if match[2] else int(match[3] or first)
    if last < first:
        raise AuditError(f"The ages {first}-{last} run backwards.", f"Write {last}-{first}.")
    return first, last


def _aged(cases: pd.DataFrame, ages: str) -> NDArray[np.bool_]:
    """1-18 includes 18.9, and a range label must lie wholly inside."""
    keep = np.zeros(len(cases), dtype=bool)
    for first, last in parse_ages(ages):
        keep |= ((cases["age_low"] >= first) & (cases["age_high"] < last + 1)).to_numpy()
    return keep


@dataclass(frozen=True)
class Condition:
    """One test of a case. A `value` of None stands for missing; no other test passes a missing value."""

    attribute: str
    op: str
    value: float | str | None

    def __str__(self) -> str:
        name = self.attribute if _PLAIN.fullmatch(self.attribute) else double_quoted(self.attribute)
        value = _text(self.value)
        if isinstance(self.value, str) and not (_PLAIN.fullmatch(value) and _value(value) == self.value):
            value = double_quoted(value)
        return f"{name} {self.op} {value}"


def parse_condition(text: str, names: Sequence[str]) -> Condition:
    """Read `ATTRIBUTE OP VALUE`, where the attribute is one of `names` or of `BUILT_IN`."""
    attribute, found = _attribute(text.strip(), [*names, *BUILT_IN])
    op = "=" if found[0] == "==" else found[0]
    rest = found.string[found.end() :].strip()
    if not rest:
        raise AuditError(f"The condition '{printable(text)}' has no value.", _FORM)
    value = _value(rest)
    if value is None and op not in ("=", "!="):
        raise AuditError(f"Nothing is {op} missing.", "Write '= missing' or '!= missing'.")
    return Condition(attribute, op, value)


def _attribute(text: str, names: list[str]) -> tuple[str, re.Match[str]]:
    """The attribute and the operator after it. Names may hold operators, so each one is tried."""
    tried = [(_unquote(text[: found.start()].strip()), found) for found in _OPERATOR.finditer(text)]
    if not tried:
        raise AuditError(f"The condition '{printable(text)}' has no operator.", _FORM)
    for written, found in reversed(tried):
        if (name := _among(written, names)) is not None:
            return name, found
    raise unknown("attribute", tried[0][0], names)


def _among(written: str, choices: list[str]) -> str | None:
    """The choice that was meant: spelled exactly so, or the only one that differs by case alone."""
    if written in choices:
        return written
    alike = {choice for choice in choices if choice.casefold() == written.casefold()}
    return alike.pop() if len(alike) == 1 else None


def _value(text: str) -> float | str | None:
    if text.casefold() == "missing":
        return None
    number = finite_number(text)
    # "007" stays text, since it may be a level. A column of numbers still reads it as 7.
    return number if number is not None and _text(number) == text else _unquote(text)


def _text(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return value if isinstance(value, str) else exact(value)


def _unquote(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0]) if _QUOTED.fullmatch(text) else text


def select(
    cases: pd.DataFrame, conditions: Iterable[Condition] = (), *, ages: str | None = None
) -> pd.DataFrame:
    """The cases of these ages that meet every condition."""
    keep = np.ones(len(cases), dtype=bool) if ages is None else _aged(cases, ages)
    for condition in conditions:
        keep &= meets(cases, condition).to_numpy()
    return cases if keep.all() else cases[keep]


def meets(cases: pd.DataFrame, condition: Condition) -> pd.Series:
    """Whether each case meets the condition. A range label must meet it at every age in the range."""
    names = [*attribute_names(cases), *BUILT_IN]
    if condition.attribute not in names:
        raise unknown("attribute", condition.attribute, names)
    # Only a provider that gives a score or a decision has that column.
    values = cases.get(condition.attribute, pd.Series(np.nan, cases.index))
    if condition.value is None:
        return values.isna() if condition.op == "=" else values.notna()
    test = _OPERATORS[condition.op]
    met: pd.Series
    if is_category(values):
        met = test(values, _level(condition, list(values.cat.categories))) & values.notna()
    elif condition.attribute == "age":
        age, low, high = _number(condition), cases["age_low"], cases["age_high"]
        met = (age < low) | (age > high) if condition.op == "!=" else test(low, age) & test(high, age)
    else:
        met = test(values, _number(condition)) & values.notna()
    return met


def _level(condition: Condition, levels: list[str]) -> str:
    name = printable(condition.attribute)
    if condition.op not in ("=", "!="):
        raise AuditError(f"{name} is a category, and its levels have no order.", "Use = or !=.")
    level = _among(_text(condition.value), levels)
    if level is None:
        raise unknown(f"{name} level", _text(condition.value), levels)
    return level


def _number(condition: Condition) -> float:
    text = _text(condition.value)
    number = _FLAG_WORDS.get(text.casefold(), finite_number(text))
    if number is None:
        raise AuditError(
            f"{printable(condition.attribute)} holds numbers, and '{printable(text)}' is not one.",
            "Give a number such as 0.5, yes or no for a flag, or missing. Give each condition on its own.",
        )
    return number


def in_subset(cases: pd.DataFrame, errors: str, split: float) -> NDArray[np.bool_]:
    """Which cases have an estimate and belong to the subset. An error of exactly `split` is `low`."""
    if errors not in SUBSETS:
        raise unknown("subset of errors", errors, SUBSETS)
    if not split >= 0:
        raise AuditError(f"Errors cannot be split at {split:g} years.", "Give 0 or more.")
    known = cases["absolute"].notna()
    return (known if errors == "all" else known & (within(cases, split) == (errors == "low"))).to_numpy()
