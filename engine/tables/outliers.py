"""The photos behind a number: the worst errors, or those that pull a correlation most."""

from typing import Any

import numpy as np
import pandas as pd

from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.columns import column, column_names, source_of
from ageaudit.engine.cases.filters import in_subset
from ageaudit.engine.cases.frame import attribute_names, shown_ages
from ageaudit.engine.cases.groups import Group, in_group
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.correlation import DIGITS, REASONS, Cells, r_without_each


def outliers(
    cases: pd.DataFrame,
    *,
    attribute: str | None = None,
    errors: str = "all",
    split: float = LARGE_ERROR,
    limit: int = 20,
) -> pd.DataFrame:
    """Photos by absolute error, worst first. `age` is the exact age, or the name of its range.

    With an attribute they come by the size of `influence`, the change in the attribute's `r` over these
    cases when the photo is dropped. A photo without which there would be no r comes first.
    """
    if limit < 0:
        raise AuditError(f"Cannot list {limit} photos.", "Give a limit of 0 or more.")
    keep = in_subset(cases, errors, split)
    more: dict[str, Any] = {}
    if attribute is None:
        rows = np.flatnonzero(keep)
        pull = cases["absolute"].to_numpy()[rows]
    else:
        values = column(cases, _column_name(cases, attribute)).to_numpy()
        rows = np.flatnonzero(keep & np.isfinite(values))
        pull, more = _influence(values[rows], cases["absolute"].to_numpy()[rows])
    # Only the few that can make the list are sorted, or put in a frame.
    few = np.flatnonzero(pull >= np.partition(pull, -limit)[-limit]) if 0 < limit < len(pull) else slice(None)
    top = cases.iloc[rows[few]]
    table = top[["estimate", "error", "absolute"]].rename_axis("photo")
    table.insert(0, "age", shown_ages(top["age_low"], top["age_high"]))
    table = table.assign(
        pull=pull[few], **{name: one[few] if np.ndim(one) else one for name, one in more.items()}
    )
    if more and "reason" not in more:
        table["reason"] = (
            table["influence"].isna().map({True: "without this photo there is no r", False: None})
        )
    table = table.reset_index().sort_values(["pull", "absolute", "photo"], ascending=[False, False, True])
    return table.head(limit).drop(columns="pull").reset_index(drop=True)


def _column_name(cases: pd.DataFrame, attribute: str) -> str:
    """A two-level category has one column, so its bare name is enough."""
    source = source_of(attribute, attribute_names(cases))
    names = column_names(cases[[source]])
    return names[0] if attribute == source and len(names) == 1 else attribute


def _influence(x: Floats, y: Floats) -> tuple[Floats, dict[str, Any]]:
    """What to rank the photos by, and their further columns."""
    (r,), (why,) = Cells(y, np.array([len(y)])).correlate(x)
    if why:
        return y, {"value": x, "influence": np.nan, "r": r, "reason": REASONS[why]}
    influence = (r_without_each(x, y, np.arange(len(y))) - r).round(DIGITS)
    return np.nan_to_num(abs(influence), nan=np.inf), {"value": x, "influence": influence, "r": r}


def worst(cases: pd.DataFrame, *, age: int | str | None, group: Group | None, **options: Any) -> pd.DataFrame:
    return outliers(in_group(in_group(cases, group), None if age is None else ("age", age)), **options)
