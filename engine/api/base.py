"""What every part of `Study` shares: the file, and the way to any table."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.cases.selection import ages_of, as_list
from ageaudit.engine.paths import absolute
from ageaudit.engine.reading.reader import Reader
from ageaudit.engine.tables.registry import table_named
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table

Providers = str | Sequence[str] | None
Ages = str | int | None
Conditions = str | Sequence[str]
Method = TypeVar("Method", bound=Callable[..., pd.DataFrame])

_SCOPE_HELP = {
    "provider": "A provider's name, or a list. By default, every current one that has given an age.",
    "ages": "Only these ages, such as `1-18`, `7`, `18+` or `1-5,17`.",
    "where": "Only photos that meet this condition, such as `face.blur > 0.5`, or all in a list.",
}


def described_by(table: type[Table]) -> Callable[[Method], Method]:
    """Give a method the table's own docstring, with the shared parameters and the columns added."""

    def describe(method: Method) -> Method:
        lines = [inspect.getdoc(table) or ""]
        lines += [f"    {name}: {_SCOPE_HELP[name]}" for name in table.scope]
        columns = ", ".join(f"`{key}`" for key in table.keys)
        lines += [
            "",
            "Returns:",
            *textwrap.wrap(
                f"A data frame with the columns {columns}.",
                100,
                initial_indent="    ",
                subsequent_indent="    ",
            ),
        ]
        method.__doc__ = "\n".join(lines)
        return method

    return describe


class StudyBase:
    def __init__(self, path: str | Path) -> None:
        self.path = absolute(path)
        self._reader = Reader(self.path)

    def table(
        self,
        table: Table | str,
        options: Mapping[str, Any] | None = None,
        *,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> TableResult:
        """Any table, with the headline, warnings and notes that the commands, the app and the report give.

        Args:
            table: A table's name, such as `accuracy`, or an instance of its declaration.
            options: With a name, the table's own options, such as `{"by": "age"}`.
            provider: A provider's name, or a list. By default, every current one that has given an age.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.

        Returns:
            Its data frame as `rows`, and lists of statements as `headline`, `warnings` and `notes`.
        """
        options = options or {}
        declared = table_named(table)(**options) if isinstance(table, str) else replace(table, **options)
        request = self._request(provider, ages, where)
        given = {"provider": request.named, "ages": request.ages, "where": request.where}
        for name, value in given.items():
            if value and name not in declared.scope:
                raise TypeError(f"{type(declared).__name__} takes no {name!r}")
        return TableResult(declared, request)

    def scale(self, provider: str) -> Scale:
        """What a provider answers with.

        Args:
            provider: The provider's name.

        Returns:
            `gives` is `age`, `score` or `decision`, and `over` is the age that the last two are about.
        """
        return self._reader.read(lambda view: view.scale(view.providers(provider)[0]))

    def _request(self, provider: Providers, ages: Ages, where: Conditions) -> Request:
        return Request(self._reader, tuple(as_list(provider)), ages_of({"ages": ages}), tuple(as_list(where)))

    def _rows(
        self, table: Table, provider: Providers = None, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self.table(table, provider=provider, ages=ages, where=where).rows
