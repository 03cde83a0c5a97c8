"""The flags that the user has described in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.db import descriptions
from ageaudit.db.study_file import connect
from ageaudit.engine.cells import number, text
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import PHOTOS, Table
from ageaudit.engine.text import counted


@dataclass(frozen=True, kw_only=True)
class DescriptionsTable(Table):
    """Each described flag: its words, its cut, and how many of the counted photos it flags."""

    keys = ("attribute", "text", "cut", "n", "flagged")
    columns = (text("attribute"), text("text"), number("cut"), PHOTOS, number("flagged"))
    empty = "No flag has been described."

    def frame(self, request: Request) -> pd.DataFrame:
        with connect(request.reader.study) as db:
            described = descriptions.current(db)
        if not described:  # Reading the cases takes long in a large study.
            return pd.DataFrame(columns=self.keys)

        def rows(view: View) -> pd.DataFrame:
            cases = view.cases(None, {}, [name for name in described if name in view.snapshot.contents.kinds])
            flags = cases.reindex(columns=list(described))
            found = [
                {
                    "attribute": name,
                    "text": one.text,
                    "cut": one.cut,
                    "n": flags[name].count(),
                    "flagged": int(flags[name].sum()),
                }
                for name, one in described.items()
            ]
            return pd.DataFrame(found, columns=self.keys)

        return request.cached((self, [(name, one.text, one.cut) for name, one in described.items()]), rows)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if discarded := request.reader.read(View.discarded_descriptions):
            tried = counted(discarded, "description or cut", "descriptions and cuts")
            yield f"Findings are also corrected for {tried} tried before."
