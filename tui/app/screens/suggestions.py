"""What a form offers for the text typed so far: paths, providers, attributes and columns."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ageaudit.engine.cases.filters import BUILT_IN
from ageaudit.engine.ingest.formats import read_table
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.study import Study

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet")
PROVIDER_KINDS = ("reference", "local", "aws", "azure", "api:", "hf:", "py:")
_PROVIDER_FILES = {"api:": (".toml",), "py:": (".py",), "hf:": ()}
LARGEST_TABLE_BYTES = 20_000_000
"""The columns of a larger table are not offered, since reading it would take too long."""


@dataclass(frozen=True)
class Suggestions:
    kept: str = ""
    """The start of the text, which stays as it is."""
    typed: str = ""
    """The rest of it, which each choice begins with."""
    choices: Sequence[str] = ()

    @property
    def completed(self) -> str:
        """The text with as much added as all choices share or, if that is nothing, with the first choice."""
        if not self.typed or not self.choices or self.typed in self.choices:
            return self.kept + self.typed
        shared = os.path.commonprefix(list(self.choices))  # noqa: RUF071  (these are words, not paths)
        return self.kept + (shared if len(shared) > len(self.typed) else self.choices[0])


Suggest = Callable[[str, Mapping[str, Any]], Suggestions]
"""Called on a thread, with the field's text and the values of the whole form."""


def _among(kept: str, typed: str, choices: Iterable[str]) -> Suggestions:
    return Suggestions(kept, typed, [choice for choice in choices if choice.startswith(typed)])


def _last_item(text: str, separator: str) -> tuple[str, str]:
    item = text.rpartition(separator)[2].lstrip()
    return text[: len(text) - len(item)], item


def _paths(kept: str, path: str, suffixes: tuple[str, ...]) -> Suggestions:
    """Folders, and the files with these suffixes. Never photos, whose names may be people's."""
    start = path.rpartition("/")[2]
    folder = path.removesuffix(start)
    with os.scandir(Path(folder).expanduser()) as entries:
        names = [
            entry.name + "/" if entry.is_dir() else entry.name
            for entry in entries
            if (entry.is_dir() or entry.name.lower().endswith(suffixes))
            and (start.startswith(".") or not entry.name.startswith("."))
            and entry.name.isprintable()
        ]
    return _among(kept + folder, start, sorted(names))


def paths(*suffixes: str) -> Suggest:
    return lambda text, _: _paths("", text, suffixes)


def listed(choices: Callable[[], Iterable[str]]) -> Suggest:
    """For a field that takes some of these, with commas between."""
    return lambda text, _: _among(*_last_item(text, ","), choices())


def providers(text: str, _: Mapping[str, Any]) -> Suggestions:
    kept, spec = _last_item(text, ",")
    for kind, suffixes in _PROVIDER_FILES.items():
        name, found, path = spec.partition(kind)
        if found:
            return _paths(kept + name + kind, path, suffixes)
    return _among(kept, spec, PROVIDER_KINDS)


def attributes(study: Study) -> Suggest:
    """For conditions, with semicolons between."""
    return lambda text, _: _among(*_last_item(text, ";"), [*study.attributes()["attribute"], *BUILT_IN])


def columns(field: str) -> Suggest:
    """The columns of the table that another field names."""

    def suggest(text: str, values: Mapping[str, Any]) -> Suggestions:
        path = Path(values[field]).expanduser()
        stat = path.stat()
        names = _columns_of(path, stat.st_mtime_ns) if stat.st_size <= LARGEST_TABLE_BYTES else []
        return _among(*_last_item(text, ","), names)

    return suggest


@lru_cache(maxsize=1)
def _columns_of(path: Path, modified: int) -> list[str]:
    return list(read_table(path, LabelOptions(), lambda _: False).columns)
