"""The photos behind the counts of `status`."""

from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from ageaudit.db import reading, stages
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import text
from ageaudit.engine.errors import unknown
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import Table


@dataclass(frozen=True, kw_only=True)
class OutcomesTable(Table):
    """The photos that had an outcome at a stage, with reasons. By default, all that any stage left out.

    Args:
        stage: `ingest`, `measure` or a provider's name.
        outcome: One that `status` lists, such as `no_face`.
        limit: The most photos for each stage.
    """

    stage: str | None = None
    outcome: str | None = None
    limit: int | None = None

    keys = ("stage", "file", "outcome", "reason")
    columns = (text("file"), text("stage"), text("outcome"), text("reason"))
    empty = "No photo was left out."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            known = {one.name: one for one in stages.listed(db)}
            if self.stage is not None and self.stage not in known:
                raise unknown("stage", self.stage, known)
            rows = [
                (name, *row)
                for name in ([self.stage] if self.stage else known)
                for row in islice(
                    chain.from_iterable(reading.with_outcome(db, known[name], self.outcome)), self.limit
                )
            ]
        return pd.DataFrame(rows, columns=self.keys)
