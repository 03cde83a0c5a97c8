"""Pass or fail."""

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.check import CheckTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED


class Checks(StudyBase):
    @described_by(CheckTable)
    def check(
        self,
        *,
        max_mae: float | None = None,
        threshold: float | None = None,
        max_minors_passed: float | None = None,
        max_unanswered: float = MOST_UNANSWERED,
        legal_age: int = LEGAL_AGE,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = CheckTable(
            max_mae=max_mae,
            threshold=threshold,
            max_minors_passed=max_minors_passed,
            max_unanswered=max_unanswered,
            legal_age=legal_age,
        )
        return self._rows(table, provider, ages, where)
