"""The groups that a limit must hold in. A group with no photos of the limit's ages is still one of them."""

import math
from dataclasses import dataclass
from itertools import product

import pandas as pd

from ageaudit.engine.cases.filters import select
from ageaudit.engine.cases.groups import BY_AGE, MISSING, MOST_GROUPS, levels_of, parts, split
from ageaudit.engine.errors import AuditError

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

    @property
    def is_unknown(self) -> bool:
        """Whether it holds the photos for which some grouping has no value."""
        return MISSING in self.levels.values()


def groups_of(cases: pd.DataFrame, by: tuple[str, ...], ages: str | None) -> list[LimitGroup]:
    """Every combination of levels, and last the photos whose group is unknown. There is always a group."""
    choices = [_levels(cases, name, ages) for name in by]
    count = math.prod(map(len, choices))
    if count > MOST_GROUPS:
        raise AuditError(
            f"{' and '.join(by)} would make over {MOST_GROUPS} groups.", "Name fewer, or broader, groupings."
        )
    occurring = {}
    for name, part in parts(cases, by):
        levels = levels_of(name, by)
        occurring[tuple(levels.values())] = LimitGroup(str(name), levels, select(part, ages=ages), part)

    def empty(levels: tuple[str, ...]) -> LimitGroup:
        named = dict(zip(by, levels, strict=False))
        return LimitGroup(", ".join(levels) or "all", named, cases.head(0), cases.head(0))

    known = [occurring.get(levels) or empty(levels) for levels in product(*choices)]
    unknown = [group for group in occurring.values() if group.is_unknown and len(group.cases)]
    return known + unknown or [empty(())]


def _levels(cases: pd.DataFrame, grouping: str, ages: str | None) -> list[str]:
    among = select(cases, ages=ages) if grouping in _ONLY_WHERE_THEY_OCCUR else cases
    return [str(level) for level in split(among, grouping).cat.categories if level != MISSING]


def has_one_level(groups: list[LimitGroup], grouping: str) -> bool:
    """Whether an attribute never varies, so that the people whom a limit was to protect may be absent."""
    levels = {group.levels.get(grouping, MISSING) for group in groups} - {MISSING}
    return grouping not in _ONLY_WHERE_THEY_OCCUR and len(levels) < 2
