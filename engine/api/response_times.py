"""How quickly the providers answer."""

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.tables.response_times import ResponseTimesTable


class ResponseTimes(StudyBase):
    @described_by(ResponseTimesTable)
    def response_times(
        self, *, provider: Providers = None, ages: Ages = None, where: Conditions = ()
    ) -> pd.DataFrame:
        return self._rows(ResponseTimesTable(), provider, ages, where)
