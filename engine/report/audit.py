"""What one report covers, and what it may show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.minors import minor_ages
from ageaudit.engine.cases.selection import Scope, Selection
from ageaudit.engine.report.appearance import AppearanceRecord, read_appearance
from ageaudit.engine.report.numbered import NumberedStudy

_SKIN_TONE_LABEL = re.compile(
    r"skin.?(tone|type|colou?r|shade)|fitzpatrick|phototype|complexion|(?<![a-z])(monk|mst|fst)(?![a-z])|^skin$",
    re.IGNORECASE,
)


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
    study: ReadableStudy
    """A `NumberedStudy`, unless `file_names` asks for the labels as they were typed."""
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
        under_age = minor_ages(self.legal_age, self.ages)
        minors = Cohort("minors", {"ages": under_age, "where": self.where}, self.providers)
        leading = self.study.leading_ages(legal_age=self.legal_age, **self.everyone.scope())
        return [minors if under_age and ages == under_age else self.everyone for ages in leading]

    @cached_property
    def attributes(self) -> pd.DataFrame:
        return self.study.attributes()

    @cached_property
    def appearance(self) -> AppearanceRecord:
        return read_appearance(self.study.path)

    @cached_property
    def corrections(self) -> pd.DataFrame:
        return self.study.table("corrections").rows

    @cached_property
    def skin_tone_label(self) -> str | None:
        """The label that gives skin tone. Race and ethnicity do not, and nor does a measure of the photo."""
        labels = (name for name in self.attributes["attribute"] if name.startswith("label."))
        return next((name for name in labels if _SKIN_TONE_LABEL.search(name.removeprefix("label."))), None)

    @cached_property
    def numbered_attributes(self) -> list[str]:
        """The attributes of which some levels are printed as numbers."""
        return list(self.study.stand_ins()) if isinstance(self.study, NumberedStudy) else []

    def conditions(self, texts: Sequence[str]) -> list[str]:
        """`--where` conditions as this report may print them."""
        if isinstance(self.study, NumberedStudy):
            return [self.study.condition(text) for text in texts]
        return list(texts)

    def answered(self, cohort: Cohort, provider: str) -> pd.DataFrame:
        """The cohort's cases that have this provider's estimate, without their attributes."""
        return answered(self.study.cases(provider, attributes=[], file_names=False, **cohort.selection))

    @property
    def lead(self) -> Cohort:
        return self.cohorts[0]


def asked(accuracy: pd.DataFrame) -> int:
    return int((accuracy["n"] + accuracy["no_estimate"]).sum())
