"""The warnings and notes that several tables give."""

from collections.abc import Iterator

import pandas as pd

from ageaudit.engine.cases.seen_before import sign_of_memorising
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request

INDEPENDENT = (
    "Photos with no subject id are treated as independent. If anyone is in several, the intervals are too "
    "narrow."
)
PER_PERSON = (
    "Each person counts once here, however many photos they have. That is another quantity than the usual "
    "figure over all photos."
)
ASSOCIATION = "These are associations. Only a stress experiment shows a cause."


def has_memorised(request: Request) -> bool:
    return any(memorised(request))


def memorised(request: Request) -> Iterator[str]:
    """A warning if the provider seems to have seen the photos before. No filter changes that."""

    def compute(view: View) -> pd.DataFrame:
        sign = sign_of_memorising(view.cases(request.provider, {}, []))
        return pd.DataFrame({"warning": [sign] if sign else []})

    yield from request.reader.table(("seen_before", request.provider), compute)["warning"]


def independence(request: Request) -> Iterator[str]:
    if not request.has_subject().all():
        yield INDEPENDENT


def other_age(request: Request, legal_age: int) -> Iterator[str]:
    """A warning where a decision or a score is about another age than the one that it is judged at."""
    over = request.scale().over
    if over is None or over == legal_age:
        return
    if over > legal_age:
        effect = f"Adults under {over:g} count as challenged when it rightly says no."
    else:
        effect = f"Minors of {over:g} or over count as passed when it rightly says yes."
    yield (
        f"The provider answers whether someone is {over:g} or over, but the legal age here is {legal_age}. "
        f"{effect} To judge it on its own question, give --legal-age {over:g}."
    )
