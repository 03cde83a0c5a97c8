"""What one report covers, and what it may show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ageaudit.engine.api.base import Ages, Conditions, Providers
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.answers import Scale, usual_threshold
from ageaudit.engine.cases.filters import parse_ages
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.minors import LEGAL_AGE, minor_ages
from ageaudit.engine.cases.selection import Scope, Selection, ages_of, as_list
from ageaudit.engine.cells import exact
from ageaudit.engine.criteria import Criteria
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.provenance import Provenance
from ageaudit.engine.report import drawing
from ageaudit.engine.report.appearance import AppearanceRecord, read_appearance
from ageaudit.engine.report.numbered import NumberedStudy
from ageaudit.engine.tables.result import TableResult
from ageaudit.engine.text import printable

PHOTO_COUNTS = ("minors", "adults", "straddling", "no_estimate")
"""The keys of `gate` that count each photo once between them."""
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

    def only(self, *providers: str) -> "Cohort":
        return replace(self, providers=providers)


@dataclass(frozen=True, kw_only=True)
class Audit:
    study: ReadableStudy
    """A `NumberedStudy`, unless `file_names` asks for the labels as they were typed."""
    ages: str | None
    where: Sequence[str]
    """As `study` takes them, and so as they may be printed. The same goes for `criteria`."""
    chosen: Sequence[str]
    legal_age: int
    threshold: float | None
    """The lab's own, if it gave one. `thresholds` has the one that each provider is judged at."""
    criteria: Criteria | None
    file_names: bool
    photos: bool

    @cached_property
    def verdicts(self) -> TableResult | None:
        """The table of the lab's criteria, if it gave any."""
        if self.criteria is None:
            return None
        scope: Scope = {"provider": self.chosen, "ages": self.ages, "where": self.where}
        return self.study.table("criteria", {"criteria": self.criteria}, **scope)

    @cached_property
    def providers(self) -> list[str]:
        """One that the criteria use only as a baseline is left out."""
        names = list(dict.fromkeys(self.chosen)) or self.study.providers()
        if self.verdicts is None:
            return names
        judged = set(self.verdicts.rows["provider"])
        return [name for name in names if name in judged] or names

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return {name: self.study.scale(name) for name in self.providers}

    @cached_property
    def estimators(self) -> list[str]:
        """The providers that give ages, and not only a score or a decision."""
        return [name for name, scale in self.scales.items() if scale.is_age]

    @cached_property
    def thresholds(self) -> dict[str, float]:
        kinds = {scale.gives for scale in self.scales.values()}
        if self.threshold is not None and {"age", "score"} <= kinds:
            raise AuditError(
                f"A threshold of {exact(self.threshold)} cannot be both an age and a score, and both kinds "
                "of provider are in this study.",
                "Write a report for each, naming it with --provider.",
            )
        # Beside other providers, a decision keeps its own threshold. Criteria explain any mismatch.
        keeps_its_own = kinds != {"decision"} or self.criteria is not None
        thresholds = {}
        for name, scale in self.scales.items():
            if self.threshold is None or (scale.gives == "decision" and keeps_its_own):
                cases = self.study.cases(name, attributes=[], file_names=False)
                thresholds[name] = usual_threshold(cases, self.legal_age)
            else:
                thresholds[name] = scale.threshold(self.threshold)
        return thresholds

    def gate(self, cohort: Cohort, provider: str, **options: Any) -> TableResult:
        """One provider's gate table, at the threshold that it is judged at."""
        options |= {"legal_age": self.legal_age, "thresholds": (self.thresholds[provider],)}
        return self.study.table("gate", options, **cohort.scope(provider))

    def warnings(self, provider: str) -> list[str]:
        """Without the advice to try another legal age, which is for the tester and not for the reader."""
        warnings = self.gate(self.everyone, provider).warnings
        return [warning.text for warning in warnings if "--legal-age" not in warning.text]

    def rates(self, cohort: Cohort, **options: Any) -> pd.DataFrame:
        """The rows of `gate` for each of the cohort's providers."""
        return stacked([self.gate(cohort, name, **options).rows for name in cohort.providers])

    def rates_at_every_threshold(self, cohort: Cohort) -> pd.DataFrame:
        """The rows of `gate` at its usual thresholds and at the one in use, from the lowest up."""
        usual = self.study.gate(legal_age=self.legal_age, **cohort.scope())
        rates = stacked([self.rates(cohort), usual]).drop_duplicates(["provider", "threshold"])
        return rates.sort_values("threshold", kind="stable", ignore_index=True)

    def error_findings(self, cohort: Cohort, provider: str) -> TableResult:
        return self.study.table("findings", **cohort.scope(provider))

    def passing_findings(self, provider: str) -> TableResult:
        options = {"outcome": "passed", **self.passing(provider)}
        return self.study.table("findings", options, **self.lead.scope(provider))

    def passes_a_minor(self, provider: str) -> bool:
        return bool(self.overall["minors_passed"][self.overall["provider"] == provider].any())

    def doses(self, cohort: Cohort) -> pd.DataFrame:
        """The rows of `dose_response`, with each provider at its own threshold."""
        results = (
            self.study.table("dose_response", self.passing(name), **cohort.scope(name))
            for name in cohort.providers
        )
        return stacked([result.rows for result in results])

    def passing(self, provider: str) -> dict[str, Any]:
        """The options that tell a table who is a minor, and who passes."""
        return {"legal_age": self.legal_age, "threshold": self.thresholds[provider]}

    def looks(self, providers: Sequence[str]) -> drawing.Looks:
        """A provider has the same colour and marker in every figure."""
        return {name: drawing.look(self.providers.index(name)) for name in providers}

    @property
    def narrows_ages(self) -> bool:
        return parse_ages(self.ages or "all") != parse_ages("all")

    @cached_property
    def everyone(self) -> Cohort:
        name = f"ages {self.ages}" if self.narrows_ages else "all ages"
        return Cohort(name, {"ages": self.ages, "where": self.where}, self.providers)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Each provider's rates on all the chosen photos, with its counts of minors and adults."""
        return self.rates(self.everyone)

    @property
    def asked(self) -> int:
        """How many answers were asked for, from all providers together."""
        return int(self.overall[list(PHOTO_COUNTS)].to_numpy().sum())

    @cached_property
    def cohorts(self) -> list[Cohort]:
        """Minors and then everyone, or just one of them where there are no minors or nobody else."""
        under_age = minor_ages(self.legal_age, self.ages)
        minors = Cohort("minors", {"ages": under_age, "where": self.where}, self.providers)
        of_minors = (self.overall["minors"] + self.overall["minors_no_estimate"]).sum()
        if not of_minors:
            return [self.everyone]
        return [minors] if of_minors == self.asked else [minors, self.everyone]

    @property
    def lead(self) -> Cohort:
        return self.cohorts[0]

    @cached_property
    def attributes(self) -> pd.DataFrame:
        return self.study.attributes()

    @cached_property
    def provenance(self) -> Provenance:
        return self.study.provenance()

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
        """Conditions that were typed for an earlier job, as this report may print them."""
        if isinstance(self.study, NumberedStudy):
            return [self.study.condition(text) for text in texts]
        return list(texts)

    def answered(self, cohort: Cohort) -> pd.DataFrame:
        """The cohort's answered cases, without attributes, from the provider that answered the most."""
        fullest = self.providers[int(self.overall["no_estimate"].argmin())]
        return answered(self.study.cases(fullest, attributes=[], file_names=False, **cohort.selection))


def audit_of(
    study: ReadableStudy,
    *,
    provider: Providers = None,
    ages: Ages = None,
    where: Conditions = (),
    legal_age: int | None = None,
    threshold: float | None = None,
    criteria: Criteria | None = None,
    file_names: bool = False,
    photos: bool = False,
) -> Audit:
    """Check a request for a report or for one of its figures. `Study.report` describes the options."""
    if criteria is not None:
        _refuse_other(criteria, "legal age", legal_age, criteria.legal_age)
        _refuse_other(criteria, "threshold", threshold, criteria.threshold)
        legal_age = criteria.legal_age
        threshold = threshold if criteria.threshold is None else criteria.threshold
    conditions = as_list(where)
    if not file_names:
        study = numbered = NumberedStudy(study.path)
        conditions = numbered.numbered_conditions(conditions)
        criteria = criteria and numbered.numbered_criteria(criteria)
    audit = Audit(
        study=study,
        ages=ages_of({"ages": ages}),
        where=conditions,
        chosen=as_list(provider),
        legal_age=LEGAL_AGE if legal_age is None else legal_age,
        threshold=threshold,
        criteria=criteria,
        file_names=file_names,
        photos=photos,
    )
    if not audit.asked:
        raise AuditError("There are no photos to report on.", "Widen --ages and --where.")
    return audit


def _refuse_other(criteria: Criteria, what: str, given: float | None, own: float | None) -> None:
    if given is not None and own is not None and given != own:
        raise AuditError(
            f"{printable(criteria.file_name)} sets the {what} at {exact(own)}, so it cannot also be "
            f"{exact(given)}.",
            f"Leave --{what.replace(' ', '-')} out, or change the file.",
        )


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table's rows from several requests. An empty frame would change the columns' types."""
    return pd.concat([rows for rows in frames if len(rows)] or frames[:1], ignore_index=True)
