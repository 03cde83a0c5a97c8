"""From a row of a table to the photos behind it."""

from typing import Any

import numpy as np
import pandas as pd

from ageaudit.engine.analysis.cases import shown_ages
from ageaudit.engine.analysis.groups import split
from ageaudit.engine.analysis.outliers import outliers
from ageaudit.engine.errors import unknown
from ageaudit.engine.vision.factors import CONTROL, FACTORS

Group = tuple[str, int | str]
"""What a table was split by, and one of its groups."""


def in_group(cases: pd.DataFrame, group: Group | None) -> pd.DataFrame:
    if group is None or group == ("age", "all"):
        return cases
    by, name = group
    labels = cases["group"] if by == "age" else split(cases, by)
    names = [str(label) for label in labels.cat.categories]
    if str(name) not in names:
        return cases if name == "all" else cases.head(0)
    return cases.iloc[np.flatnonzero(labels.cat.codes.to_numpy() == names.index(str(name)))]


def worst(cases: pd.DataFrame, *, age: int | str | None, group: Group | None, **options: Any) -> pd.DataFrame:
    return outliers(in_group(in_group(cases, group), None if age is None else ("age", age)), **options)


def unanswered(cases: pd.DataFrame, *, group: Group | None, limit: int) -> pd.DataFrame:
    cases = in_group(cases, group)
    return _listed(cases[cases["estimate"].isna()].head(limit))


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
    return _listed(cases.loc[own.index]).join(own[columns].reset_index(drop=True))


def _listed(cases: pd.DataFrame) -> pd.DataFrame:
    ages = shown_ages(cases["age_low"], cases["age_high"])
    return pd.DataFrame({"photo": cases.index, "age": ages.to_numpy()})
