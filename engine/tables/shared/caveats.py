"""The warnings and notes that several tables give."""

from collections.abc import Iterator

import pandas as pd

from ageaudit.engine.cases.seen_before import SEEN_BEFORE, seen_before
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request

INDEPENDENT = (
    "Photos with no subject id are treated as independent. If anyone is in several, the intervals are too "
    "narrow."
)
ASSOCIATION = "These are associations. Only a stress experiment shows a cause."


def has_memorised(request: Request) -> bool:
    """Whether the provider seems to have seen the photos before. No filter changes that."""

    def compute(view: View) -> pd.DataFrame:
        return pd.DataFrame({"seen_before": [seen_before(view.cases(request.provider, {}, []))]})

    return bool(request.reader.table(("seen_before", request.provider), compute)["seen_before"].iloc[0])


def memorised(request: Request) -> Iterator[str]:
    if has_memorised(request):
        yield SEEN_BEFORE


def independence(request: Request) -> Iterator[str]:
    if not request.has_subject().all():
        yield INDEPENDENT
