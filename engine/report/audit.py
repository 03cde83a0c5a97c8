"""What one report covers, and what it may show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ageaudit.engine.analysis.filters import parse_ages
from ageaudit.engine.report.names import label_concealer
from ageaudit.engine.study import Study
from ageaudit.engine.views.reader import Scope, Selection


@dataclass(frozen=True)
class Cohort:
    name: str
    """`minors` or `all ages`."""
    selection: Selection
    providers: Sequence[str]

    def scope(self, provider: str | None = None) -> Scope:
        return {"provider": provider or self.providers, **self.selection}


@dataclass(frozen=True, kw_only=True)
class Audit:
    study: Study
    ages: str | None
    where: Sequence[str]
    chosen: Sequence[str] | None
    legal_age: int
    file_names: bool
    photos: bool

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Each provider's accuracy on all the chosen photos."""
        return self.study.accuracy(provider=self.chosen, ages=self.ages, where=self.where)

    @cached_property
    def providers(self) -> list[str]:
        return self.overall["provider"].tolist()

    @property
    def narrows_ages(self) -> bool:
        return parse_ages(self.ages or "all") != parse_ages("all")

    @cached_property
    def everyone(self) -> Cohort:
        name = f"ages {self.ages}" if self.narrows_ages else "all ages"
        return Cohort(name, {"ages": self.ages, "where": self.where}, self.providers)

    @cached_property
    def cohorts(self) -> list[Cohort]:
        """Minors and then everyone, or just one of them where there are no minors or nobody else."""
        spans = [span for span in parse_ages(self.ages or "all") if span[0] < self.legal_age]
        if not spans:
            return [self.everyone]
        ages = ",".join(f"{first}-{min(last, self.legal_age - 1)}" for first, last in spans)
        minors = Cohort("minors", {"ages": ages, "where": self.where}, self.providers)
        count = asked(self.study.accuracy(**minors.scope()))
        if not count:
            return [self.everyone]
        return [minors] if count == asked(self.overall) else [minors, self.everyone]

    @cached_property
    def conceal(self) -> Callable[[str], str]:
        """The page passes all text through this. So must whatever draws or rewords a label."""
        return str if self.file_names else label_concealer(self.study, self.providers[0])

    @property
    def lead(self) -> Cohort:
        return self.cohorts[0]


def asked(accuracy: pd.DataFrame) -> int:
    return int((accuracy["n"] + accuracy["no_estimate"]).sum())
