"""The tables that judge a provider as an age gate."""

from collections.abc import Iterable

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.groups import By
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.gate import GateTable
from ageaudit.engine.tables.safe_threshold import SafeThresholdTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED
from ageaudit.engine.tables.tradeoff import POINTS, TradeoffTable


class Decisions(StudyBase):
    @described_by(GateTable)
    def gate(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        thresholds: float | Iterable[float] | None = None,
        by: By = None,
        per_person: bool = False,
        tries: int | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = GateTable(
            legal_age=legal_age, thresholds=_as_tuple(thresholds), by=by, per_person=per_person, tries=tries
        )
        return self._rows(table, provider, ages, where)

    @described_by(TradeoffTable)
    def tradeoff(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        by: By = None,
        per_person: bool = False,
        points: int = POINTS,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = TradeoffTable(legal_age=legal_age, by=by, per_person=per_person, points=points)
        return self._rows(table, provider, ages, where)

    @described_by(SafeThresholdTable)
    def safe_threshold(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        target: float = 0.05,
        max_unanswered: float = MOST_UNANSWERED,
        by: By = None,
        per_person: bool = False,
        tries: int | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = SafeThresholdTable(
            legal_age=legal_age,
            target=target,
            max_unanswered=max_unanswered,
            by=by,
            per_person=per_person,
            tries=tries,
        )
        return self._rows(table, provider, ages, where)


def _as_tuple(thresholds: float | Iterable[float] | None) -> tuple[float, ...]:
    if thresholds is None:
        return ()
    return tuple(thresholds) if isinstance(thresholds, Iterable) else (thresholds,)
