"""The ages and attributes that the user has corrected."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.db import corrections
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import text
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table
from ageaudit.engine.text import counted


@dataclass(frozen=True, kw_only=True)
class CorrectionsTable(Table):
    """Each corrected age or attribute, with its new value and the reason."""

    keys = ("file", "box", "attribute", "value", "reason", "made")
    columns = (
        text("file"),
        text("box"),
        text("attribute"),
        text("value"),
        text("reason"),
        text("made", "Made (UTC)"),
    )
    empty = "Nothing has been corrected."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            rows = [
                {**row, "value": corrections.as_value(row["value"])}
                for row in map(dict, corrections.listed(db))
            ]
        return pd.DataFrame(rows, columns=self.keys, dtype=object)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        with connect(request.reader.study) as db:
            lapsed = corrections.lapsed(db)
        if lapsed:
            yield (
                f"Corrections no longer apply to {counted(len(lapsed), 'photo')} that changed or went, "
                f"such as {lapsed[0]}."
            )
