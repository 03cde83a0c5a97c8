"""A table as it came out for one request: its rows, and what is said about them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.rough import NAMING_COLUMNS, rough_warning
from ageaudit.engine.tables.shared.table import ProviderTable, Table
from ageaudit.engine.tables.shared.titles import in_words


@dataclass(frozen=True)
class Statement:
    text: str
    provider: str | None = None
    """Whom it is about, if the table has rows for each provider."""

    def __str__(self) -> str:
        return f"{self.provider}: {self.text}" if self.provider else self.text


class TableResult:
    """`rows` is the data frame. The statements are worked out when they are first read."""

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self._request = table, request
        self.rows = table.frame(request)

    @property
    def fails(self) -> bool:
        return self.table.fails(self.rows)

    @cached_property
    def headline(self) -> list[Statement]:
        return self._statements(self.table.headline) + self.why_empty

    @cached_property
    def why_empty(self) -> list[Statement]:
        """For each provider that this table cannot be made for, the reason. These end the headline."""
        if not isinstance(self.table, ProviderTable):
            return []
        names = self.table.providers(self._request)
        reasons = {name: self.table.why_empty(self._request.about(name)) for name in names}
        return [Statement(reason, name) for name, reason in reasons.items() if reason]

    @cached_property
    def warnings(self) -> list[Statement]:
        """The table's own warnings, and last, one that lists the rough attributes that it rests on."""
        return self._warnings(self._asked_about() + self._named_in_rows())

    @cached_property
    def warnings_beside_marks(self) -> list[Statement]:
        """The warnings for a display that marks rough attributes in the rows, and so need not list those."""
        return self._warnings(self._asked_about())

    def _warnings(self, named: list[str]) -> list[Statement]:
        own, rough = self._statements(self.table.warnings), rough_warning(named)
        return [*own, Statement(rough)] if rough else own

    def _asked_about(self) -> list[str]:
        """The filters and the table's options, any of which may name an attribute."""
        return [*self._request.where, *map(str, vars(self.table).values())]

    def _named_in_rows(self) -> list[str]:
        columns = [self.rows[key] for key in NAMING_COLUMNS if key in self.rows]
        return [*map(str, self.rows.columns), *(str(cell) for column in columns for cell in column.tolist())]

    @cached_property
    def notes(self) -> list[Statement]:
        return self._statements(self.table.notes)

    def _statements(self, say: Callable[[Request, pd.DataFrame], Iterator[str]]) -> list[Statement]:
        if not isinstance(self.table, ProviderTable):
            return [Statement(in_words(text)) for text in say(self._request, self.rows)]
        return [
            Statement(in_words(text), name)
            for name in self.table.providers(self._request)
            if not self.table.why_empty(self._request.about(name))
            for text in say(self._request.about(name), self.rows[self.rows["provider"] == name])
        ]
