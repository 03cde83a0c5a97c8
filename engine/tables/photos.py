"""Every photo of a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import pandas as pd

from ageaudit.engine.cases.answers import ANSWER_COLUMNS
from ageaudit.engine.cells import Column, number, text
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.listings import photo_parts, photo_rows
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import NOTE, Table
from ageaudit.engine.tables.shared.verdicts import FROM_THE_ESTIMATE
from ageaudit.engine.text import printable


@dataclass(frozen=True, kw_only=True)
class PhotosTable(Table):
    """One row for each file, or for each labelled face where a photo has several.

    Each later stage adds `STAGE.outcome`, each provider `NAME.estimate` (or `.score` or `.decision`), and
    each attribute a column of its own. `box` comes only where labels give one. A provider is needed only to
    filter on its errors, and any filter keeps only photos that are counted.

    Args:
        limit: The most rows to give.
    """

    limit: int | None = None

    keys = ("file", "subject", "box", "age", "outcome", "reason", "sha256")
    columns = (text("file"), text("box"), text("subject"), number("age"), text("outcome"))

    scope = ("provider", "ages", "where")

    def frame(self, request: Request) -> pd.DataFrame:
        return request.reader.read(lambda view: photo_rows(view, _chosen(view, request), self.limit))

    def parts(self, request: Request) -> Iterator[pd.DataFrame]:
        """All the rows, a part at a time, for a file that is larger than memory should be."""

        def start(view: View) -> Iterator[pd.DataFrame]:
            parts = photo_parts(view, _chosen(view, request))
            return chain([next(parts)], parts)  # Every column has been read by the time of the first.

        return request.reader.read(start)

    @classmethod
    def columns_for(cls, rows: pd.DataFrame) -> list[Column]:
        # A provider's answer comes straight after its outcome, which tells it from an attribute of that name.
        answers = [
            key
            for before, key in pairwise(rows.columns)
            if before.endswith(".outcome")
            and key in [f"{before.removesuffix('outcome')}{name}" for name in ANSWER_COLUMNS.values()]
        ]
        estimates = [number(key, printable(key)) for key in answers]
        return [*super().columns_for(rows), *estimates, NOTE]


def _chosen(view: View, request: Request) -> pd.Index | None:
    """The ids of the cases that the request selects, or None if it has no filter."""
    if not (request.named or request.ages is not None or request.where):
        return None
    on_error = any(one.attribute in FROM_THE_ESTIMATE for one in view.conditions(request.where))
    names = view.providers(request.named) if request.named or on_error else []
    if len(names) > 1:
        raise AuditError("Each provider has its own errors.", "Name one with --provider.")
    return view.cases(names[0] if names else None, request.selection, []).index
