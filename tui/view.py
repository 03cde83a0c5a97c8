"""What the user has chosen to look at. Screens share it, and workers get it as one frozen value."""

from dataclasses import dataclass

from ageaudit.engine.study import Study
from ageaudit.engine.views.reader import Scope, Selection


@dataclass(frozen=True)
class View:
    study: Study
    provider: str | None = None
    """None stands for the study's first."""
    rival: str | None = None
    rivals: tuple[str, ...] = ()
    """Whom the provider can be compared with: the others, and earlier versions."""
    ages: str | None = None
    where: tuple[str, ...] = ()
    errors: str = "all"
    method: str = "pearson"
    hide_weak: bool = False
    outcome: str = "absolute"
    signed: bool = False
    by: str = "age"
    split_by: str | None = None
    """The groups of the tables that have none unless asked."""
    reject: tuple[str, ...] = ()
    precision: float = 0.5
    legal_age: int = 18
    target: float = 0.05
    threshold: float | None = None
    max_mae: float | None = None
    max_unanswered: float = 0.05
    by_influence: bool = False

    @property
    def selection(self) -> Selection:
        return {"ages": self.ages, "where": self.where}

    @property
    def scope(self) -> Scope:
        return {"provider": self.provider, "ages": self.ages, "where": self.where}
