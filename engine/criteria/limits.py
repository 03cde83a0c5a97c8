"""What a criteria file says, as plain values."""

import math
from dataclasses import dataclass
from typing import Literal

from ageaudit.engine.cases.groups import BY_AGE
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.criteria.age_cover import HARDEST_YEARS, written
from ageaudit.engine.text import capitalised

MOST_UNANSWERED = 0.05

Kind = Literal["level", "gap", "change"]


@dataclass(frozen=True)
class Figure:
    """Something that is measured on a provider's answers."""

    title: str
    is_share: bool
    """If not, it is in years, and only a provider that gives ages has it."""


FIGURES = {
    "minors_passed": Figure("Minors passed", is_share=True),
    "adults_challenged": Figure("Adults challenged", is_share=True),
    "mae": Figure("Average error", is_share=False),
    "bias": Figure("Bias", is_share=False),
    "unanswered": Figure("Photos with no answer", is_share=True),
}
METRICS: dict[str, tuple[str, Kind]] = {
    **{figure: (figure, "level") for figure in FIGURES},
    **{f"{figure}_gap": (figure, "gap") for figure in FIGURES},
    **{f"{figure}_change": (figure, "change") for figure in FIGURES},
}
"""A limit is on a figure itself, on its gap between groups, or on its change from an earlier version."""

ABOUT_TITLES = {
    "lab": "Tested by",
    "client": "Client",
    "product": "Product",
    "data_set": "Data set",
    "ages_established": "How ages were established",
    "signatory": "Signatory",
}


@dataclass(frozen=True, kw_only=True)
class Limit:
    """One `[[limit]]`. Its fields are the file's keys, which docs/criteria.md describes."""

    metric: str
    max: float
    ages: str | None = None
    by: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    per_person: bool = False
    tries: int = 1
    baseline: str | None = None
    name: str | None = None

    @property
    def figure(self) -> str:
        return METRICS[self.metric][0]

    @property
    def kind(self) -> Kind:
        return METRICS[self.metric][1]

    @property
    def is_share(self) -> bool:
        return FIGURES[self.figure].is_share

    @property
    def is_signed(self) -> bool:
        """Whether its values can be below zero."""
        return self.figure == "bias" or self.kind != "level"

    @property
    def needs_threshold(self) -> bool:
        return self.figure in ("minors_passed", "adults_challenged")

    @property
    def lowest(self) -> float:
        """The lowest value allowed. A bias or a gap can be too large in either direction."""
        return -self.max if self.figure == "bias" or self.kind == "gap" else -math.inf

    @property
    def is_by_age(self) -> bool:
        return any(grouping in BY_AGE for grouping in self.by)

    @property
    def judges_each_younger_year(self) -> bool:
        """With no ages, minors passed must be shown for the oldest, and no younger age may break it."""
        return self.metric == "minors_passed" and self.ages is None and not self.is_by_age

    def ages_judged(self, legal_age: int) -> str:
        """The limit's own ages, or else those that suit its metric."""
        if self.ages is not None:
            return self.ages
        if self.figure != "minors_passed":
            return f"{legal_age}+" if self.figure == "adults_challenged" else "all"
        if self.judges_each_younger_year:
            return str(legal_age - 1)
        # Small children are hardly ever passed, and would dilute a pooled gap or change.
        youngest = 0 if self.is_by_age else max(legal_age - HARDEST_YEARS, 0)
        return written(range(youngest, legal_age))

    @property
    def title(self) -> str:
        """The metric in plain words, such as `Minors passed in 3 tries`."""
        title = FIGURES[self.figure].title
        if self.tries > 1:
            title += f" in {self.tries} tries"
        elif self.per_person:
            title += " per person"
        return title if self.kind == "level" else f"{self.kind.capitalize()} in {title.lower()}"


@dataclass(frozen=True, kw_only=True)
class Criteria:
    """A whole criteria file. `read_criteria` makes one, and refuses values that mean nothing."""

    limits: tuple[Limit, ...]
    legal_age: int = LEGAL_AGE
    threshold: float | None = None
    max_unanswered: float = MOST_UNANSWERED
    about: tuple[tuple[str, str], ...] = ()
    """The keys and texts of `[about]`, in the file's order. They are outside text: escape them to show."""
    file_name: str = ""
    sha256: str = ""

    @property
    def about_titled(self) -> list[tuple[str, str]]:
        """`about` with a title for each key, such as `Tested by` for `lab`."""
        return [(ABOUT_TITLES.get(key, capitalised(key.replace("_", " "))), text) for key, text in self.about]
