"""The tables that judge a provider as an age gate."""

from collections.abc import Iterable

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.gate import GateTable
from ageaudit.engine.tables.safe_threshold import SafeThresholdTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED


class Decisions(StudyBase):
    @described_by(GateTable)
    def gate(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        thresholds: float | Iterable[float] | None = None,
        by: str | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = GateTable(legal_age=legal_age, thresholds=_as_tuple(thresholds), by=by)
        return self._rows(table, provider, ages, where)

    @described_by(SafeThresholdTable)
    def safe_threshold(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        target: float = 0.05,
        max_unanswered: float = MOST_UNANSWERED,
        by: str | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = SafeThresholdTable(legal_age=legal_age, target=target, max_unanswered=max_unanswered, by=by)
        return self._rows(table, provider, ages, where)


def _as_tuple(thresholds: float | Iterable[float] | None) -> tuple[float, ...]:
    if thresholds is None:
        return ()
    return tuple(thresholds) if isinstance(thresholds, Iterable) else (thresholds,)
