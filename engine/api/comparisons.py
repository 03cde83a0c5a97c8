"""The tables that set one provider against another, or degraded photos against their originals."""

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.groups import By
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.compare import CompareTable
from ageaudit.engine.tables.compare_gates import CompareGatesTable
from ageaudit.engine.tables.compare_passes import ComparePassesTable
from ageaudit.engine.tables.dose_response import DoseResponseTable
from ageaudit.engine.tables.stressed import StressedTable
from ageaudit.engine.tables.tolerance import ToleranceTable


class Comparisons(StudyBase):
    @described_by(CompareTable)
    def compare(
        self,
        a: str,
        b: str,
        *,
        legal_age: int = LEGAL_AGE,
        by: By = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(CompareTable(a=a, b=b, legal_age=legal_age, by=by), ages=ages, where=where)

    @described_by(CompareGatesTable)
    def compare_gates(
        self, a: str, b: str, *, legal_age: int = LEGAL_AGE, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self._rows(CompareGatesTable(a=a, b=b, legal_age=legal_age), ages=ages, where=where)

    @described_by(ComparePassesTable)
    def compare_passes(
        self,
        a: str,
        b: str,
        *,
        legal_age: int = LEGAL_AGE,
        threshold: float | None = None,
        by: By = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = ComparePassesTable(a=a, b=b, legal_age=legal_age, threshold=threshold, by=by)
        return self._rows(table, ages=ages, where=where)

    @described_by(DoseResponseTable)
    def dose_response(
        self,
        *,
        legal_age: int = LEGAL_AGE,
        threshold: float | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(DoseResponseTable(legal_age=legal_age, threshold=threshold), provider, ages, where)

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
        threshold: float | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(ToleranceTable(legal_age=legal_age, threshold=threshold), provider, ages, where)
