"""The providers of a study."""

from dataclasses import asdict, dataclass

import pandas as pd

from ageaudit.db import steps
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import text
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table


@dataclass(frozen=True, kw_only=True)
class VersionsTable(Table):
    """Every version of every provider, with its spec and fingerprint."""

    keys = ("name", "spec", "current", "added", "fingerprint")
    columns = (text("name"), text("spec"), text("current"), text("added", "Added (UTC)"))
    empty = "The study has no provider yet."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            return pd.DataFrame(map(asdict, steps.providers(db)), columns=self.keys)
