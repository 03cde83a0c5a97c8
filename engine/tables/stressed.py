"""The photos whose estimate one dose of a degradation moved most."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.frame import photo_list
from ageaudit.engine.cells import number, signed, text
from ageaudit.engine.errors import unknown
from ageaudit.engine.reading.listings import with_files
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.vision.factors import CONTROL, FACTORS


@dataclass(frozen=True, kw_only=True)
class StressedTable(ProviderTable):
    """The photos whose estimate one dose moved most. Lost faces come first.

    For a provider that gives a score or a decision (1 or 0), `control` and `estimate` hold those.

    Args:
        factor: The degradation, such as `blur`.
        dose: By default, the largest that was tried.
        limit: The most photos for each provider.
    """

    factor: str
    dose: float | None = None
    limit: int = 20

    keys = ("provider", "file", "subject", "box", "age", "dose", "control", "estimate", "shift", "outcome")
    columns = (
        text("file"), text("box"), text("subject"), number("age"), number("control", "Untouched"),
        number("estimate", "Degraded"), number("shift", form=signed), text("outcome"),
    )  # fmt: skip
    needs_ages = False

    def frame_of(self, request: Request) -> pd.DataFrame:
        name = request.provider
        return request.reader.read(
            lambda view: self.rows(view.cases(name, request.selection, []), view.experiments(name))
        )

    def rows(self, cases: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
        """`answers` are the provider's, about the degraded photos."""
        if self.factor not in FACTORS:
            raise unknown("factor", self.factor, FACTORS)
        answers = (
            answers[answers["photo"].isin(cases.index)]
            .set_index("photo")
            .rename(columns={"answer": "estimate"})
        )
        control = answers.loc[answers["factor"] == CONTROL[0], "estimate"].dropna().rename("control")
        own = answers[answers["factor"] == (CONTROL[0] if self.dose == 0 else self.factor)]
        own = own[own["dose"] == (own["dose"].max() if self.dose is None else self.dose)].join(
            control, how="inner"
        )
        own = own.assign(shift=own["estimate"] - own["control"]).sort_index()
        own = own.sort_values("shift", key=abs, ascending=False, na_position="first", kind="stable").head(
            self.limit
        )
        columns = ["dose", "control", "estimate", "shift", "outcome"]
        return photo_list(cases.loc[own.index]).join(own[columns].reset_index(drop=True))

    def frame(self, request: Request) -> pd.DataFrame:
        rows = super().frame(request)
        return request.reader.read(lambda view: with_files(view, rows))
