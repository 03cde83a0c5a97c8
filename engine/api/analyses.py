"""The tables on how large the error is, and what goes with it."""

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.attributes import LARGE_ERROR
from ageaudit.engine.cases.groups import SKIN_TONE, By, Group
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.tables.accuracy import AccuracyTable
from ageaudit.engine.tables.correlation_summary import CorrelationSummaryTable
from ageaudit.engine.tables.correlations import CorrelationsTable
from ageaudit.engine.tables.coverage import CoverageTable
from ageaudit.engine.tables.estimates import EstimatesTable
from ageaudit.engine.tables.gaps import GapsTable
from ageaudit.engine.tables.histogram import HistogramTable
from ageaudit.engine.tables.outliers import OutliersTable
from ageaudit.engine.tables.strong_cells import StrongCellsTable
from ageaudit.engine.tables.unanswered import UnansweredTable


class Analyses(StudyBase):
    @described_by(AccuracyTable)
    def accuracy(
        self,
        *,
        by: By = None,
        per_person: bool = False,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(AccuracyTable(by=by, per_person=per_person), provider, ages, where)

    @described_by(GapsTable)
    def gaps(
        self,
        *,
        by: By = SKIN_TONE,
        threshold: float | None = None,
        legal_age: int = LEGAL_AGE,
        per_person: bool = False,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = GapsTable(by=by, threshold=threshold, legal_age=legal_age, per_person=per_person)
        return self._rows(table, provider, ages, where)

    @described_by(EstimatesTable)
    def estimates(
        self, *, provider: Providers = None, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self._rows(EstimatesTable(), provider, ages, where)

    @described_by(HistogramTable)
    def histogram(
        self, *, signed: bool = False, provider: Providers = None, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self._rows(HistogramTable(signed=signed), provider, ages, where)

    @described_by(CorrelationsTable)
    def correlations(
        self,
        *,
        errors: str = "all",
        split: float = LARGE_ERROR,
        method: str = "pearson",
        by: str = "age",
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = CorrelationsTable(errors=errors, split=float(split), method=method, by=by)
        return self._rows(table, provider, ages, where)

    @described_by(CorrelationSummaryTable)
    def correlation_summary(
        self,
        *,
        errors: str = "all",
        split: float = LARGE_ERROR,
        method: str = "pearson",
        by: str = "age",
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = CorrelationSummaryTable(errors=errors, split=float(split), method=method, by=by)
        return self._rows(table, provider, ages, where)

    @described_by(OutliersTable)
    def outliers(
        self,
        *,
        age: int | str | None = None,
        attribute: str | None = None,
        errors: str = "all",
        split: float = LARGE_ERROR,
        group: Group | None = None,
        limit: int = 20,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = OutliersTable(
            age=age, attribute=attribute, errors=errors, split=float(split), group=group, limit=limit
        )
        return self._rows(table, provider, ages, where)

    @described_by(UnansweredTable)
    def unanswered(
        self,
        *,
        group: Group | None = None,
        limit: int = 20,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(UnansweredTable(group=group, limit=limit), provider, ages, where)

    @described_by(StrongCellsTable)
    def strong_cells(
        self,
        *,
        errors: str = "all",
        by: str = "age",
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(StrongCellsTable(errors=errors, by=by), provider, ages, where)

    @described_by(CoverageTable)
    def coverage(
        self,
        *,
        by: By = "age",
        precision: float = 0.5,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(CoverageTable(by=by, precision=float(precision)), provider, ages, where)
