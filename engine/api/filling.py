"""What the jobs that fill a study share."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.paths import absolute

GivenTable = str | Path | pd.DataFrame
RECOGNISE = LabelOptions()

_TESTED_TABLES: list[tuple[str, dict[str, Any]]] = [("overview", {}), ("findings", {})]
_OTHER_TABLES: list[tuple[str, dict[str, Any]]] = [
    ("attributes", {}), ("estimates", {}), ("correlations", {}), ("strong_cells", {}), ("accuracy", {}),
    ("accuracy", {"by": "age"}), ("gate", {}), ("safe_threshold", {}),
]  # fmt: skip


def as_table(given: GivenTable) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else absolute(given)


def as_tables(given: GivenTable | Sequence[GivenTable] | None) -> list[Path | pd.DataFrame]:
    if isinstance(given, str | Path | pd.DataFrame):
        given = [given]
    tables = [as_table(one) for one in given or () if not isinstance(one, str) or one]
    paths = dict.fromkeys(table for table in tables if isinstance(table, Path))
    return [*paths, *(table for table in tables if isinstance(table, pd.DataFrame))]


class Filling(ReadableStudy):
    def _fill_cache(self) -> None:
        """Keep the tables that the summary and the app show first. NumPy lets two threads share that work."""

        def keep(tables: list[tuple[str, dict[str, Any]]]) -> None:
            with self._reader.cache.filling(), suppress(AuditError):  # There may be no estimates yet.
                for name, options in tables:
                    result = self.table(name, options)
                    _ = result.headline, result.notes  # These read small tables of their own.

        with ThreadPoolExecutor(1) as other:
            kept = other.submit(keep, _OTHER_TABLES)
            keep(_TESTED_TABLES)
            kept.result()
