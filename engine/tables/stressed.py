"""The photos whose estimate one dose of a degradation moved most."""

import pandas as pd

from ageaudit.engine.cases.frame import photo_list
from ageaudit.engine.errors import unknown
from ageaudit.engine.vision.factors import CONTROL, FACTORS


def most_moved(
    cases: pd.DataFrame, answers: pd.DataFrame, *, factor: str, dose: float | None, limit: int
) -> pd.DataFrame:
    """`answers` are a provider's in the stress experiments."""
    if factor not in FACTORS:
        raise unknown("factor", factor, FACTORS)
    answers = answers[answers["photo"].isin(cases.index)].set_index("photo")
    control = answers.loc[answers["factor"] == CONTROL[0], "estimate"].dropna().rename("control")
    own = answers[answers["factor"] == (CONTROL[0] if dose == 0 else factor)]
    own = own[own["dose"] == (own["dose"].max() if dose is None else dose)].join(control, how="inner")
    own = own.assign(shift=own["estimate"] - own["control"]).sort_index()
    own = own.sort_values("shift", key=abs, ascending=False, na_position="first", kind="stable").head(limit)
    columns = ["dose", "control", "estimate", "shift", "outcome"]
    return photo_list(cases.loc[own.index]).join(own[columns].reset_index(drop=True))
