"""A study in which every level that could be a name is replaced by a number, such as `level 3`.

The levels are replaced in the cases, before any analysis sees them. So no table, sentence or figure can
hold one, and none has to be searched afterwards. The same goes for described flags, sources and subjects.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.filters import Condition, meets, parse_condition
from ageaudit.engine.cases.groups import SUBJECT_NAME, By, groupings
from ageaudit.engine.cases.selection import Selection, as_list
from ageaudit.engine.criteria import Criteria
from ageaudit.engine.criteria.values import located
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import Reader, View
from ageaudit.engine.report.vocabulary import flag_stand_ins, is_plain, stand_ins
from ageaudit.engine.text import printable

T = TypeVar("T")
StandIns = Mapping[str, dict[str, str]]
"""For each category that has such levels: the level, and what is printed in its place."""

WITHHELD = "(a condition that is not shown)"


_NAMING_GROUPS = {"source": "source", SUBJECT_NAME: "subject"}
"""The columns that come only with the grouping `source` or `subject`, and what their levels are called."""


class NumberedStudy(ReadableStudy):
    """It knows only the numbered names, so conditions and criteria must be put in those first."""

    _reader: "_NumberedReader"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._reader = _NumberedReader(self.path)

    def stand_ins(self) -> StandIns:
        return self._reader.read(self._reader.stand_ins)

    def flag_stand_ins(self) -> dict[str, str]:
        return self._reader.read(_flag_stand_ins)

    def attributes(self) -> pd.DataFrame:
        table, numbered = super().attributes(), self.stand_ins()
        levels = [
            {numbered[name].get(level, level): count for level, count in counts.items()}
            if name in numbered
            else counts
            for name, counts in zip(table["attribute"], table["levels"], strict=True)
        ]
        names = table["attribute"].replace(self.flag_stand_ins())
        return table.assign(attribute=names, levels=pd.Series(levels, dtype=object))

    def condition(self, text: str) -> str:
        """An earlier job's condition as a report may print it. It may name what the labels no longer hold."""
        try:
            condition = self._numbered(text)
        except AuditError:
            return WITHHELD
        value = condition.value
        is_stand_in = value in self.stand_ins().get(condition.attribute, {}).values()
        return WITHHELD if isinstance(value, str) and not (is_stand_in or is_plain(value)) else str(condition)

    def numbered_conditions(self, texts: Iterable[str]) -> list[str]:
        """Conditions on the real levels and flags, as this study takes them."""
        return [str(self._numbered(text)) for text in texts]

    def _numbered(self, text: str) -> Condition:
        contents = self._reader.read(lambda view: view.snapshot.contents)
        condition = parse_condition(text, list(contents.kinds))
        name = condition.attribute
        if condition.value is not None and name in contents.levels:
            levels = pd.DataFrame({name: pd.Categorical(contents.levels[name])})
            [level] = levels[name][meets(levels, replace(condition, op="="))]
            return replace(condition, value=self.stand_ins().get(name, {}).get(level, level))
        return replace(condition, attribute=self.flag_stand_ins().get(name, name))

    def numbered_criteria(self, criteria: Criteria) -> Criteria:
        flags, limits = self.flag_stand_ins(), []
        for place, limit in enumerate(criteria.limits, 1):
            try:
                where = tuple(self.numbered_conditions(limit.where))
            except AuditError as error:
                raise located(error, f"In {printable(criteria.file_name)}, limit {place}") from None
            limits.append(replace(limit, where=where, by=tuple(flags.get(name, name) for name in limit.by)))
        return replace(criteria, limits=tuple(limits))


def _flag_stand_ins(view: View) -> dict[str, str]:
    return flag_stand_ins(view.snapshot.contents.kinds)


def _reversed(names: Mapping[str, str]) -> dict[object, str]:
    return {stand_in: name for name, stand_in in names.items()}


@dataclass(frozen=True)
class _NumberedView(View):
    stand_ins: StandIns

    def conditions(self, texts: str | Sequence[str] | None) -> list[Condition]:
        flags = _flag_stand_ins(self)
        names = [flags.get(name, name) for name in self.snapshot.contents.kinds]
        return [parse_condition(text, names) for text in as_list(texts)]

    def cases(
        self, provider: str | None, selection: Selection, needs: Iterable[By] | None = None
    ) -> pd.DataFrame:
        flags = _flag_stand_ins(self)
        real_flags, where = _reversed(flags), []
        for condition in self.conditions(selection.get("where")):
            name = real_flags.get(condition.attribute, condition.attribute)
            value = _reversed(self.stand_ins.get(name, {})).get(condition.value, condition.value)
            where.append(str(replace(condition, attribute=name, value=value)))
        if needs is not None:
            needs = [real_flags.get(name, name) for need in needs for name in groupings(need)]
        real = View(self.snapshot, self.edits, self.stored)
        cases = real.cases(provider, {"ages": selection.get("ages"), "where": where}, needs).copy(deep=False)
        for name in self.stand_ins.keys() & cases.columns:
            cases[name] = cases[name].cat.rename_categories(self.stand_ins[name])
        for name in _NAMING_GROUPS.keys() & cases.columns:
            numbers = range(1, len(cases[name].cat.categories) + 1)
            cases[name] = cases[name].cat.rename_categories([f"{_NAMING_GROUPS[name]} {n}" for n in numbers])
        return cases.rename(columns=flags)

    def changed_files(self, provider: str) -> list[str]:
        """The reason for recommending no threshold quotes these, so they go unnamed."""
        return ["the provider's files"] if super().changed_files(provider) else []


class _NumberedReader(Reader):
    def __init__(self, study: Path) -> None:
        super().__init__(study)
        self._by_revision: dict[int, StandIns] = {}

    def stand_ins(self, view: View) -> StandIns:
        """Worked out for each revision, since a running job may bring new levels."""
        revision = view.snapshot.revision
        if revision not in self._by_revision:
            found = {name: stand_ins(levels) for name, levels in view.snapshot.contents.levels.items()}
            self._by_revision = {revision: {name: levels for name, levels in found.items() if levels}}
        return self._by_revision[revision]

    def read(self, compute: Callable[[View], T]) -> T:
        return super().read(lambda view: compute(_NumberedView(**vars(view), stand_ins=self.stand_ins(view))))

    def table(self, request: object, compute: Callable[[View], pd.DataFrame]) -> pd.DataFrame:
        # The study's cache also holds these tables with their real levels, so they need a key of their own.
        differs = self.read(lambda view: self.stand_ins(view) or _flag_stand_ins(view))
        is_by_name = any(repr(grouping) in repr(request) for grouping in _NAMING_GROUPS.values())
        return super().table(("numbered", request) if differs or is_by_name else request, compute)
