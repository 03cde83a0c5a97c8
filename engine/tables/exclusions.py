"""The record of exclusions."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.db import exclusions
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import text
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table


@dataclass(frozen=True, kw_only=True)
class ExclusionsTable(Table):
    """The photos that were excluded, why, and when."""

    keys = ("file", "reason", "made")
    columns = (text("file"), text("reason"), text("made", "Made (UTC)"))
    empty = "No photo is excluded."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            return pd.DataFrame(map(tuple, exclusions.listed(db)), columns=self.keys)
