"""What the user has chosen to look at. Pages share it, and workers get it as one frozen value."""

from dataclasses import dataclass, field, replace
from typing import Any

from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.selection import Scope, Selection
from ageaudit.engine.criteria import Criteria, read_criteria
from ageaudit.engine.study import Study
from ageaudit.engine.tables.result import TableResult


@dataclass(frozen=True)
class View:
    study: Study

    # Whose answers. `AppState.with_providers` fills in what the user has not chosen.
    provider: str | None = None
    scale: Scale = field(default_factory=Scale)
    """What `provider` answers with."""
    provider_b: str | None = None
    """The provider that Compare sets against `provider`."""
    scale_b: Scale = field(default_factory=Scale)
    comparable: tuple[str, ...] = ()
    """The choices for `provider_b`: the other providers, and earlier versions."""

    # Which photos.
    ages: str | None = None
    where: tuple[str, ...] = ()
    errors: str = "all"
    table_iii: bool = False
    """Whether Correlations, and no other page, is narrowed to the photos of the paper's Table III."""

    # What each page shows.
    outcome: str | None = None
    all_findings: bool = False
    method: str = "pearson"
    age_columns: str | None = None
    """`age` or `age_band`. None means years, unless they are too thin."""
    by: tuple[str, ...] = ("age",)
    split_by: tuple[str, ...] = ()
    """Like `by`, for the tables that have no groups by default."""
    comparison: str | None = None
    """The table that Compare shows. None means the one that suits the two providers."""
    all_doses: bool = False
    by_influence: bool = False
    review_kind: str | None = None

    # Settings.
    legal_age: int = LEGAL_AGE
    threshold: float | None = None
    threshold_for: str | None = None
    """The kind of answer that the user typed `threshold` for. Years mean nothing for a score."""
    tries: int | None = None
    per_person: bool = False
    criteria_file: str = ""
    criteria: Criteria | None = None
    target: float = 0.05
    max_mae: float | None = None
    max_unanswered: float = 0.05
    precision: float = 0.5
    reject: tuple[str, ...] = ()

    def table(self, name: str, **options: Any) -> TableResult:
        """One of the engine's tables, for the chosen provider and photos."""
        return self.study.table(name, options, **self.scope)

    def with_criteria(self, file: str) -> "View":
        """Read the criteria file, if any. A new one brings its legal age and threshold to every page."""
        criteria = read_criteria(file) if file else None
        view = replace(self, criteria_file=file, criteria=criteria)
        if criteria is None or criteria == self.criteria:
            return view
        return replace(view, legal_age=criteria.legal_age, threshold=criteria.threshold, threshold_for=None)

    @property
    def selection(self) -> Selection:
        return {"ages": self.ages, "where": self.where}

    @property
    def scope(self) -> Scope:
        return {"provider": self.provider, "ages": self.ages, "where": self.where}

    @property
    def gate(self) -> dict[str, Any]:
        """The options of every table that passes or challenges people at one threshold."""
        return {"legal_age": self.legal_age, "threshold": self.threshold}
