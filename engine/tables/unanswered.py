"""The photos for which a provider gave no estimate."""

import pandas as pd

from ageaudit.engine.cases.frame import photo_list
from ageaudit.engine.cases.groups import Group, in_group


def unanswered(cases: pd.DataFrame, *, group: Group | None, limit: int) -> pd.DataFrame:
    cases = in_group(cases, group)
    return photo_list(cases[cases["estimate"].isna()].head(limit))
