"""The tables that support a decision: gates, comparisons, checks and stress experiments."""

from collections.abc import Iterable

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.check import CheckTable
from ageaudit.engine.tables.compare import CompareTable
from ageaudit.engine.tables.compare_gates import CompareGatesTable
from ageaudit.engine.tables.dose_response import DoseResponseTable
from ageaudit.engine.tables.gate import GateTable
from ageaudit.engine.tables.safe_threshold import SafeThresholdTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED
from ageaudit.engine.tables.stressed import StressedTable
from ageaudit.engine.tables.tolerance import ToleranceTable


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

    @described_by(CompareTable)
    def compare(
        self,
        a: str,
        b: str,
        *,
        legal_age: int = LEGAL_AGE,
        by: str | None = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(CompareTable(a=a, b=b, legal_age=legal_age, by=by), ages=ages, where=where)

    @described_by(CompareGatesTable)
    def compare_gates(
        self, a: str, b: str, *, legal_age: int = LEGAL_AGE, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self._rows(CompareGatesTable(a=a, b=b, legal_age=legal_age), ages=ages, where=where)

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

    @described_by(DoseResponseTable)
    def dose_response(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(DoseResponseTable(legal_age=legal_age), provider, ages, where)

    @described_by(StressedTable)
    def stressed(
        self,
        factor: str,
        *,
        dose: float | None = None,
        limit: int = 20,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(StressedTable(factor=factor, dose=dose, limit=limit), provider, ages, where)

    @described_by(ToleranceTable)
    def tolerance(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(ToleranceTable(legal_age=legal_age), provider, ages, where)


def _as_tuple(thresholds: float | Iterable[float] | None) -> tuple[float, ...]:
    if thresholds is None:
        return ()
    return tuple(thresholds) if isinstance(thresholds, Iterable) else (thresholds,)
