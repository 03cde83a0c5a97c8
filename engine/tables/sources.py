"""The folders and tables that a study has read."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.db import imported, photos, steps
from ageaudit.db.sources import Source
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import number, text
from ageaudit.engine.sources import tables
from ageaudit.engine.sources.relocation import located_sources
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import printable


@dataclass(frozen=True, kw_only=True)
class SourcesTable(Table):
    """Each folder and table: how many files or rows it brought, and whether it has changed on disk since.

    `changed` is missing for a table whose file has gone.
    """

    keys = ("kind", "path", "rows", "providers", "status", "changed", "sha256")
    columns = (
        text("kind"), text("path"), number("rows"), text("providers"), text("status"),
        text("changed", "Changed since"),
    )  # fmt: skip
    empty = "The study has no source yet."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            providers = [provider for provider in steps.providers(db) if provider.imported]
            rows = [
                {
                    "kind": source.kind,
                    "path": printable(source.path),
                    "rows": photos.count(db, source.id) if source.kind == "folder" else len(source.rows),
                    "providers": [one.name for one in providers if imported.feeds(db, source, one.id)],
                    "status": source.status,
                    "changed": _has_changed(source),
                    "sha256": source.sha256,
                }
                for source in located_sources(db, request.reader.study)
                if source.path
            ]
        return pd.DataFrame(rows, columns=self.keys)


def _has_changed(source: Source) -> bool | None:
    if source.path and tables.is_file(source) and not source.path.exists():
        return None
    return source.status != "reimported" and tables.has_changed(source)
