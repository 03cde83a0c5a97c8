"""What the jobs that fill a study share."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.minors import MINORS
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.paths import absolute

GivenTable = str | Path | pd.DataFrame
RECOGNISE = LabelOptions()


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
        """Keep the tables that the summary and the app show first."""
        with self._reader.cache.filling(), suppress(AuditError):  # There may be no estimates yet.
            self.attributes()
            self.overview()
            for ages in (MINORS, None):
                _ = self.table("accuracy", ages=ages).headline
                self.findings(ages=ages)
            self.correlations()
            self.accuracy(by="age")
            self.histogram()
            self.gate()
            self.safe_threshold()
