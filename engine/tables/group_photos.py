"""Some of the photos of one group, such as the minors that were passed among the blurriest quarter."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.filters import parse_condition, select
from ageaudit.engine.tables.outliers import OutliersTable


@dataclass(frozen=True, kw_only=True)
class GroupPhotosTable(OutliersTable):
    """`outliers`, with conditions that apply after the photos are grouped.

    In `where`, they would move the limits of a number's quarters.

    Args:
        within: Conditions on the age or the answer.
    """

    within: tuple[str, ...] = ()

    def _chosen(self, cases: pd.DataFrame) -> pd.DataFrame:
        conditions = [parse_condition(text, []) for text in self.within]
        return select(super()._chosen(cases), conditions, ages=None)
