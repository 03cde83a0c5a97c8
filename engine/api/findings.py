"""The tables that test what goes with the error."""

from collections.abc import Sequence

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.selection import as_list
from ageaudit.engine.tables.effect_by_age import EffectByAgeTable
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.slices import SlicesTable
from ageaudit.engine.tables.whatif import WhatIfTable


class Findings(StudyBase):
    @described_by(FindingsTable)
    def findings(
        self,
        *,
        outcome: str | None = None,
        threshold: float | None = None,
        legal_age: int = LEGAL_AGE,
        margin: float | None = None,
        only: str | Sequence[str] = (),
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = FindingsTable(
            outcome=outcome,
            threshold=threshold,
            legal_age=legal_age,
            margin=margin,
            only=tuple(as_list(only)),
        )
        return self._rows(table, provider, ages, where)

    @described_by(EffectByAgeTable)
    def effect_by_age(
        self,
        attribute: str,
        *,
        outcome: str | None = None,
        threshold: float | None = None,
        legal_age: int = LEGAL_AGE,
        shape: str = "linear",
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = EffectByAgeTable(
            attribute=attribute, outcome=outcome, threshold=threshold, legal_age=legal_age, shape=shape
        )
        return self._rows(table, provider, ages, where)

    @described_by(SlicesTable)
    def slices(
        self,
        *,
        outcome: str | None = None,
        threshold: float | None = None,
        legal_age: int = LEGAL_AGE,
        seed: int = 0,
        limit: int = 10,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = SlicesTable(outcome=outcome, threshold=threshold, legal_age=legal_age, seed=seed, limit=limit)
        return self._rows(table, provider, ages, where)

    @described_by(WhatIfTable)
    def whatif(
        self,
        *,
        outcome: str | None = None,
        threshold: float | None = None,
        legal_age: int = LEGAL_AGE,
        reject: Conditions = (),
        seed: int = 0,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = WhatIfTable(
            outcome=outcome,
            threshold=threshold,
            legal_age=legal_age,
            reject=tuple(as_list(reject)),
            seed=seed,
        )
        return self._rows(table, provider, ages, where)
