"""A table as it came out for one request: its rows, and what is said about them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable, Table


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
        return self._statements(self.table.headline)

    @cached_property
    def warnings(self) -> list[Statement]:
        return self._statements(self.table.warnings)

    @cached_property
    def notes(self) -> list[Statement]:
        return self._statements(self.table.notes)

    def _statements(self, say: Callable[[Request, pd.DataFrame], Iterator[str]]) -> list[Statement]:
        if not isinstance(self.table, ProviderTable):
            return [Statement(text) for text in say(self._request, self.rows)]
        return [
            Statement(text, name)
            for name in self.table.providers(self._request)
            for text in say(self._request.about(name), self.rows[self.rows["provider"] == name])
        ]
