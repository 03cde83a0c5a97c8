"""The groups that a limit must hold in. A group with no photos of the limit's ages is still one of them."""

import math
from dataclasses import dataclass, replace
from itertools import product

import pandas as pd

from ageaudit.engine.cases.filters import select
from ageaudit.engine.cases.groups import BY_AGE, MISSING, MOST_GROUPS, levels_of, parts, split
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import printable

_ONLY_WHERE_THEY_OCCUR = (*BY_AGE, "source")
"""Groupings whose levels need not all have photos of the limit's ages: a source may hold only adults."""


@dataclass(frozen=True)
class LimitGroup:
    name: str
    levels: dict[str, str]
    """Its level in each of the limit's groupings."""
    cases: pd.DataFrame
    """Its cases of the limit's ages."""
    at_any_age: pd.DataFrame
    unknown: tuple[pd.DataFrame, ...] = ()
    """Cases of the limit's ages that are in no group, for want of a value, and could belong to this one."""

    @property
    def with_unknown(self) -> pd.DataFrame:
        return pd.concat([self.cases, *self.unknown])

    def could_be(self, other: "LimitGroup") -> bool:
        return all(level in (MISSING, other.levels.get(name)) for name, level in self.levels.items())


def groups_of(cases: pd.DataFrame, by: tuple[str, ...], ages: str, most_unknown: float) -> list[LimitGroup]:
    """Every combination of levels. There is always at least one group.

    Photos that lack a value are groups of their own if they are over `most_unknown` of all. Fewer could
    hardly ever show a limit by themselves, so they go with each group that they could belong to.
    """
    choices = [_levels(cases, name, ages) for name in by]
    if math.prod(map(len, choices)) > MOST_GROUPS:
        raise AuditError(
            f"Splitting by {printable(' and '.join(by))} would make over {MOST_GROUPS} groups.",
            "Name fewer, or broader, groupings.",
        )
    occurring = {}
    for name, part in parts(cases, by):
        levels = levels_of(name, by)
        occurring[tuple(levels.values())] = LimitGroup(str(name), levels, select(part, ages=ages), part)

    def empty(levels: tuple[str, ...]) -> LimitGroup:
        named = dict(zip(by, levels, strict=False))
        return LimitGroup(", ".join(levels) or "all", named, cases.head(0), cases.head(0))

    known = [occurring.get(levels) or empty(levels) for levels in product(*choices)]
    unknown = [group for levels, group in occurring.items() if MISSING in levels and len(group.cases)]
    if _photos(unknown) > most_unknown * _photos(known + unknown):
        return known + unknown
    return [
        replace(group, unknown=tuple(other.cases for other in unknown if other.could_be(group)))
        for group in known
    ] or [empty(())]


def _photos(groups: list[LimitGroup]) -> int:
    return sum(len(group.cases) for group in groups)


def _levels(cases: pd.DataFrame, grouping: str, ages: str) -> list[str]:
    among = select(cases, ages=ages) if grouping in _ONLY_WHERE_THEY_OCCUR else cases
    return [str(level) for level in split(among, grouping).cat.categories if level != MISSING]


def has_one_level(groups: list[LimitGroup], grouping: str) -> bool:
    """Whether an attribute never varies, so that the people whom a limit was to protect may be absent."""
    levels = {group.levels.get(grouping, MISSING) for group in groups} - {MISSING}
    return grouping not in _ONLY_WHERE_THEY_OCCUR and len(levels) < 2
