"""How one value reads to a person. Each function makes a column from the keys that it shows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ageaudit.engine.text import printable

Row = Mapping[str, Any]
Format = Callable[[Any], str]

TOO_FEW_PEOPLE = "too few people"
WIDEST_SHARE = 2 / 3
"""A share's interval that is wider than this, such as 0% to 84%, tells a reader nothing."""


@dataclass(frozen=True)
class Column:
    key: str
    """The frame's column that it sorts by, and without which it is left out."""
    heading: str
    show: Callable[[Row], str]
    numeric: bool = True
    glued: bool = False
    """It means nothing apart from the column before it."""


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_vague_share(low: float | None, high: float | None) -> bool:
    """Whether to say `too few people` in place of this interval, in a cell or in a sentence."""
    return low is not None and high is not None and high - low > WIDEST_SHARE


def plain(value: object) -> str:
    """Any value: four significant digits for a number, and outside text made safe."""
    if is_missing(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, dict):
        return ", ".join(f"{plain(key)} {plain(count)}" for key, count in value.items())
    return "; ".join(map(plain, value)) if isinstance(value, list) else printable(value)


def years(value: float) -> str:
    return f"{value:z.2f}"


def signed(value: float) -> str:
    return f"{value:+z.2f}"


def percent(value: float) -> str:
    """A rare event never rounds to none, nor a common one to all."""
    if 0 < value < 0.0005 or 0.9995 <= value < 1:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return f"{value:.1%}"


def exact(value: float) -> str:
    """A threshold, with every digit that it has: a score of 0.99995 is not 1."""
    return repr(float(value)).removesuffix(".0")


def chance(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def text(key: str, heading: str = "") -> Column:
    return Column(key, heading or _heading(key), lambda row: plain(row[key]), numeric=False)


def number(key: str, heading: str = "", form: Format = plain, *, glued: bool = False) -> Column:
    return Column(
        key, heading or _heading(key), lambda row: "" if is_missing(row[key]) else form(row[key]), glued=glued
    )


def bound(key: str) -> Column:
    """The upper end of a share's interval. A key such as `passed_high` needs `passed_low` beside it."""
    column = number(key, "At most", percent, glued=True)

    def show(row: Row) -> str:
        return (
            "too few" if is_vague_share(row[key.removesuffix("high") + "low"], row[key]) else column.show(row)
        )

    return replace(column, show=show)


def if_any(key: str, heading: str) -> Column:
    """A count that is usually zero, and is then not shown."""
    return number(key, heading, lambda count: plain(count) if count else "")


def unless_same(key: str, other: str, form: Format) -> Column:
    """A value that is worth its room only where it differs from another."""
    column, beside = number(key, form=form), number(other, form=form)
    return Column(
        key, column.heading, lambda row: "" if column.show(row) == beside.show(row) else column.show(row)
    )


def interval(low: str, high: str, form: Format, heading: str = "95% interval", *, of: str = "") -> Column:
    """`of` is the key of the figure. Where that has a value and no interval, the cell says why."""

    def show(row: Row) -> str:
        if is_missing(row[low]) and is_missing(row[high]):
            return TOO_FEW_PEOPLE if of and not is_missing(row[of]) else ""
        if form is percent and is_vague_share(row[low], row[high]):
            return TOO_FEW_PEOPLE
        return " to ".join("?" if is_missing(row[end]) else form(row[end]) for end in (low, high))

    return Column(low, heading, show, glued=True)


def at_least(key: str, heading: str) -> Column:
    """An error in years, marked where ages given as ranges make it a lower bound."""
    column = number(key, heading, years)

    def show(row: Row) -> str:
        shown = column.show(row)
        return f"≥{shown}" if shown and row["lower_bound"] else shown

    return Column(key, heading, show)


def out_of(key: str, total: str, heading: str) -> Column:
    return Column(key, heading, lambda row: f"{plain(row[key])} of {plain(row[total])}" if row[total] else "")


def _heading(key: str) -> str:
    return key.replace("_", " ").capitalize()
