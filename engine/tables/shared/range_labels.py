"""Whether a table must allow for ages that are known only as ranges."""

import pandas as pd

from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request


def has_ranges(request: Request) -> bool:
    """Whether any of the requested photos has a range for its age."""

    def compute(view: View) -> pd.DataFrame:
        ages = view.cases(request.provider, request.selection, [])["age"]
        return pd.DataFrame({"has_ranges": [ages.hasnans]})

    return bool(request.cached("has_ranges", compute)["has_ranges"].iloc[0])
