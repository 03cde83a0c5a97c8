"""The photos behind a number: the worst errors, or those that pull a correlation most."""

import numpy as np
import pandas as pd

from ageaudit.engine.analysis.cases import attribute_names
from ageaudit.engine.analysis.columns import column, column_names, source_of
from ageaudit.engine.analysis.correlations import in_subset
from ageaudit.engine.analysis.pearson import DIGITS, REASONS, Cells, r_without_each
from ageaudit.engine.errors import AuditError


def outliers(
    cases: pd.DataFrame,
    *,
    attribute: str | None = None,
    errors: str = "all",
    split: float = 5.0,
    limit: int = 20,
) -> pd.DataFrame:
    """Photos by absolute error, worst first. `age` is the exact age, or the name of its range.

    With an attribute they come by the size of `influence`, the change in the attribute's `r` over these
    cases when the photo is dropped. A photo without which there would be no r comes first.
    """
    if limit < 0:
        raise AuditError(f"Cannot list {limit} photos.", "Give a limit of 0 or more.")
    photos = cases[["age", "group", "estimate", "error", "absolute"]].rename_axis("photo").reset_index()
    keep = in_subset(cases, errors, split)
    if attribute is None:
        photos = photos[keep].assign(pull=photos["absolute"][keep])
    else:
        values = column(cases, _column_name(cases, attribute)).to_numpy()
        photos = _with_influence(photos.assign(value=values)[keep & np.isfinite(values)])
    top = photos.nlargest(limit, "pull", keep="all")
    top = top.sort_values(["pull", "absolute", "photo"], ascending=[False, False, True]).head(limit)
    age = top["age"].astype(object).where(top["age"].notna(), top["group"].astype(object))
    return top.assign(age=age).drop(columns=["group", "pull"]).reset_index(drop=True)


def _column_name(cases: pd.DataFrame, attribute: str) -> str:
    """A two-level category has one column, so its bare name is enough."""
    source = source_of(attribute, attribute_names(cases))
    names = column_names(cases[[source]])
    return names[0] if attribute == source and len(names) == 1 else attribute


def _with_influence(photos: pd.DataFrame) -> pd.DataFrame:
    x, y = photos["value"].to_numpy(), photos["absolute"].to_numpy()
    (r,), (why,) = Cells(y, np.array([len(y)])).correlate(x)
    if why:
        return photos.assign(influence=np.nan, r=r, reason=REASONS[why], pull=y)
    influence = (r_without_each(x, y, np.arange(len(y))) - r).round(DIGITS)
    reason = np.array([None, "without this photo there is no r"])[np.isnan(influence).astype(int)]
    return photos.assign(
        influence=influence, r=r, reason=reason, pull=np.nan_to_num(abs(influence), nan=np.inf)
    )
