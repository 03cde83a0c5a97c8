"""How long each live provider took to answer."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.db import results
from ageaudit.engine.cells import number
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import NOTE, ProviderTable
from ageaudit.engine.text import counted

FEWEST_FOR_PERCENTILE = 20
"""With fewer answers, not even one is expected above the 95th percentile."""


def time_taken(seconds: float) -> str:
    """Such as `0.4 ms`, `85 ms` or `1.25 s`."""
    if seconds >= 1:
        return f"{seconds:,.2f} s"
    if seconds < 0.0001:
        return "<0.1 ms"
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


@dataclass(frozen=True, kw_only=True)
class ResponseTimesTable(ProviderTable):
    """How long each live provider took to answer about a photo, in seconds."""

    keys = ("provider", "n", "median", "p95", "slowest", "failed", "reason")
    columns = (
        number("n", "Answers"), number("median", form=time_taken),
        number("p95", "95th percentile", time_taken), number("slowest", form=time_taken), NOTE,
    )  # fmt: skip
    needs_ages = False

    def providers(self, request: Request) -> list[str]:
        """By default the live ones, even one that gives only attributes. Imports have no times."""
        live = request.reader.read(
            lambda view: [one.name for one in view.stored if one.current and not one.imported]
        )
        return live if live and not request.named else super().providers(request)

    def frame_of(self, request: Request) -> pd.DataFrame:
        return request.cached(self, lambda view: self._row(view, request))

    def _row(self, view: View, request: Request) -> pd.DataFrame:
        stored = next(one for one in view.stored if one.name == request.provider)
        chosen = view.cases(stored.name, request.selection, []).index
        with view.connect() as db:
            calls = pd.DataFrame(
                results.response_times(db, stored.id), columns=["case", "target", "failed", "seconds"]
            )
        # Copies of a photo are asked about once.
        calls = calls[calls["case"].isin(chosen)].drop_duplicates("target")
        failed = calls["failed"].astype(bool)
        seconds = calls.loc[~failed, "seconds"].astype(float).dropna()
        reason = None
        if stored.imported:
            reason = "its answers were imported"
        elif seconds.empty:
            reason = "no answer was timed"
        elif len(seconds) < FEWEST_FOR_PERCENTILE:
            reason = f"a 95th percentile needs {FEWEST_FOR_PERCENTILE} answers"
        row = {
            "n": len(seconds),
            "median": seconds.median(),
            "p95": float("nan") if reason else seconds.quantile(0.95),
            "slowest": seconds.max(),
            "failed": int(failed.sum()),
            "reason": reason,
        }
        return pd.DataFrame([row])

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in rows[rows["n"] > 0].to_dict("records"):
            tail = "" if pd.isna(row["p95"]) else f", and 95% within {time_taken(row['p95'])}"
            yield f"Half of the answers came within {time_taken(row['median'])}{tail}."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if failed := int(rows["failed"].sum()):
            yield f"The times leave out {counted(failed, 'photo')} on which it failed or hung."
