"""What the user has chosen to look at. Screens share it, and workers get it as one frozen value."""

from dataclasses import dataclass
from typing import Any

from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.selection import Scope, Selection
from ageaudit.engine.study import Study
from ageaudit.engine.tables.result import TableResult


@dataclass(frozen=True)
class View:
    study: Study
    provider: str | None = None
    """None stands for the study's first provider."""
    provider_b: str | None = None
    """The provider that the Compare pages set against `provider`."""
    comparable: tuple[str, ...] = ()
    """The choices for `provider_b`: the other providers, and earlier versions."""
    ages: str | None = None
    where: tuple[str, ...] = ()
    errors: str = "all"
    method: str = "pearson"
    hide_weak: bool = False
    outcome: str = "absolute"
    signed: bool = False
    by: str = "age"
    split_by: str | None = None
    """Like `by`, for the tables that have no groups by default."""
    reject: tuple[str, ...] = ()
    precision: float = 0.5
    legal_age: int = LEGAL_AGE
    target: float = 0.05
    threshold: float | None = None
    max_mae: float | None = None
    max_unanswered: float = 0.05
    by_influence: bool = False
    review_kind: str | None = None

    def table(self, name: str, **options: Any) -> TableResult:
        """One of the engine's tables, for the chosen provider and photos."""
        return self.study.table(name, options, **self.scope)

    @property
    def selection(self) -> Selection:
        return {"ages": self.ages, "where": self.where}

    @property
    def scope(self) -> Scope:
        return {"provider": self.provider, "ages": self.ages, "where": self.where}
