"""Pass or fail."""

from pathlib import Path

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.criteria import Criteria, read_criteria
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.check import CheckTable
from ageaudit.engine.tables.criteria import CriteriaTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED


class Checks(StudyBase):
    def check(
        self,
        *,
        criteria: str | Path | Criteria | None = None,
        max_mae: float | None = None,
        threshold: float | None = None,
        max_minors_passed: float | None = None,
        max_unanswered: float = MOST_UNANSWERED,
        legal_age: int = LEGAL_AGE,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        """Hold each provider to a criteria file, or to the limits given here. Nothing passes on no data.

        Args:
            criteria: A criteria file. It states every limit, so give none of the next five with it.
            max_mae: The upper bound allowed for the MAE, in years.
            threshold: The gate's threshold: an age, or a score. A provider that gives a decision needs none.
            max_minors_passed: The upper bound allowed for the oldest minors, and the rate for each younger
                age.
            max_unanswered: The share of photos that may lack an estimate, or have an unclear age or face.
            legal_age: The age of adulthood.
            provider: A provider's name, or a list. By default, every current one.
            ages: Only these ages, such as `1-18`, `7`, `18+` or `1-5,17`.
            where: Only photos that meet this condition, such as `face.blur > 0.5`, or all in a list.

        Returns:
            With `criteria`, what `Study.criteria` returns. Without, a row for each rule, with the columns
            `provider`, `check`, `value`, `limit`, `passed` and `reason`.
        """
        table = CheckTable(
            max_mae=max_mae,
            threshold=threshold,
            max_minors_passed=max_minors_passed,
            max_unanswered=max_unanswered,
            legal_age=legal_age,
        )
        if criteria is None:
            return self._rows(table, provider, ages, where)
        if table != CheckTable():
            raise AuditError("A criteria file states every limit.", "Put the other limits in the file too.")
        return self.criteria(criteria, provider=provider, ages=ages, where=where)

    @described_by(CriteriaTable)
    def criteria(
        self,
        criteria: str | Path | Criteria,
        *,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        stated = criteria if isinstance(criteria, Criteria) else read_criteria(criteria)
        return self._rows(CriteriaTable(criteria=stated), provider, ages, where)
