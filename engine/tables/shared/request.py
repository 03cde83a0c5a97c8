"""What a table is asked about: a study, its providers, and a selection of its cases."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.selection import Selection
from ageaudit.engine.reading.reader import Reader, View


@dataclass(frozen=True)
class Request:
    reader: Reader
    named: tuple[str, ...] = ()
    """The providers that were named. With none, a table covers every current one."""
    ages: str | None = None
    where: tuple[str, ...] = ()

    @property
    def provider(self) -> str:
        """The one provider of a request that was narrowed with `about`."""
        [name] = self.named
        return name

    @property
    def selection(self) -> Selection:
        return {"ages": self.ages, "where": self.where}

    def scale(self) -> Scale:
        """What the request's one provider answers with."""
        return self.reader.read(lambda view: view.scale(self.provider))

    def about(self, provider: str) -> "Request":
        return replace(self, named=(provider,))

    def cached(self, key: object, compute: Callable[[View], pd.DataFrame]) -> pd.DataFrame:
        """The repr of `key` must say all that the frame depends on, besides this request and the study."""
        return self.reader.table((key, self.named, self.ages, self.where), compute)

    def has_subject(self) -> pd.Series:
        """Whether the selected photos that have an estimate have a subject id: true, false, or both."""

        def compute(view: View) -> pd.DataFrame:
            cases = answered(view.cases(self.provider, self.selection, []))
            return pd.DataFrame({"has_subject": cases["has_subject"].unique()})

        return self.cached("has_subject", compute)["has_subject"]
