"""A study in which every level that could be a name is replaced by a number, such as `level 3`.

The levels are replaced in the cases, before any analysis sees them. So no table, sentence or figure can
hold one, and none has to be searched afterwards. The same goes for the names of described flags.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.filters import meets, parse_condition
from ageaudit.engine.cases.selection import Selection
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import Reader, View
from ageaudit.engine.report.vocabulary import flag_stand_ins, is_plain, stand_ins

T = TypeVar("T")
StandIns = Mapping[str, dict[str, str]]
"""For each category that has such levels: the level, and what is printed in its place."""

WITHHELD = "(a condition that is not shown)"


class NumberedStudy(ReadableStudy):
    """`where` still takes the real levels. Only what comes back is numbered."""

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
        """A `--where` condition as a report may print it."""
        contents = self._reader.read(lambda view: view.snapshot.contents)
        try:
            condition = parse_condition(text, list(contents.kinds))
            name, value = condition.attribute, condition.value
            if value is not None and name in contents.levels:
                levels = pd.DataFrame({name: pd.Categorical(contents.levels[name])})
                [level] = levels[name][meets(levels, replace(condition, op="="))]
                return f"{name} {condition.op} {self.stand_ins().get(name, {}).get(level, level)}"
        except AuditError:
            return WITHHELD  # An earlier job's condition may name what the labels no longer hold.
        if isinstance(value, str) and not is_plain(value):
            return WITHHELD
        return str(replace(condition, attribute=self.flag_stand_ins().get(name, name)))


def _flag_stand_ins(view: View) -> dict[str, str]:
    return flag_stand_ins(view.snapshot.contents.kinds)


@dataclass(frozen=True)
class _NumberedView(View):
    stand_ins: StandIns

    def cases(
        self, provider: str | None, selection: Selection, needs: Iterable[str | None] | None = None
    ) -> pd.DataFrame:
        cases = super().cases(provider, selection, needs).copy(deep=False)
        for name in self.stand_ins.keys() & cases.columns:
            cases[name] = cases[name].cat.rename_categories(self.stand_ins[name])
        return cases.rename(columns=_flag_stand_ins(self))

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
        return super().table(("numbered", request) if differs else request, compute)
