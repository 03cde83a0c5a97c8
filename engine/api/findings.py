"""The tables that test what goes with the error."""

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
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = FindingsTable(outcome=outcome, threshold=threshold, legal_age=legal_age, margin=margin)
        return self._rows(table, provider, ages, where)

    @described_by(EffectByAgeTable)
    def effect_by_age(
        self,
        attribute: str,
        *,
        outcome: str = "absolute",
        shape: str = "linear",
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        table = EffectByAgeTable(attribute=attribute, outcome=outcome, shape=shape)
        return self._rows(table, provider, ages, where)

    @described_by(SlicesTable)
    def slices(
        self,
        *,
        seed: int = 0,
        limit: int = 10,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(SlicesTable(seed=seed, limit=limit), provider, ages, where)

    @described_by(WhatIfTable)
    def whatif(
        self,
        *,
        reject: Conditions = (),
        seed: int = 0,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(WhatIfTable(reject=tuple(as_list(reject)), seed=seed), provider, ages, where)
