"""How many photos had each outcome at each stage."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.db.study_file import connect
from ageaudit.db.triage.case_file import refuse_case_file
from ageaudit.engine.cells import number, text
from ageaudit.engine.reading.reader import changed_labels, status
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import counted


@dataclass(frozen=True, kw_only=True)
class StatusTable(Table):
    """Accounts for every file. Each later stage adds up to the photos that ingest found `ok`."""

    keys = ("stage", "outcome", "count")
    columns = (text("stage"), text("outcome"), number("count"))
    empty = "The study has no photos yet."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            refuse_case_file(db, request.reader.study)
        return status(request.reader.study)

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        # The tables are counted and not named, since a report holds no file name unless it is asked to.
        if changed := len(changed_labels(request.reader.study)):
            yield (
                f"{counted(changed, 'label table')} changed after it was read, so the study still has the "
                "earlier labels. Repeat the `ageaudit run` or `import` that read it."
            )
