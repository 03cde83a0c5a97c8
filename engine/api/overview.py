"""The main results, as sentences."""

from pathlib import Path

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.criteria import read_criteria
from ageaudit.engine.tables.overview import OverviewTable


class Overview(StudyBase):
    @described_by(OverviewTable)
    def overview(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        threshold: float | None = None,
        criteria: str | Path | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        read = None if criteria is None else read_criteria(criteria)
        return self._rows(
            OverviewTable(legal_age=legal_age, threshold=threshold, criteria=read), provider, ages, where
        )
